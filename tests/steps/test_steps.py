from dataclasses import replace
from statistics import median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import scale

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature
from hornbeam.steps.base import apply_steps, fit_steps
from hornbeam.steps.defaults import logistic_steps
from hornbeam.steps.specs import (
    DummyEncoding,
    GroupMedianImputation,
    MeanImputation,
    MostFrequentImputation,
    Standardization,
)

pytestmark = pytest.mark.filterwarnings("error")

FEATURES = (
    Feature("Port", "Port", ("C", "Q", "S"), True),
    Feature("Age", "Age", None, True),
    Feature("Class", "Class"),
)
STEP_SPECS = [
    MeanImputation(),
    MostFrequentImputation(),
    GroupMedianImputation("Age", ["Port", "Class"]),
    DummyEncoding(),
    DummyEncoding(["Class", "Port"], max_categories=2),
    Standardization(),
]
tables = st.lists(
    st.tuples(
        st.sampled_from([0, 1, 2, nan]),
        st.sampled_from([1, 2.5, 30, -4, nan]),
        st.sampled_from([1, 2, nan]),
    ),
    min_size=1,
    max_size=12,
).map(lambda rows: np.array(rows, float))


def table(port=0, age=0, rank=0):
    return np.column_stack(np.broadcast_arrays(np.atleast_1d(port), age, rank)).astype(float)


def test_mean_imputer_fills_numbers_with_the_training_mean():
    step = MeanImputation().fit(table([0, nan, 1], [1, nan, 5], [1, 2, 6]), FEATURES)
    assert_array_equal(step.apply(table(nan, nan, nan)), [[nan, 3, 3]])


def test_a_group_without_values_gets_the_overall_median():
    rows = table([0, 0, 1], [30, 40, nan])
    step = GroupMedianImputation("Age", "Port").fit(rows, FEATURES)
    assert step.apply(rows)[:, 1].tolist() == [30, 40, 35]


@given(tables, tables)
def test_group_medians_match_a_plain_reference(training, later):
    known = [row for row in training.tolist() if not np.isnan(row[1])]
    filled = GroupMedianImputation("Age", ["Port", "Class"]).fit(training, FEATURES).apply(later)
    for (port, age, rank), got in zip(later, filled[:, 1], strict=True):
        group = [row for row in known if row[0] == port and row[2] == rank] or known
        assert got == (median([row[1] for row in group] or [0]) if np.isnan(age) else age)


def test_most_frequent_takes_the_first_seen_among_equals():
    step = MostFrequentImputation("Port").fit(table([1, 2, 0, 0, 2, nan, nan, nan]), FEATURES)
    assert_array_equal(step.apply(table(nan, nan)), [[2, nan, 0]])


def test_dummies_drop_the_first_level_and_go_at_the_end():
    rows = table([2, 0, 1], 7, [3, 1, 1])
    _, result, features = fit_steps([DummyEncoding(["Class", "Port"])], rows, FEATURES)
    assert [feature.name for feature in features] == ["Age", "Class_3", "Port_Q", "Port_S"]
    assert (features[2].source, features[2].indicates) == ("Port", "Q")
    assert result.tolist() == [[7, 1, 0, 1], [7, 0, 0, 0], [7, 0, 1, 0]]


def test_a_category_that_training_lacked_is_missing_and_not_the_first_level():
    step = DummyEncoding().fit(table([1, 2]), FEATURES)
    assert_array_equal(step.apply(table([0, nan, 1, 2]))[:, 2], [nan, nan, 0, 1])


def test_a_dummy_never_takes_another_columns_name():
    features = (FEATURES[0], Feature("Port_Q", "Port_Q"), FEATURES[2])
    after = fit_steps([DummyEncoding()], table([0, 1]), features)[2]
    assert [feature.name for feature in after] == ["Port_Q", "Class", "Port_Q_2"]


def test_too_many_dummies_are_refused_before_they_are_made():
    with pytest.raises(InputError, match="'Age' has 40,000 values"):
        DummyEncoding("Age").fit(table(0, np.arange(40_000)), FEATURES)


def test_standardizer_matches_scikit_learn_and_remembers_the_units():
    rows = table([0, 1, 2], [1, 5, 12], 0.1)
    _, result, features = fit_steps([Standardization()] * 2, rows, FEATURES)
    assert_allclose(result, table([0, 1, 2], scale(rows[:, 1]), 0), atol=1e-12)
    assert_allclose(result[:, 1] * features[1].scale + features[1].offset, rows[:, 1])


def test_statistics_survive_the_largest_floats_and_ignore_infinities():
    rows = table(0, [1.7e308, 1.5e308, np.inf, nan])
    assert MeanImputation().fit(rows, FEATURES).values[1] == pytest.approx(1.6e308)
    assert GroupMedianImputation("Age", 0).fit(rows, FEATURES).overall == pytest.approx(1.6e308)
    assert_allclose(fit_steps([Standardization()], rows, FEATURES)[1][:2, 1], [1, -1])


@given(st.sampled_from(STEP_SPECS), tables, tables)
def test_one_row_gets_what_it_gets_in_a_table_which_stays_unchanged(spec, training, later):
    training.flags.writeable = later.flags.writeable = False
    step = spec.fit(training, FEATURES)
    together = step.apply(np.asfortranarray(later))
    assert_array_equal(np.concatenate([step.apply(row[None]) for row in later]), together)
    assert together.shape[1] == len(step.features_after(FEATURES))
    assert step.fits(FEATURES)


@pytest.mark.parametrize(
    ("spec", "change"),
    [
        (STEP_SPECS[1], {"values": np.array([3.0, 0, 0])}),
        (STEP_SPECS[2], {"column": -1}),
        (STEP_SPECS[2], {"by": np.array([0, 3])}),
        (STEP_SPECS[3], {"levels": np.array([0.0, 1, 3])}),
        (STEP_SPECS[3], {"counts": np.array([2])}),
        (STEP_SPECS[5], {"scales": np.array([1.0, 0, 1])}),
    ],
)
def test_an_altered_step_does_not_fit(spec, change):
    assert not replace(spec.fit(table([0, 1, 2]), FEATURES), **change).fits(FEATURES)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (MeanImputation("Agee"), "Did you mean 'Age'"),
        (MeanImputation("Port"), "'Port' holds categories"),
        (GroupMedianImputation("Age", []), "one or more others"),
        (DummyEncoding(max_categories=1), "max_categories"),
    ],
)
def test_a_bad_setting_names_its_cause(spec, words):
    with pytest.raises(InputError, match=words):
        spec.fit(table(), FEATURES)


@given(tables, tables)
def test_the_default_steps_leave_only_finite_numbers(training, later):
    training.flags.writeable = later.flags.writeable = False
    steps, _, features = fit_steps(logistic_steps(FEATURES), training, FEATURES)
    assert np.isfinite(apply_steps(steps, later)).all()
    assert all(feature.categories is None for feature in features)


def test_by_default_an_unseen_category_gets_the_average_of_the_seen():
    steps = fit_steps(logistic_steps(FEATURES), table([0, 1, 2, 2]), FEATURES)[0]
    assert apply_steps(steps, table(nan))[0, 2:].tolist() == [0.25, 0.5]


def test_by_default_only_the_commonest_of_thousands_of_categories_get_dummies():
    features = (Feature("Code", "Code", tuple(f"{i:04}" for i in range(4000))),)
    rows = np.r_[np.arange(4000.0), [3999] * 5][:, None]
    after = fit_steps(logistic_steps(features), rows, features)[2]
    assert len(after) == 63
    assert after[-1].name == "Code_3999"
