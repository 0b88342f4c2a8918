"""Peak memory of a 100-tree fit, each in a fresh process. It needs Linux."""

import subprocess
import sys
import tempfile

import numpy as np

from benchmarks import _tables
from benchmarks._timing import print_header, print_row

LARGE = ("flights_late", "military_branch", *_tables.GENERATED)
FIT = """
import importlib, pathlib, re, sys, numpy

def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])

table, labels = numpy.load(sys.argv[1]).values()
module = importlib.import_module(sys.argv[2])
model = eval("module." + sys.argv[3])
model.fit(table[:100], labels[:100])
before = kilobytes("VmRSS")
model.fit(table, labels)
print(kilobytes("VmHWM") - before, kilobytes("VmHWM"))
"""


def run(options):
    forest = "RandomForestClassifier(100, n_jobs=-1, random_state=0)"
    contenders = {"Hornbeam": ("hornbeam", forest), "scikit-learn": ("sklearn.ensemble", forest)}
    compare(options.tables or LARGE[:-1], contenders)  # scikit-learn needs minutes for the last


def compare(tables, contenders):
    """Two contenders, each a module and the source of an estimator in it."""
    print("MB that the fit adds at its peak (the whole process, with the table and imports).\n")
    print_header("Table", *contenders, "Share")
    for name in tables:
        split = _tables.numeric(name)
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            np.savez(file, split.train, split.train_labels)
            ours, peer = (_fit(file.name, *each) for each in contenders.values())
        cells = (f"{added:.0f} ({whole:.0f})" for added, whole in (ours, peer))
        print_row(name, *cells, f"{ours[0] / peer[0]:.2f} ({ours[1] / peer[1]:.2f})")


def _fit(path, home, estimator):
    command = [sys.executable, "-c", FIT, path, home, estimator]
    return [int(word) / 1024 for word in subprocess.check_output(command).split()]
