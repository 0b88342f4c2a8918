import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from hornbeam.core.errors import HornbeamWarning, InputError
from hornbeam.core.schema import Column
from hornbeam.steps.fitted import Fill
from tests.explain.handmade import Split, tree_model

COLUMNS = [Column("age", "number", has_missing=True), Column("sex", "category", ("f", "m"))]
ROOT = Split(1, {0}, [1, 9], Split(0, 6.5, [0, 2], [16, 4]))


def test_a_row_gets_its_path_and_its_contributions_largest_first():
    (row,) = tree_model(COLUMNS, ROOT).explain({"age": 4, "sex": "m"})
    assert (row.label, row.toward, row.output) == ("yes", "yes", 1)
    assert row.path == ("sex = m", "age <= 6.5000")
    assert [each[:2] for each in row.contributions] == [("age", 4), ("sex", "m")]
    assert row.baseline == pytest.approx(15 / 32)
    assert row.baseline + sum(each.contribution for each in row.contributions) == pytest.approx(1)


def test_a_row_of_a_pandas_frame_is_a_record_and_its_explanation_prints():
    (row,) = tree_model(COLUMNS, ROOT).explain(pd.DataFrame({"age": [4], "sex": ["m"]}).iloc[0])
    assert str(row).startswith("yes (100.0%)\ncolumn")
    assert str(row).endswith("1.000\nPath:\n  sex = m\n  age <= 6.5000")


def test_changing_the_array_afterwards_changes_no_explanation():
    rows = np.array([[0.0]])
    explained = tree_model([Column("x", "number")], Split(0, 1, [1, 0], [0, 1])).explain(rows)
    rows[0, 0] = 5
    assert explained[0].contributions == (("x", 0, -0.5),)


def test_another_class_can_be_explained():
    model = tree_model(COLUMNS, ROOT, classes=(0, 1))
    (row,) = model.explain([{"age": 40, "sex": "m"}], toward="1")
    assert (row.label, row.toward, row.output) == (0, 1, 0.2)
    with pytest.raises(InputError, match="no class 7"):
        model.explain([{"age": 40, "sex": "m"}], toward=7)


def test_the_path_says_what_became_of_a_missing_or_unseen_value():
    with pytest.warns(HornbeamWarning, match="unseen"):
        (row,) = tree_model(COLUMNS, ROOT).explain({"age": None, "sex": "x"})
    assert row.path == ("sex = m (missing values go this way)", "age > 6.5000 or missing")
    filling = tree_model(COLUMNS, ROOT, steps=[Fill(np.array([29.69912, np.nan]))])
    (row,) = filling.explain({"age": None, "sex": "m"})
    assert row.path[1] == "age > 6.5000 (age is missing, and was filled with 29.7)"


def test_a_rounded_threshold_never_contradicts_the_row():
    model = tree_model(COLUMNS, Split(0, 1 / 3, [1, 0], [0, 1]))
    near, far = model.explain([{"age": 0.33332, "sex": "m"}, {"age": 0.2, "sex": "m"}])
    assert near.path == ("age <= 0.3333333333333333",)
    assert far.path == ("age <= 0.3333",)


def test_a_date_is_shown_as_a_date_and_is_one_column():
    columns = [Column("day", "date", parts=("instant", "month"))]
    root = Split(0, 86400 * 1.5, [1, 0], Split(1, 6.5, [1, 0], [0, 2]))
    (row,) = tree_model(columns, root).explain({"day": "2024-09-03"})
    assert row.path == ("day > 1970-01-02 12:00:00", "day (month) > 6.5000")
    assert row.contributions == (("day", "2024-09-03", pytest.approx(0.5)),)


def test_a_forest_shows_a_trees_path_only_on_request():
    model = tree_model(COLUMNS, Split(0, 1, [0, 1], [1, 0]), ROOT, ROOT)
    record = {"age": 4, "sex": "m"}
    assert (model.explain(record)[0].tree, model.explain(record)[0].path) == (None, None)
    assert model.explain(record, tree=0)[0].path == ("age > 1.0000 or missing",)
    with pytest.raises(InputError, match="no tree 3"):
        model.explain(record, tree=3)


def test_the_json_form_is_strict_json():
    explained = tree_model(COLUMNS, ROOT, classes=(False, True)).explain(
        [{"age": math.inf, "sex": None}]
    )
    (row,) = json.loads(json.dumps(explained.to_json(), allow_nan=False))
    assert {each["column"]: each["value"] for each in row["contributions"]} == {
        "age": "inf",
        "sex": None,
    }
    assert row["label"] is False


def test_no_rows_and_a_lone_leaf_are_explained():
    assert tree_model(COLUMNS, ROOT).explain([]).contributions.shape == (0, 2)
    (row,) = tree_model(COLUMNS, [1, 3]).explain({"age": 1, "sex": "f"})
    assert (row.path, row.baseline, row.table()) == ((), 0.75, [("age", "1", 0), ("sex", "f", 0)])


def test_explaining_imports_no_learner_table_or_plotting_library(tmp_path):
    tree_model(COLUMNS, ROOT).save(tmp_path / "m.hb")
    script = (
        "import sys, hornbeam as hb;"
        "hb.load(sys.argv[1]).explain({'age': 1, 'sex': 'm'}).to_json();"
        "print({'sklearn', 'hornbeam.learners', 'polars', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.hb"]) == b"set()\n"


def test_a_boolean_class_can_be_named_as_a_table_spells_it():
    model = hb.train({"x": [0, 1] * 5, "y": [False, True] * 5}, target="y", model="tree")
    assert model.explain([{"x": 0}], toward="true").toward == [True]
