"""Peak memory of a 100-tree fit, each in a fresh process. It needs Linux."""

import multiprocessing
import re
from importlib import import_module
from pathlib import Path

from benchmarks import _tables
from benchmarks._timing import print_header, print_row

LARGE = ("flights_late", "military_branch", *_tables.GENERATED)


def run(options):
    print("MB that the fit adds at its peak (the whole process, with the table and imports).\n")
    print_header("Table", "Hornbeam", "scikit-learn", "Share")
    for name in options.tables or LARGE:
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            ours, peer = (
                pool.apply(_fit, (name, home)) for home in ("hornbeam", "sklearn.ensemble")
            )
        cells = (f"{added:.0f} ({whole:.0f})" for added, whole in (ours, peer))
        print_row(name, *cells, f"{ours[0] / peer[0]:.2f} ({ours[1] / peer[1]:.2f})")


def _fit(name, home):
    split = _tables.numeric(name)
    forest = import_module(home).RandomForestClassifier(100, n_jobs=-1, random_state=0)
    forest.fit(split.train[:100], split.train_labels[:100])
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _megabytes("VmRSS")
    forest.fit(split.train, split.train_labels)
    return _megabytes("VmHWM") - before, _megabytes("VmHWM")


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
