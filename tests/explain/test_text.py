import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature
from hornbeam.core.wording import percent
from hornbeam.explain.outcomes import Classes
from hornbeam.explain.outline import Outline
from hornbeam.explain.wording import threshold_texts
from hornbeam.render.models import outline_text
from tests.explain.handmade import Split, category, number, staircase, tree_of


def tree_text(tree, features, classes):
    return outline_text(Outline(Classes(tree, classes), features))


def sides(feature, test, missing_left=False, levels=None):
    tree = tree_of([feature], Split(0, test, [1, 0], [0, 1], missing_left))
    return outline_text(Outline(Classes(tree, ("no", "yes")), [feature], levels)).splitlines()[::2]


def test_each_condition_and_its_opposite_have_their_own_lines():
    features = [number("petal_length"), number("petal_width")]
    tree = tree_of(features, Split(1, 0.4, [5, 0, 0], Split(0, 0.75, [0, 4, 1], [0, 0, 3])))
    assert tree_text(tree, features, ("setosa", "versicolor", "virginica")) == (
        "petal_width <= 0.4000\n"
        "  setosa\n"
        "petal_width > 0.4000\n"
        "  petal_length <= 0.7500\n"
        "    versicolor\n"
        "  petal_length > 0.7500\n"
        "    virginica"
    )


def test_a_lone_leaf_is_its_label():
    assert tree_text(tree_of([number("x")], [1, 2]), [number("x")], (False, True)) == "True"


def test_a_tree_deeper_than_the_recursion_limit_prints():
    lines = tree_text(tree_of([number("x")], staircase(1099)), [number("x")], (0, 1)).splitlines()
    assert len(lines) == 3 * 1099 + 1
    assert lines[-2:] == ["  " * 1098 + "x > 1098.5000", "  " * 1099 + "1"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ((0.1 + 0.2) / 2, "0.1500"),
        (1 / 3, "0.3333"),
        (5e-8, "0.00000005"),
        (0.12345, "0.12345"),
        (1e-3 / 3, "0.0003333"),
        (1700000015.0, "1700000015.0000"),
        (1.35e308, "1.35e+308"),
        (-math.inf, "-inf"),
        (-0.0, "0.0000"),
    ],
)
def test_thresholds_get_more_decimals_only_where_four_would_mislead(value, text):
    assert sides(number("x"), value)[0] == f"x <= {text}"


@given(st.lists(st.floats(allow_nan=False), unique=True, min_size=1), st.floats(1e-15, 1e-3))
def test_different_thresholds_are_shown_in_their_order(values, nudge):
    texts = threshold_texts(values + [value * (1 + nudge) for value in values])
    shown = [float(texts[value]) for value in sorted(texts)]
    assert shown == sorted(set(shown))


def test_missing_values_are_mentioned_only_if_training_had_any():
    assert sides(number("x"), 2, True) == ["x <= 2.0000", "x > 2.0000"]
    gappy = number("x", has_missing=True)
    assert sides(gappy, 2, True) == ["x <= 2.0000 or missing", "x > 2.0000"]
    assert sides(gappy, 2, False) == ["x <= 2.0000", "x > 2.0000 or missing"]
    assert sides(gappy, math.inf) == ["x is not missing", "x is missing"]


def test_categories_are_named():
    assert sides(category("sex", "f", "m"), {0}) == ["sex = f", "sex = m"]
    assert sides(category("c", *"abcde"), {1, 3}) == ["c in {b, d}", "c not in {b, d}"]
    gappy = category("c", "a, b", "c", "d", has_missing=True)
    assert sides(gappy, {0, 1}) == ['c in {"a, b", c}', "c = d or missing"]
    assert sides(gappy, {0, 1, 2}) == ["c is not missing", "c is missing"]


def test_standardised_and_encoded_columns_are_shown_as_they_were():
    age = number("age", scale=14.3, offset=29.7)
    assert sides(age, (6.5 - 29.7) / 14.3) == ["age <= 6.5000", "age > 6.5000"]
    assert sides(age, -29.7 / 14.3)[0] == "age <= 0.0000"
    male = Feature("Sex_male", "Sex", indicates="male", scale=0.48, offset=0.65)
    assert sides(male, -0.31) == ["Sex != male", "Sex = male"]
    levels = {"Sex": ("female", "male")}
    assert sides(male, -0.31, levels=levels) == ["Sex = female", "Sex = male"]


def test_control_characters_in_names_are_shown_and_not_obeyed():
    assert sides(category("a\x1b[2J\nb", "年\u3000齢", "z"), {0})[0] == "a\\x1b[2J\\nb = 年\u3000齢"


def test_a_tree_is_cut_at_a_depth_and_folded_where_its_sides_agree():
    features = [number("x")]
    tree = tree_of(features, Split(0, 5, Split(0, 2, [4, 0], [3, 1]), Split(0, 8, [1, 0], [0, 9])))

    def shown(**view):
        return outline_text(
            Outline(Classes(tree, "ab"), features, **view), counts=True
        ).splitlines()

    assert shown(fold=True)[:4] == [
        "x <= 5.0000",
        "  a  (8 rows, 88%)",
        "x > 5.0000",
        "  x <= 8.0000",
    ]
    assert shown(max_depth=1)[2:] == ["x > 5.0000", "  b  (10 rows, 90%)  ... 2 leaves below"]
    assert shown(max_depth=0) == ["b  (18 rows, 56%)  ... 4 leaves below"]
    with pytest.raises(InputError, match="0 or more"):
        shown(max_depth=-1)


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(x) for x in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
