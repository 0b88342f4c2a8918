import runpy
import sqlite3
from contextlib import closing

import onnxruntime
import pandas as pd
import pytest

import hornbeam as hb
from hornbeam.cli.app import run

ROWS = pd.DataFrame({"label": [1.0, 2, 3, 4], "kind": ["a", "a", "b", "b"]})


@pytest.fixture(autouse=True)
def saved_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.save(hb.LogisticRegression().fit(ROWS, ["no", "no", "yes", "yes"]), "model.hb")


def test_sql_goes_to_standard_output_with_the_columns_of_predict(capsys):
    assert (
        run(["export", "model.hb", "--format", "sql", "--table", "main.new", "--keep", "id"]) == 0
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        ROWS.to_sql("new", connection, index_label="id")
        result = pd.read_sql(capsys.readouterr().out, connection)
    assert list(result) == ["id", "prediction", "probability_no", "probability_yes"]
    assert result["prediction"].tolist() == ["no", "no", "yes", "yes"]


def test_the_outputs_ending_gives_the_format():
    assert run(["export", "model.hb", "-o", "new/folder/model.py"]) == 0
    predict_one = runpy.run_path("new/folder/model.py")["predict_one"]
    assert predict_one({"label": "4", "kind": " B "}).label == "yes"
    with pytest.raises(ValueError, match="no column 'kind'"):
        predict_one({"label": 4})
    with pytest.raises(ValueError, match="'label': '45,0x' is not a number"):
        predict_one({"label": "45,0x", "kind": "a"})


def test_an_onnx_output_gives_way_to_a_column_of_its_name():
    assert run(["export", "model.hb", "-o", "model.onnx"]) == 0
    session = onnxruntime.InferenceSession("model.onnx")
    assert [each.name for each in session.get_inputs()] == ["label", "kind"]
    assert [each.name for each in session.get_outputs()] == ["label_", "probabilities"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Give a format"),
        (["--format", "sqlite"], "Did you mean 'sql'"),
        (["--format", "sql", "-o", "model.hb"], "also an input"),
        (["-o", "model.py", "--keep", "id"], "for SQL only"),
        (["-o", "model.sql", "--keep", "prediction"], "'prediction'"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(flags, words, capsys, tmp_path):
    assert run(["export", "model.hb", *flags]) == 1
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["model.hb"]
