"""Permutation importance: how much worse the score gets when a table's column is shuffled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from hornbeam.core.checks import is_whole, require
from hornbeam.core.folds import Unscorable
from hornbeam.core.forks import survives_fork
from hornbeam.core.limits import MAX_ROWS
from hornbeam.core.schema import Feature, Floats, Indices, Matrix, features_by_column
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.evaluation.answers import Fitted, answers_of, beside_labels
from hornbeam.evaluation.metrics import METRICS, merit
from hornbeam.evaluation.results import Answers, Importance, Importances
from hornbeam.fitting.dataset import Dataset
from hornbeam.model import Model
from hornbeam.predictors.base import Voters
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.output import Output
from hornbeam.predictors.structure import Ensemble
from hornbeam.steps.fitted import GroupFill

if TYPE_CHECKING:
    import polars as pl

_CELLS_AT_ONCE = 1 << 22
_ROWS_PER_CALL = 512


@dataclass(frozen=True)
class Permutations:
    metric: str
    repeats: int = 5
    most_rows: int = MAX_ROWS

    def __post_init__(self) -> None:
        require("repeats", self.repeats, is_whole(self.repeats, 1), "a whole number of 1 or more")

    def for_each_of(self, folds: int) -> "Permutations":
        return replace(self, most_rows=max(self.most_rows // folds, 100))


def score_drops(
    fitted: Fitted,
    rows: Dataset,
    permutations: Permutations,
    n_jobs: int | None = None,
    voters: Voters | None = None,
) -> Floats:
    """How much worse each shuffle scores: the table's columns by the repeats."""
    random = np.random.default_rng(rows.splitter.seed)
    donors = np.array([random.permutation(len(rows)) for _ in range(permutations.repeats)])
    shuffle: Callable[..., Iterator[Answers]] = _ask_again
    # The short cuts shuffle what the steps made of a column, so no step may mix columns.
    if (
        isinstance(fitted, Model)
        and isinstance(fitted.predictor, Linear | Ensemble)
        and fitted.output.ties == "class_order"
        and not any(isinstance(step, GroupFill) for step in fitted.steps)
    ):
        shuffle = _shift_scores if isinstance(fitted.predictor, Linear) else _leave_paths
    metric, answers = permutations.metric, shuffle(fitted, rows, donors, n_jobs, voters)
    unshuffled, *scores = (merit(metric, METRICS[metric](some)) for some in answers)
    drops: Floats = unshuffled - np.reshape(scores, (-1, permutations.repeats))
    return drops


def summarise(
    drops: Sequence[Floats], features: tuple[Feature, ...], metric: str, rows: int
) -> Importances:
    """From each fold's drops. The spread is that of a repeat's mean over the folds."""
    defined = [some for some in drops if not np.isnan(some).any()]
    if not defined:
        raise Unscorable(f"Cannot measure {metric} on these rows. Choose another metric.")
    by_repeat = np.mean(defined, axis=0)
    means, spreads = by_repeat.mean(axis=1).tolist(), by_repeat.std(axis=1).tolist()
    columns = map(Importance, features_by_column(features), means, spreads)
    return Importances(metric, rows, tuple(sorted(columns, key=lambda column: -column.mean)))


# Each of these gives the unshuffled answers, then those for each column and each repeat.


def _ask_again(
    fitted: Fitted, rows: Dataset, donors: Indices, n_jobs: int | None, voters: Voters | None
) -> Iterator[Answers]:
    yield answers_of(fitted, rows, n_jobs, voters)
    matrix = rows.matrix.copy()
    for name, places in features_by_column(rows.features).items():
        own = rows.matrix[:, places]
        for order in donors:
            matrix[:, places] = own[order]
            table = None if rows.table is None else _reordered(rows.table, name, order)
            yield answers_of(fitted, replace(rows, matrix=matrix, table=table), n_jobs, voters)
        matrix[:, places] = own


@survives_fork
def _reordered(table: "pl.DataFrame", column: str, order: Indices) -> "pl.DataFrame":
    return table.with_columns(table[column][order])


def _shift_scores(
    model: Model, rows: Dataset, donors: Indices, n_jobs: int | None, voters: Voters | None
) -> Iterator[Answers]:
    """A column adds its own term to a linear model's scores, so only that term is shuffled."""
    yield answers_of(model, rows)
    linear, matrix = cast(Linear, model.predictor), model.prepare(rows.matrix)
    scores, made = linear.scores(matrix), features_by_column(model.features)
    for column in model.schema.names:
        places = made.get(column, [])
        term = (linear.coefficients[:, places] @ matrix[:, places].T).T
        for order in donors:
            yield _from_scores(model.output, rows, scores + (term[order] - term))


def _leave_paths(
    model: Model, rows: Dataset, donors: Indices, n_jobs: int | None, voters: Voters | None
) -> Iterator[Answers]:
    """Only the trees in which a shuffled value takes another path are walked again."""
    trees, matrix = (
        cast(Ensemble, model.predictor),
        np.ascontiguousarray(model.prepare(rows.matrix)),
    )
    leaves = np.ascontiguousarray((trees.leaves(matrix, n_jobs) + trees.walker.trees.roots).T)
    if voters:
        leaves[~trees.voters_by_tree(voters).mask(np.arange(len(rows)))] = -1
    made = features_by_column(model.features)
    groups = [[], *(made.get(column, []) for column in model.schema.names)]
    at_once = max(1, _CELLS_AT_ONCE // (donors.size * trees.n_outputs))
    for first in range(0, len(groups), at_once):
        found = _shuffled_scores(
            trees, matrix, groups[first : first + at_once], donors, leaves, n_jobs
        )
        # The first group is empty, and gives the unshuffled answers as often as there are repeats.
        for scores in found.reshape(-1, *found.shape[2:])[0 if first else len(donors) - 1 :]:
            yield _from_scores(model.output, rows, trees.scores_from(scores, voters))


def _from_scores(output: Output, rows: Dataset, scores: Floats) -> Answers:
    return beside_labels(rows, *output.answer(scores))


def _shuffled_scores(
    trees: Ensemble,
    matrix: Matrix,
    groups: list[list[int]],
    donors: Indices,
    leaves: Indices,
    n_jobs: int | None,
) -> Floats:
    from hornbeam.kernels.predicting.shuffle import Shuffles, shuffle_columns
    from hornbeam.kernels.runtime.pointers import locate

    group_of = np.full(trees.n_features, -1)
    for group, places in enumerate(groups):
        group_of[places] = group
    shape = len(groups), *donors.shape, trees.n_outputs
    scores, lost, by_row = np.zeros(shape), np.zeros(shape), np.ascontiguousarray(donors.T)
    threads = count_threads(n_jobs)
    block = min(_ROWS_PER_CALL, -(-len(matrix) // threads))

    def work(start: int) -> None:
        has_left, votes = np.zeros(shape[:2], np.int64), np.zeros(trees.n_outputs)
        shuffles = Shuffles(group_of, by_row, leaves, has_left, lost, votes)
        end = min(start + block, len(matrix))
        shuffle_columns(trees.walker.trees, locate(matrix), shuffles, start, end, scores)

    list(in_threads(work, range(0, len(matrix), block), threads))
    return scores
