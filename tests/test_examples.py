import re
import runpy
import sys
from pathlib import Path

import pytest


@pytest.fixture
def printed_by(capsys, monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_iris_by_depth_shows_the_depth_two_tree(printed_by):
    printed = printed_by("iris_by_depth.py")
    assert re.search(r"unlimited +none +1\.000 +0\.9", printed)
    assert "petal length (cm) <= 2.4500\n  setosa\n" in printed
    assert "  petal width (cm) > 1.7500\n    virginica" in printed


def test_all_four_iris_models_score_well_and_rely_on_the_petals(printed_by):
    printed = printed_by("iris_four_models.py")
    assert len(re.findall(r" 0\.9\d\d ± ", printed)) == 4
    assert printed.count("held-out rows:\npetal") == 4


def test_titanic_class_weights_find_more_survivors(printed_by, data_dir, tmp_path):
    printed = printed_by("titanic_class_weights.py", data_dir / "titanic.csv", tmp_path / "m.hb")
    plain, balanced = map(int, re.findall(r"found (\d+) of 342", printed))
    assert plain < balanced
    assert re.findall(r"-> (\d)", printed) == ["1", "0"]


def test_a_cost_based_model_is_exported_and_notices_days_for_months(printed_by, tmp_path):
    printed = printed_by("costs_to_drift.py", tmp_path)
    cut_off = re.search(r"Yes from a probability of (0\.\d+) up, for the least cost", printed)[1]
    assert 0.12 < float(cut_off) < 0.22
    assert cut_off in (tmp_path / "churn.sql").read_text()
    assert "no column that the model uses has clearly moved" in printed
    assert "unlike the training rows in tenure" in printed
