import math
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.core.schema import Column
from hornbeam.steps.specs import DummyEncoding
from tests.explain.handmade import Split, staircase, tree_model


def holds(condition, record):
    """A printed condition, read as a person would."""
    (name,) = set(re.findall(r"\w+", condition)) & set(record)
    value = record[name]
    if value is None:
        return condition.endswith(("or missing", "is missing"))
    if condition.endswith(("is missing", "is not missing")):
        return "not" in condition
    text = condition.removesuffix(" or missing").replace(" = ", " == ")
    return eval(text, {**{word: word for word in "ABCDEF"}, name: value})


def test_conditions_on_one_column_are_merged():
    columns = [Column("x", "number", has_missing=True), Column("c", "category", tuple("ABCD"))]
    inner = Split(0, 2, [3, 1], Split(1, {0}, [0, 1], [2, 0]), True)
    model = tree_model(columns, Split(0, 5, Split(1, {0, 1}, inner, [0, 5]), [1, 2], True))
    assert list(map(str, model.rules())) == [
        "if (x <= 2.0000 or missing) and c in {A, B} then no  (4 rows, 75%)",
        "if 2.0000 < x <= 5.0000 and c = A then yes  (1 row, 100%)",
        "if 2.0000 < x <= 5.0000 and c = B then no  (2 rows, 100%)",
        "if (x <= 5.0000 or missing) and c in {C, D} then yes  (5 rows, 100%)",
        "if x > 5.0000 then yes  (3 rows, 67%)",
    ]
    assert list(map(str, model.rules(max_depth=0))) == [
        "always yes  (15 rows, 60%)  ... 5 leaves below"
    ]


def test_rules_over_dummies_name_the_dropped_level():
    columns = [Column("port", "category", ("C", "Q", "S"))]
    dummies = DummyEncoding().fit(np.array([[0.0], [1], [2]]), columns[0].features)
    model = tree_model(
        columns, Split(0, 0.5, Split(1, 0.5, [1, 0], [0, 1]), [1, 0]), steps=[dummies]
    )
    assert [rule.conditions for rule in model.rules()] == [
        ("port = C",),
        ("port = S",),
        ("port = Q",),
    ]


def test_a_very_deep_tree_gives_short_rules():
    rules = tree_model([Column("x", "number")], staircase(1099)).rules()
    assert rules[1000].conditions == ("999.5000 < x <= 1000.5000",)


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_each_training_row_meets_just_one_printed_rule_which_gives_its_prediction(
    seed, fold, encode
):
    random = np.random.default_rng(seed)
    numbers = [None, -3.0, 0.00001, 0.00002, 0.1234, 0.1235, 7.0, 1e9, math.pi]
    records = [
        {
            "x": random.choice(numbers),
            "c": random.choice([None, *"ABCDEF"]),
            "y": int(random.integers(3)),
        }
        for _ in range(60)
    ]
    steps = [hb.DummyEncoder(["c"]), hb.Standardizer(["c"])] if encode else []
    tree = hb.DecisionTreeClassifier(max_depth=6)
    model = hb.train(records, target="y", features=["x", "c"], steps=steps, model=tree)
    rules = model.rules(fold=fold)
    met = [[r for r in rules if all(holds(c, each) for c in r.conditions)] for each in records]
    assert [[rule.label for rule in some] for some in met] == [[x] for x in model.predict(records)]
    assert [rule.rows for rule in rules] == [met.count([rule]) for rule in rules]
