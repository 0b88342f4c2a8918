import csv
import sys
import zipfile
from datetime import time, timedelta
from functools import partial
from pathlib import Path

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


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_any_column_can_be_carried_along(tmp_path, suffix):
    frame = pl.DataFrame(
        {
            "id": [1234567890123456789, 5],
            "list": [[1, 2], [3]],
            "bytes": [b"\xff\x00", b"\xab"],
            "span": [timedelta(seconds=1.5), timedelta(minutes=1)],
            "time": [time(9, 30), time(18)],
            "object": pl.Series([{"a": "é"}, "word"], dtype=pl.Object),
        }
    )
    write_table(frame, path := tmp_path / f"out.{suffix}")
    expected = frame.to_dict(as_series=False) | {"object": ['{"a": "é"}', "word"]}
    if suffix != "parquet":
        expected |= {"bytes": ["ff00", "ab"], "span": [1.5, 60]}
    if suffix in ("csv", "xlsx"):
        expected["list"] = ["[1, 2]", "[3]"]
    assert hb.read_table(path).to_dict(as_series=False) == expected


@pytest.mark.parametrize("name", ["s3://bucket/p.csv", Path("gs://bucket/p.csv")])
def test_a_url_is_no_place_to_write(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    model = hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1]).model_
    for write in (model.save, partial(write_table, pl.DataFrame({"n": [1]}))):
        with pytest.raises(hb.InputError, match="it is a URL"):
            write(name)
    assert not list(tmp_path.iterdir())
