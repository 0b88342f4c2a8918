"""Permutation importance: how much worse the score gets when a table's column is shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.core.checks import is_whole, require
from hornbeam.core.limits import MAX_ROWS
from hornbeam.core.schema import Feature, Flags, Floats, Indices, Matrix
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.evaluation.metrics import METRICS, merit
from hornbeam.evaluation.results import Answers, Importance, Importances, Metric
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.folds import Unscorable
from hornbeam.fitting.pipeline import Fitted, FittedCandidate, answers_of
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.linear import Linear
from hornbeam.steps.fitted import GroupFill

_CELLS_AT_ONCE = 1 << 22
_ROWS_PER_CALL = 512


@dataclass(frozen=True)
class Permutations:
    metric: Metric = "accuracy"
    repeats: int = 5
    most_rows: int = MAX_ROWS

    def __post_init__(self) -> None:
        require("repeats", self.repeats, is_whole(self.repeats, 1), "a whole number of 1 or more")


def score_drops(
    fitted: FittedCandidate,
    rows: Dataset,
    permutations: Permutations,
    voters: "Flags | None" = None,
) -> Floats:
    """The table's columns by the repeats. `voters`, trees by rows, is which trees a row may ask."""
    random = np.random.default_rng(rows.splitter.seed)
    donors = np.array([random.permutation(len(rows)) for _ in range(permutations.repeats)])
    columns = list(features_by_column(rows.features))
    # The short cuts shuffle what the steps made of a column, so no step may mix columns.
    if not isinstance(fitted, Fitted) or any(isinstance(step, GroupFill) for step in fitted.steps):
        answers = _ask_again(fitted, rows, donors)
    elif isinstance(fitted.predictor, Linear):
        answers = _shift_scores(fitted, fitted.predictor, rows, columns, donors)
    elif isinstance(forest := fitted.predictor, Forest) and (
        voters is not None or forest.ties == "class_order"
    ):
        answers = _leave_paths(fitted, forest, rows, columns, donors, voters)
    else:
        answers = _ask_again(fitted, rows, donors)
    metric = permutations.metric
    unshuffled, *scores = (merit(metric, METRICS[metric](some)) for some in answers)
    drops: Floats = unshuffled - np.reshape(scores, (len(columns), permutations.repeats))
    return drops


def summarise(
    drops: Sequence[Floats], features: tuple[Feature, ...], metric: Metric, rows: int
) -> Importances:
    """From each fold's drops. The spread is that of a repeat's mean over the folds."""
    defined = [some for some in drops if not np.isnan(some).any()]
    if not defined:
        raise Unscorable(f"Cannot measure {metric} on these rows. Choose another metric.")
    by_repeat = np.mean(defined, axis=0)
    means, spreads = by_repeat.mean(axis=1).tolist(), by_repeat.std(axis=1).tolist()
    columns = map(Importance, features_by_column(features), means, spreads)
    return Importances(metric, rows, tuple(sorted(columns, key=lambda column: -column.mean)))


def features_by_column(features: tuple[Feature, ...]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, feature in enumerate(features):
        places.setdefault(feature.source, []).append(place)
    return places


# Each of these gives the unshuffled answers, then those for each column and each repeat.


def _ask_again(fitted: FittedCandidate, rows: Dataset, donors: Indices) -> Iterator[Answers]:
    yield fitted.answer(rows)
    matrix = rows.matrix.copy()
    for name, places in features_by_column(rows.features).items():
        own = rows.matrix[:, places]
        for order in donors:
            matrix[:, places] = own[order]
            table = None if rows.table is None else rows.table.with_columns(rows.table[name][order])
            yield fitted.answer(replace(rows, matrix=matrix, table=table))
        matrix[:, places] = own


def _shift_scores(
    fitted: Fitted, linear: Linear, rows: Dataset, columns: list[str], donors: Indices
) -> Iterator[Answers]:
    """A column adds its own term to a linear model's scores, so only that term is shuffled."""
    matrix = fitted.prepare(rows.matrix)
    scores = linear.scores(matrix)
    count = linear.n_classes
    softmax = replace(linear, coefficients=np.eye(count), intercepts=np.zeros(count))
    yield answers_of(softmax, scores, rows, 1)
    made = features_by_column(fitted.features)
    for column in columns:
        places = made.get(column, [])
        term = matrix[:, places] @ linear.coefficients[:, places].T
        for order in donors:
            yield answers_of(softmax, scores + (term[order] - term), rows, 1)


def _leave_paths(
    fitted: Fitted,
    forest: Forest,
    rows: Dataset,
    columns: list[str],
    donors: Indices,
    voters: "Flags | None",
) -> Iterator[Answers]:
    matrix = np.ascontiguousarray(fitted.prepare(rows.matrix))
    leaves = np.ascontiguousarray(
        (forest.leaves(matrix, fitted.n_jobs) + forest.walker.packed_trees.roots).T
    )
    if voters is not None:
        leaves[~voters] = -1
    made = features_by_column(fitted.features)
    groups = [[], *(made.get(column, []) for column in columns)]
    at_once = max(1, _CELLS_AT_ONCE // (donors.size * forest.n_classes))
    for first in range(0, len(groups), at_once):
        some = groups[first : first + at_once]
        found = _shuffled_probabilities(forest, matrix, some, donors, leaves, fitted.n_jobs)
        # The first group is empty, and gives the unshuffled answers as often as there are repeats.
        for shares in found.reshape(-1, *found.shape[2:])[0 if first else len(donors) - 1 :]:
            yield Answers(rows.classes, rows.labels, shares.argmax(axis=1), shares, rows.weights)


def _shuffled_probabilities(
    forest: Forest,
    matrix: Matrix,
    groups: list[list[int]],
    donors: Indices,
    leaves: Indices,
    n_jobs: int | None,
) -> Floats:
    from hornbeam.kernels.predicting.shuffle import Shuffles, shuffle_columns
    from hornbeam.kernels.runtime.pointers import locate

    group_of = np.full(forest.n_features, -1)
    for group, places in enumerate(groups):
        group_of[places] = group
    shape = len(groups), *donors.shape, forest.n_classes
    probabilities, lost, by_row = np.zeros(shape), np.zeros(shape), np.ascontiguousarray(donors.T)
    threads = count_threads(n_jobs)
    block = min(_ROWS_PER_CALL, -(-len(matrix) // threads))

    def work(start: int) -> None:
        has_left, votes = np.zeros(shape[:2], np.int64), np.zeros(forest.n_classes)
        shuffles = Shuffles(group_of, by_row, leaves, has_left, lost, votes)
        end = min(start + block, len(matrix))
        shuffle_columns(
            forest.walker.packed_trees, locate(matrix), shuffles, start, end, probabilities
        )

    list(in_threads(work, range(0, len(matrix), block), threads))
    return probabilities
