"""Past a limit, the refusal comes before memory or time runs out."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from hornbeam.core import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_DATA")

# Thread stacks count towards the cap, so the pools are kept small.
CAPPED = """
import os, resource
os.environ.update(POLARS_MAX_THREADS="2", OPENBLAS_NUM_THREADS="1")
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from hornbeam.cli.app import main
main()
"""
ROWS = b"x,y\n" + b"1,a\n2,b\n" * 20_000


def gigabytes(start, piece):
    return gzip.compress(start) + gzip.compress(piece * (2**22 // len(piece)), 1) * 1000


def workbook(dimension):
    with xlsxwriter.Workbook(made := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["x", "y"])
        sheet.write("XFD1000000", 1)
    with zipfile.ZipFile(made) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"A1:XFD1000000", dimension))
    return out.getvalue()


def records(count, keys):
    rows = ({f"k{row}_{key}": 1 for key in range(keys)} for row in range(count))
    return "\n".join(map(json.dumps, rows)).encode()


TABLES = {
    "endless line": lambda: gigabytes(b"", b"x"),
    "endless cell": lambda: gigabytes(ROWS + b"3,", b"x"),
    "endless quoted cell": lambda: gigabytes(ROWS + b'3,"', b"some words\n"),
    "long cell": lambda: ROWS + b"3," + b"x" * (limits.MAX_CELL_LENGTH + 1),
    "columns": lambda: (b"1," * limits.MAX_COLUMNS + b"1\n") * 50,
    "millions of columns": lambda: (b"12," * 10**7 + b"1\n") * 2,
    "keys in a record": lambda: records(2, limits.MAX_COLUMNS + 1),
    "keys over many records": lambda: records(limits.MAX_COLUMNS + 1, 1),
    "a key for each record": lambda: records(15_000, 1),
    "classes": lambda: b"x,y\n" + b"".join(b"%d,c%d\n" % (n, n // 6) for n in range(60_006)),
    "far cell": lambda: workbook(b"A1:XFD1000000"),
    "far cell, undeclared": lambda: workbook(b"A1"),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_past_a_limit_is_refused_under_a_cap(saved, name):
    command = [sys.executable, "-c", CAPPED, "train", saved(TABLES[name]()), "--target", "y"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr[-500:]
    assert "limit" in done.stderr.splitlines()[-1]


def test_a_stray_space_far_down_a_sheet_takes_no_memory(saved):
    with xlsxwriter.Workbook(made := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["x", "y"])
        sheet.write_row("A2", [1, 2])
        sheet.write("Z1048576", " ")
    command = [sys.executable, "-c", CAPPED, "inspect", saved(made.getvalue()), "--json"]
    assert json.loads(subprocess.check_output(command))["rows"] == 1
