"""What all members of one fit share: the binned rows, their targets and their weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.folds import Fold
from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.kernels.boosting.state import BinnedTable, Rows
from hornbeam.kernels.runtime.pointers import allocate
from hornbeam.learners.boosting.binning import bin_table
from hornbeam.learners.boosting.losses import Loss, loss_for
from hornbeam.learners.boosting.monotone import directions_of
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.fitting import check_size
from hornbeam.learners.trees.ranking import category_counts
from hornbeam.learners.weights import class_factors, row_weights

_LIGHTEST = 1e-12  # of the mean weight; any lighter would vanish in float32
_CELLS_PER_SHARER = 200_000  # a smaller search is over before a thread can join it


@dataclass(frozen=True)
class Problem:
    """Its rows are those of the table. A row with no weight is left out, as if it were absent."""

    matrix: Matrix
    category_counts: Indices
    table: BinnedTable
    loss: Loss
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]  # their mean is 1
    weight_unit: float  # what a weight of 1 stands for
    base: Floats  # the loss's baseline on all rows
    sharers: int  # how many threads may work on one member

    def own_fold(self, fold: Fold) -> Fold | None:
        """From the matrix's rows to the table's; None if that leaves a side empty."""
        places = np.full(len(self.matrix), -1)
        places[self.table.origins] = np.arange(self.table.n_rows)
        train, test = (own[own >= 0] for own in (places[fold.train], places[fold.test]))
        return Fold(train, test) if len(train) and len(test) else None

    def with_only(self, columns: Indices) -> "Problem":
        """The same, for trees that may split only on those columns of the matrix."""
        directions = np.zeros(len(self.category_counts), np.int64)
        directions[self.table.sources] = self.table.directions
        counts, origins = self.category_counts[columns], self.table.origins
        table = bin_table(self.matrix[:, columns], counts, origins, directions[columns], 1, 1)
        return replace(self, table=table._replace(sources=columns[table.sources]), sharers=1)

    def start(self, fold: Fold | None) -> tuple[Rows, Floats]:
        """A member's rows before its first round, and its baseline. With no fold it learns all."""
        n_rows, stride = self.table.n_rows, self.table.stride
        train, test = fold or (slice(n_rows), slice(0))
        weights, held_out_weights = np.zeros((2, stride), np.float32)
        weights[train], held_out_weights[test] = self.weights[train], self.weights[test]
        base = (
            self.loss.baseline(self.targets[train], self.weights[train].astype(float))
            if fold
            else self.base
        )
        # A tree for all outputs is grown on one more row of gradients, made from the others.
        size = (len(base) + (len(base) > 1)) * stride
        rows = Rows(
            targets=self.targets,
            weights=weights,
            held_out_weights=held_out_weights,
            is_weighted=bool((self.weights != 1).any()),
            learned=np.packbits(weights > 0, bitorder="little").view(np.int64),
            scores=np.repeat(base.astype(np.float32), stride),
            gradients=allocate(size, np.float32),
            hessians=allocate(size, np.float32),
        )
        return rows, base


def prepare(
    settings: Mapping[str, Any], data: TrainingData, threads: int, n_members: int
) -> Problem:
    check_size(data)
    origins, weights, unit = _weighted_rows(settings, data)
    loss = loss_for(settings, data.labels[origins], len(data.classes))
    directions = directions_of(settings["monotonic_cst"], data.features, loss.objective.n_outputs)
    if data.target.positive == 0:  # the kernels score the second class
        directions = -directions
    sharers = max(1, min(threads // n_members, data.matrix.size // _CELLS_PER_SHARER))
    base = loss.baseline(loss.targets, weights.astype(float))
    counts = category_counts(data.features)
    table = bin_table(data.matrix, counts, origins, directions, threads, sharers)
    targets = np.zeros(table.stride, np.float32)
    targets[: len(origins)] = loss.targets
    return Problem(data.matrix, counts, table, loss, targets, weights, unit, base, sharers)


def _weighted_rows(
    settings: Mapping[str, Any], data: TrainingData
) -> tuple[Indices, NDArray[np.float32], float]:
    """The rows that have weight, their weights with a mean of 1, and what that 1 stands for."""
    weights = data.weights
    if settings.get("class_weight"):
        weights = row_weights(class_factors(settings["class_weight"], data), data)
    if weights is None:
        return np.arange(len(data), dtype=np.int32), np.broadcast_to(np.float32(1), len(data)), 1.0
    origins = np.flatnonzero(weights).astype(np.int32)
    heaviest, weights = weights.max(), weights[origins]
    unit = float((weights / heaviest).mean() * heaviest)
    return origins, np.maximum(weights / unit, _LIGHTEST).astype(np.float32), unit
