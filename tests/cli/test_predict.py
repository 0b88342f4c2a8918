import io
import json
import subprocess
import sys

import polars as pl
import pytest

import hornbeam as hb
from hornbeam import predictions
from hornbeam.cli.app import run
from hornbeam.tables.formats import sources


@pytest.fixture(scope="module")
def model_path(tmp_path_factory, penguins_csv):
    frame = hb.read_table(penguins_csv)
    forest = hb.RandomForestClassifier(5).fit(frame.drop("species"), frame["species"])
    hb.save(forest, path := tmp_path_factory.mktemp("model") / "penguins.hb")
    return str(path)


@pytest.fixture
def predict(model_path, tmp_path, capsys):
    def predict(text, *flags):
        (path := tmp_path / "new.csv").write_text(text, encoding="utf-8")
        status = run(["predict", model_path, str(path), *map(str, flags)])
        return status, *capsys.readouterr()

    return predict


HEADER = "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year"
ROW = "Biscoe,47.50,15,218,4950,female,2009"


def test_every_row_gets_the_models_answer_in_order(predict, model_path, penguins_csv, monkeypatch):
    monkeypatch.setattr(sources, "HEAD_BYTES", 500)
    monkeypatch.setattr(sources, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(predictions, "_BATCH_CELLS", 200)
    status, out, err = predict(penguins_csv.read_text())
    written, model = pl.read_csv(io.StringIO(out)), hb.load(model_path)
    assert (status, err) == (0, "")
    assert written.columns == ["prediction", *(f"probability_{label}" for label in model.classes)]
    assert written["prediction"].to_list() == model.predict(penguins_csv).tolist()
    assert (written[:, 1:].to_numpy() == model.predict_proba(penguins_csv)).all()


def test_carried_columns_keep_their_spelling_and_never_become_formulas(predict):
    text = f"id,note,{HEADER}\n007,=1+1,{ROW}\n"
    _, out, _ = predict(text, "--keep", "ID,note", "--keep", "bill_length_mm")
    assert out.splitlines()[1].startswith("007,'=1+1,47.50,Gentoo,")


def test_a_column_named_like_an_answer_is_carried_under_another_name(predict):
    _, out, _ = predict(f"prediction,{HEADER}\nold,{ROW}\n", "--keep-all", "--json")
    (record,) = json.loads(out)
    assert (record["input_prediction"], record["prediction"]) == ("old", "Gentoo")


def test_a_table_without_rows_gives_a_header(predict):
    status, out, _ = predict(f"{HEADER}\n")
    assert (status, len(out.splitlines())) == (0, 1)


def test_unseen_categories_are_reported_once(predict):
    status, out, err = predict(f"{HEADER}\n" + f"{ROW}\n".replace("Biscoe", "\x1b[31mMars") * 3)
    assert (status, len(out.splitlines()), len(err.splitlines())) == (0, 4, 1)
    assert "'island'" in err
    assert "3 rows" in err
    assert "\x1b" not in err


def test_a_late_fault_leaves_the_old_output(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 20_000)
    (output := tmp_path / "out.csv").write_text("old")
    text = f"{HEADER}\n" + f"{ROW}\n" * 5000 + ROW.replace("47.50", '"45,0x"')
    status, _, err = predict(text, "-o", output)
    assert (status, output.read_text()) == (1, "old")
    assert "Line 5002, column 'bill_length_mm': '45,0x' is not a number" in err


def test_an_input_is_never_the_output(predict, model_path, tmp_path):
    for output in (model_path, tmp_path / "new.csv"):
        status, _, err = predict(f"{HEADER}\n{ROW}\n", "-o", output)
        assert (status, "also an input" in err) == (1, True)


def test_it_imports_only_what_it_needs_and_leaves_a_closed_pipe_quietly(model_path):
    command = [sys.executable, "-X", "importtime", "-m", "hornbeam", "predict", model_path, "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdout.close()
        process.stdin.write(f"{HEADER}\n{ROW}\n")
        process.stdin.close()
        lines = process.stderr.read().splitlines()
    assert all(line.startswith("import time:") for line in lines)
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "polars" in imported
    assert not imported & {"sklearn", "pandas", "pyarrow", "rich", "chardet", "hornbeam.learners"}


def test_a_value_declared_missing_in_training_is_missing_at_prediction(tmp_path, capsys):
    (table := tmp_path / "t.csv").write_text("x,y\n" + "1,low\n5,high\n-999,high\n" * 5)
    model = str(tmp_path / "m.hb")
    flags = ["--target", "y", "--model", "tree", "--missing", "-999", "-o", model]
    assert run(["train", str(table), *flags]) == 0
    capsys.readouterr()
    assert run(["predict", model, str(table)]) == 0
    assert capsys.readouterr().out.splitlines()[3].startswith("high,")


@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_bare_separators_are_a_row_unless_an_id_would_show_one(predict, end):
    _, spelled, _ = predict(end.join([HEADER, ROW, ",".join(["NA"] * 7), ROW, ""]))
    _, out, err = predict(end.join([HEADER, ROW, ",,,,,,", ROW, ""]) + "\n" * 300)
    assert out == spelled
    assert len(out.splitlines()) == 4
    assert "Line 3 has only separators" in err
    _, out, err = predict(f"id,{HEADER}\n1,{ROW}\n,,,,,,,\n2,{ROW}\n")
    assert len(out.splitlines()) == 3
    assert "Skipped line 3" in err
