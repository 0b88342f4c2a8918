"""Finding columns that predict the target almost alone."""

import numpy as np

from hornbeam.core.folds import TooFewRows
from hornbeam.core.schema import features_by_column
from hornbeam.fitting.dataset import Dataset
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.forest import TreeLearner
from hornbeam.selection.run import Leak

MOST_NAMED = 3
_MOST_ROWS = 4_000
# The share of guessing's mistakes that the column may leave.
_MISTAKES_LEFT = 0.05
# With fewer mistakes to remove, a column could do so by luck.
_FEWEST_MISTAKES = 10
# The same two for a number.
_VARIATION_LEFT, _FEWEST_NUMBERS = 0.02, 30


def find_leaks(rows: Dataset) -> tuple[Leak, ...]:
    sample = rows.take(rows.sample(_MOST_ROWS))
    found = _of_classes(sample) if rows.classes else _of_numbers(sample)
    return tuple(sorted(found, key=lambda leak: -leak.accuracy))


def _of_numbers(rows: Dataset) -> list[Leak]:
    """Sorted by a telling column, neighbouring rows have nearly the same rank in the target."""
    columns = features_by_column(rows.features)
    if len(rows) < _FEWEST_NUMBERS or len(columns) < 2:
        return []
    # Rows with equal values must not keep the order of a table that is sorted by its target.
    rows = rows.take(np.random.default_rng(0).permutation(len(rows)))
    ordered = np.sort(rows.labels)
    ranks = np.searchsorted(ordered, rows.labels) + np.searchsorted(ordered, rows.labels, "right")
    steps = np.diff(ranks[np.argsort(rows.matrix.T, kind="stable")]).astype(float)
    left = (steps**2).mean(axis=1) / (2 * ranks.var()) if ranks.var() else np.ones(len(steps))
    shares = {name: 1 - float(left[places].min()) for name, places in columns.items()}
    return [
        Leak(name, share, "the target's ranking")
        for name, share in shares.items()
        if share >= 1 - _VARIATION_LEFT
    ]


def _of_classes(rows: Dataset) -> list[Leak]:
    """A small tree on each column learns from half of the rows and is tested on the other half."""
    try:
        train, test = map(rows.take, rows.folds(0.5)[0])
    except TooFewRows:
        return []
    guessed_wrong = len(test) - np.bincount(test.labels, minlength=1).max()
    columns = features_by_column(rows.features)
    if guessed_wrong < _FEWEST_MISTAKES or len(columns) < 2:
        return []
    learner = TreeLearner(max_depth=len(rows.classes) + 2, n_jobs=1)
    # Sorted by a telling column, the labels seldom change; by noise, about twice a mistake.
    ordered = test.labels.astype(np.int16)[np.argsort(test.matrix.T)]
    changes = np.count_nonzero(np.diff(ordered), axis=1)
    changes -= [len(feature.categories or ()) + len(rows.classes) for feature in rows.features]
    found = []
    for name, places in columns.items():
        if changes[places].min() > guessed_wrong / 2:
            continue
        features = tuple(rows.features[place] for place in places)
        tree = learner.fit(
            TrainingData(train.matrix[:, places], features, train.labels, rows.target)
        )
        predicted = learner.output(rows.target).answer(tree.scores(test.matrix[:, places], 1))[0]
        wrong = int((predicted != test.labels).sum())
        if wrong <= guessed_wrong * _MISTAKES_LEFT:
            found.append(Leak(name, 1 - wrong / len(test)))
    return found
