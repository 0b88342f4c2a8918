import csv
import sys
import zipfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hornbeam as hb
from hornbeam.tables.write import write_table

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=A1", " =A1"]
HARMLESS = ["-1", "+", "-", "+1.5", "-1e-5", "++", "a=b", "<=50K"]


@pytest.mark.parametrize("suffix", ["csv", "TSV", "csv.gz", "xlsx", "parquet", "jsonl", "json"])
def test_batches_come_back_as_one_table(tmp_path, suffix):
    frame = pl.DataFrame({"名前": ["a,b", 'c"', "d"], "n": [-1, None, 3], "p": [0.25, 1e-9, 1.0]})
    write_table([frame[:2], frame[2:]], path := tmp_path / f"out.{suffix}")
    assert_frame_equal(hb.read_table(path), frame, check_exact=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet", "json"])
def test_a_full_disk_is_a_clear_error(format):
    with pytest.raises(hb.InputError, match="Cannot write /dev/full"):
        write_table(pl.DataFrame({"n": range(5000)}), "/dev/full", format=format)


def test_formulas_stay_text_in_csv(tmp_path):
    write_table(pl.DataFrame({"=name": FORMULAS + HARMLESS}), path := tmp_path / "out.csv")
    cells = [cell for (cell,) in csv.reader(path.read_text().splitlines())]
    assert cells == ["'=name", *(f"'{text}" for text in FORMULAS), *HARMLESS]


def test_formulas_stay_text_in_a_workbook(tmp_path):
    frame = pl.DataFrame({"=name": [*FORMULAS, "{=A1}", "http://example.invalid"]})
    write_table(frame, path := tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml").decode()
    assert "=1+1" in sheet
    assert "<f" not in sheet
    assert "hyperlink" not in sheet
