import json

import pytest

import hornbeam as hb
from hornbeam.cli.app import run


def test_scores_a_kind_of_model_as_python_does(penguins_csv, capsys):
    flags = "-t species -m tree --max-depth 2 --folds 3 --seed 5 --json"
    assert run(["evaluate", str(penguins_csv), *flags.split()]) == 0
    expected = hb.evaluate(
        penguins_csv, "species", model="tree", max_depth=2, folds=3, seed=5, importances=True
    )
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


@pytest.fixture
def files(penguins_csv, tmp_path):
    table = hb.read_table(penguins_csv)
    hb.train(table[::2], "species", model="tree").save(tmp_path / "model.hb")
    table[1::2].write_csv(tmp_path / "new.csv")
    return [str(tmp_path / "model.hb"), str(tmp_path / "new.csv")]


def test_scores_a_saved_model_on_a_labelled_table(files, capsys):
    assert run(["evaluate", *files]) == 0
    printed = capsys.readouterr().out
    assert "Scores on 172 rows" in printed
    assert "of 76" in printed


@pytest.mark.parametrize(
    "flags", ["--max-depth 2", "--test-size 0.2", "-m tree", "--group-by year"]
)
def test_flags_that_a_saved_model_would_ignore_are_refused(files, flags, capsys):
    assert run(["evaluate", *files, *flags.split()]) == 1
    assert capsys.readouterr().out == ""
