import os
import subprocess
import sys

import numpy as np

import hornbeam as hb

FIT = """
import sys
import numpy as np
import hornbeam as hb

table, labels = np.load(sys.argv[1]).values()
np.save(sys.argv[2], hb.RandomForestClassifier(5).fit(table, labels).predict_proba(table))
"""


def test_a_processor_without_wide_vectors_grows_the_same_forest(tmp_path):
    random = np.random.default_rng(0)
    table, labels = random.random((3000, 4)), random.integers(0, 3, 3000)
    np.savez(tmp_path / "data.npz", table, labels)
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", FIT, tmp_path / "data.npz", tmp_path / "answers.npy"]
    subprocess.run(command, env=os.environ | plain, check=True)
    expected = hb.RandomForestClassifier(5).fit(table, labels).predict_proba(table)
    assert np.array_equal(np.load(tmp_path / "answers.npy"), expected)
