import os
import signal
import subprocess
import sys

import pytest

from hornbeam.api.first_run import compiling_in_parallel
from hornbeam.core.forks import start_interpreter
from hornbeam.fitting.recipe import Recipe
from hornbeam.kernels.runtime.cache import before_compiling

LATER_WORK = """
import sys
import numpy as np
import hornbeam as hb

table, folder = sys.argv[1:]
for kind in ("tree", "forest", "logistic", "auto"):
    hb.train_and_score(table, target="sex", model=kind).model.save(f"{folder}/later.hb")
    loaded = hb.load(f"{folder}/later.hb")
    loaded.explain(table).to_json()
    hb.permutation_importance(loaded, table)

values = np.random.default_rng(0).random((70_000, 2)).astype(np.float32)
labels, weights = values[:, 0] > 0.5, values[:, 1].astype(float)
weights.flags.writeable = False
for matrix in (values, np.asfortranarray(values, float)[:, ::-1]):
    forest = hb.RandomForestClassifier(2, criterion="entropy", ccp_alpha=0.1, oob_score=True)
    forest.fit(matrix, labels, weights).apply(matrix)
    forest.model_.explain(matrix[:3]).to_json()
"""


def test_warming_up_compiles_and_says_so_and_nothing_later_does(tmp_path, penguins_csv):
    def notices(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stderr

    assert notices("-m", "hornbeam", "warm-up").count("Compiling") == 1
    assert "Compiling" not in notices("-c", LATER_WORK, penguins_csv, tmp_path)


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda b: b[:-100], lambda b: b[:2000] + bytes(4096) + b[6096:]],
    ids=["empty", "cut", "zeroed"],
)
def test_a_damaged_kernel_is_compiled_again(tmp_path, damage):
    def compiles():
        script = (
            "import numpy; from hornbeam.kernels.growing.prune import weakest_links;"
            "assert weakest_links(numpy.array([2, -1, -1]), numpy.array([0.5, 0, 0]))[0] == 0.5"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, check=True
        )
        return b"Compiling" in done.stderr

    assert compiles()
    (kept,) = tmp_path.rglob("*.kernel")
    kept.write_bytes(damage(kept.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.parametrize(
    ("options", "compiles", "processes"),
    [({}, 2, 1), ({}, 0, 0), ({"n_jobs": 1}, 1, 0), ({"model": "forest"}, 1, 0)],
)
def test_only_auto_compiles_on_a_spare_core_and_no_process_outlives_it(
    monkeypatch, options, compiles, processes
):
    started = []

    def start(*arguments, **streams):
        started.append(start_interpreter(*arguments, **streams))
        return started[-1]

    monkeypatch.setattr("hornbeam.api.first_run.start_interpreter", start)
    with compiling_in_parallel(Recipe(**{"n_jobs": 2} | options), "classification"):
        for listener in before_compiling * compiles:
            listener()
    assert [process.returncode for process in started] == [-signal.SIGKILL] * processes
    assert not before_compiling
