import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.core.target import ClassTarget
from hornbeam.predictors.output import Output
from tests.conftest import ROOT
from tests.store.samples import forest_model, linear_model

# A limit on file size stops the write part of the way, as a full disk does. Left to its default,
# the signal that comes with it kills the process on the spot.
SAVE_PAST_A_SIZE_LIMIT = """
import resource, signal, sys
import hornbeam as hb
from hornbeam.predictors.output import Output
from tests.store.samples import linear_model

model, save = linear_model(), hb.save
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
save(model, sys.argv[1])
"""


def save_past_a_size_limit(path, handler):
    command = [sys.executable, "-c", SAVE_PAST_A_SIZE_LIMIT, path, handler]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_missing_folders_are_created(tmp_path):
    forest_model().save(tmp_path / "a" / "b" / "model.hb")
    assert hb.load(tmp_path / "a" / "b" / "model.hb").target == "fate"


def test_a_full_disk_leaves_the_old_model_and_nothing_else(path, bytes_of):
    old = bytes_of(forest_model())
    assert f"Cannot write {path}" in save_past_a_size_limit(path, "SIG_IGN").stderr
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


def test_a_kill_midway_leaves_the_old_model(path, bytes_of):
    old = bytes_of(forest_model())
    assert save_past_a_size_limit(path, "SIG_DFL").returncode == -signal.SIGXFSZ
    assert path.read_bytes() == old


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"output": Output(ClassTarget("y", (1, 2, 3)))}, "Cannot save this model"),
        ({"output": Output(ClassTarget("\udc80", (1, 2)))}, "not valid Unicode"),
        ({"steps": (object(),)}, "cannot hold a step of type object"),
        ({"predictor": object()}, "cannot hold a predictor of type object"),
    ],
)
def test_a_model_that_would_not_load_is_not_saved(change, message, path, bytes_of):
    old = bytes_of(forest_model())
    with pytest.raises(hb.HornbeamError, match=message):
        replace(linear_model(), **change).save(path)
    assert path.read_bytes() == old


def test_swapped_arguments_are_explained(path):
    with pytest.raises(hb.InputError, match="then a path; not str"):
        hb.save(str(path), forest_model())


@pytest.mark.parametrize("name", ["DecisionTree", "RandomForest", "Logistic"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, bool, str, object])
def test_a_fitted_estimator_is_saved_with_its_labels(name, dtype, path):
    matrix = np.random.default_rng(0).normal(size=(60, 3))
    labels = (matrix[:, 0] > 0).astype(str if dtype is object else dtype).astype(dtype)
    estimator = getattr(hb, name + ("Regression" if name == "Logistic" else "Classifier"))()
    with pytest.raises(hb.InputError, match="not fitted"):
        hb.save(estimator, path)
    hb.save(estimator.fit(matrix, labels), path)
    loaded = hb.load(path)
    assert repr(loaded.predict(matrix).tolist()) == repr(estimator.predict(matrix).tolist())
    assert np.array_equal(loaded.predict_proba(matrix), estimator.predict_proba(matrix))


@pytest.mark.parametrize("name", ["auto", "forest", "logistic"])
def test_the_same_data_and_settings_give_the_same_bytes(name, penguins_csv, bytes_of):
    one, two = (hb.train(penguins_csv, "species", model=name) for _ in range(2))
    assert bytes_of(one) == bytes_of(two)


def test_the_number_of_threads_changes_no_byte(penguins_csv, bytes_of, threaded):
    shared = list(map(threaded, ("hornbeam.fitting.executors", "hornbeam.learners.trees.growing")))
    one, two = (hb.train(penguins_csv, "species", n_jobs=jobs) for jobs in (1, 2))
    assert bytes_of(one) == bytes_of(two)
    assert all(shared)
