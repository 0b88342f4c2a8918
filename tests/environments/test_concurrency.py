"""The library gives the same bits from threads, forked children and joblib's workers."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import hornbeam as hb

MODELS = ["tree", "forest", "logistic"]

# In a process of its own, so that a child that hangs cannot hang the tests.
AFTER_A_FORK = """
import multiprocessing, sys
import numpy as np
import hornbeam as hb

table, model_file = sys.argv[1:]
matrix = np.random.default_rng(0).normal(size=(3000, 8))
labels = matrix[:, 0] * matrix[:, 1] > 0
record = hb.read_table(table).row(0, named=True)

def work(job):
    if job == "forest":
        return hb.RandomForestClassifier(20, n_jobs=2).fit(matrix, labels).predict_proba(matrix)
    if job == "logistic":
        return hb.LogisticRegression().fit(matrix, labels).predict_proba(matrix)
    if job == "record":
        return list(hb.load(model_file).predict_one(record).probabilities.values())
    if job == "records":
        return hb.load(model_file).predict_proba([record] * 100)
    return hb.train(table, target="species", model="tree").predict_proba(table)

jobs = ["forest", "logistic", "record", "records", "file"]
expected = list(map(work, jobs))
with multiprocessing.get_context("fork").Pool(2) as pool:
    for job, own in zip(jobs, expected):
        print(job, flush=True)
        assert np.array_equal(pool.apply_async(work, [job]).get(20), own)
"""


@pytest.fixture(scope="module")
def table(penguins_csv):
    return hb.read_table(penguins_csv)


def test_threads_train_save_load_and_predict_at_once(penguins_csv, tmp_path):
    def main_job(name):
        hb.train(penguins_csv, target="species", model=name).save(tmp_path / name)
        return (tmp_path / name).read_bytes(), hb.load(tmp_path / name).predict(
            penguins_csv
        ).tolist()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(main_job, MODELS * 4)) == list(map(main_job, MODELS)) * 4


@pytest.mark.parametrize("name", MODELS)
def test_threads_share_a_model_from_its_first_use(name, table, tmp_path):
    trained, records = hb.train(table, target="species", model=name), table.to_dicts()
    trained.save(tmp_path / "model.hb")
    fresh = hb.load(tmp_path / "model.hb")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fresh.predict_one, records)) == list(map(trained.predict_one, records))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_works_after_its_parent_has(penguins_csv, tmp_path):
    hb.train(penguins_csv, target="species", model="forest").save(tmp_path / "model.hb")
    command = [sys.executable, "-c", AFTER_A_FORK, penguins_csv, tmp_path / "model.hb"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_joblib_workers_take_models_and_read_only_maps(table):
    matrix = np.random.default_rng(0).normal(size=(2000, 8))
    labels = matrix[:, 0] > matrix[:, 1]
    model = hb.train(table, target="species", model="forest")
    estimators = [hb.RandomForestClassifier(10), hb.LogisticRegression()]

    def fit_and_predict(estimator, matrix, model):
        return estimator.fit(matrix, labels).predict_proba(matrix), model.predict_proba(table)

    expected = [fit_and_predict(estimator, matrix, model) for estimator in estimators]
    jobs = (joblib.delayed(fit_and_predict)(estimator, matrix, model) for estimator in estimators)
    found = joblib.Parallel(n_jobs=2, max_nbytes=100)(jobs)
    joblib.externals.loky.get_reusable_executor().shutdown()
    np.testing.assert_equal(found, expected)
