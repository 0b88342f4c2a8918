import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.core.errors import InputError
from hornbeam.core.folds import Splitter, given_folds

LABELS = st.lists(st.integers(0, 4), min_size=2, max_size=60).map(np.array)


@given(labels=LABELS, count=st.integers(2, 7))
def test_folds_test_each_row_once_and_spread_each_class_evenly(labels, count):
    folds = Splitter(count).split(labels)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(labels)))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(labels)))
    counts = np.array([np.bincount(labels[fold.test], minlength=5) for fold in folds])
    assert np.ptp(counts, axis=0).max() <= 1


def test_a_test_split_is_stratified_seeded_and_leaves_every_class_to_learn_from():
    labels = np.repeat([0, 1, 2], [1, 100, 50])
    [fold] = Splitter(test_size=0.2).split(labels)
    assert np.bincount(labels[fold.test]).tolist() == [0, 20, 10]
    assert np.array_equal(fold.test, Splitter(test_size=0.2).split(labels)[0].test)
    assert not np.array_equal(fold.test, Splitter(test_size=0.2, seed=1).split(labels)[0].test)


@pytest.mark.parametrize("test_size", [None, 0.2])
def test_groups_stay_together_and_classes_stay_spread(test_size):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(50), 4))
    labels = (groups < 10).astype(int)
    folds = Splitter(test_size=test_size, groups=groups).split(labels)
    assert len(folds) == (1 if test_size else 5)
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert np.bincount(labels[test]).tolist() == [32, 8]


@given(times=LABELS.filter(np.ptp), test_size=st.sampled_from([None, 0.3]))
def test_time_ordered_folds_learn_only_from_the_past(times, test_size):
    folds = Splitter(test_size=test_size, times=times).split(np.zeros(len(times), int))
    for train, test in folds:
        assert train.tolist() == np.flatnonzero(times < times[test].min()).tolist()
    assert times[folds[-1].test].max() == times.max()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds must be"),
        ({"test_size": 20}, "between 0 and 1"),
        ({"seed": -1}, "seed must be"),
        ({"groups": np.zeros(4, int)}, "too few different groups"),
        ({"times": np.zeros(4, int)}, "too few different groups or times"),
        ({"times": np.arange(4), "groups": np.arange(4)}, "not by both"),
    ],
)
def test_impossible_splits_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Splitter(**options).split(np.array([0, 1, 0, 1]))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([([0, 1], [1, 2])], "Row 1 is on both"), ([([0], [4])], "from 0 to 3"), ([], "no .train")],
)
def test_given_folds_are_checked(pairs, message):
    with pytest.raises(InputError, match=message):
        given_folds(pairs, 4)
