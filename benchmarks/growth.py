"""How a forest's fit grows with the rows, and how long the first-ever run compiles."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hornbeam
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


def run(options):
    sizes = (10_000, 100_000, 1_000_000)
    seconds, _ = race({rows: _fitter(rows) for rows in sizes}, options.repeats)
    print_header("Rows of 20 columns", "Seconds for 10 trees", "Times the row above")
    for rows, time_taken in seconds.items():
        growth = time_taken / seconds[rows // 10] if rows // 10 in seconds else ""
        print_row(f"{rows:,}", time_taken, growth)
    print()
    print_header("`hornbeam train` on penguins", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hornbeam", "train", PENGUINS, "--target", "species"]
        for title in ("first run, compiling", "second run"):
            start = time.perf_counter()
            subprocess.run(
                [*command, "-o", Path(folder) / "model.hb"],
                env=os.environ | {"NUMBA_CACHE_DIR": folder},
                capture_output=True,
                check=True,
            )
            print_row(title, time.perf_counter() - start)


def _fitter(rows):
    matrix, labels = _tables.generate(rows, 20)
    return lambda: hornbeam.RandomForestClassifier(10).fit(matrix, labels)
