"""One sequence of trees, grown some rounds at a time."""

from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import in_threads
from hornbeam.kernels.boosting.memory import make_grower, make_lists, make_scratch
from hornbeam.kernels.boosting.rounds import boost
from hornbeam.kernels.boosting.searching import help_search
from hornbeam.kernels.boosting.state import BinnedTable, Rows, Rules
from hornbeam.kernels.runtime.pointers import allocate, locate
from hornbeam.kernels.runtime.tasks import set_closed
from hornbeam.learners.boosting.losses import Loss
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.nodes import NODE_TYPES, LeafValues, Nodes, concatenate
from hornbeam.predictors.structure import Ensemble

# Ctrl-C waits for a running kernel, so a call lasts about 0.1 s.
_CELLS_PER_CALL = 50_000_000
_LEAVES_PER_CALL = 20_000
_LIGHTEST = 1e-12  # of the mean weight; any lighter would vanish in float32


@dataclass(frozen=True)
class Problem:
    """What all members of one fit share. Its rows are those of the table."""

    matrix: Matrix
    category_counts: Indices
    table: BinnedTable
    loss: Loss
    targets: NDArray[np.float32]
    weights: Floats  # their mean is 1
    weight_unit: float  # what a weight of 1 stands for
    base: Floats  # the loss's baseline on all rows
    sharers: int  # how many threads may work on one member


class Booster:
    def __init__(
        self,
        problem: Problem,
        rules: Rules,
        learned: "Indices | slice",
        held_out: "Indices | slice",
    ) -> None:
        self.problem, self.rules = problem, rules
        self.objective = problem.loss.objective
        table, n_scores = problem.table, self.objective.n_outputs
        self._width = n_scores if rules.shares_trees else 1
        self._trees_per_round = n_scores // self._width
        weights, held_out_weights = self._weights_of(learned), self._weights_of(held_out)
        self._total_weights = np.array(
            [weights.sum(dtype=float), held_out_weights.sum(dtype=float)]
        )
        self.base = problem.loss.baseline(
            problem.targets[: table.n_rows][learned], problem.weights[learned]
        )
        # A shared tree is grown on one more row of gradients, made from the others.
        size = (n_scores + (self._width > 1)) * table.stride
        self.rows = Rows(
            targets=problem.targets,
            weights=weights,
            held_out_weights=held_out_weights,
            is_weighted=bool((problem.weights != 1).any()),
            learned=np.packbits(weights > 0, bitorder="little").view(np.int64),
            scores=np.repeat(self.base.astype(np.float32), table.stride),
            gradients=allocate(size, np.float32),
            hessians=allocate(size, np.float32),
        )
        self._grower = make_grower(table, rules.max_leaves)
        self._helpers = [
            self._grower._replace(scratch=make_scratch(table, 0, 0))
            for _ in range(min(problem.sharers, len(table.group_starts) - 1) - 1)
        ]
        self._parts: list[tuple[NDArray[Any], ...]] = []
        self.losses = np.empty((0, 2))  # after each round: in training, and on the held-out rows

    @property
    def n_rounds(self) -> int:
        return len(self.losses)

    @property
    def best_round(self) -> int:
        """After how many rounds the held-out loss was lowest."""
        return int(self.losses[:, 1].argmin()) + 1 if self.n_rounds else 0

    def advance(self, most_rounds: int) -> None:
        """Make some more rounds: at least one, and as many as fit in a short call."""
        table, rules = self.problem.table, self.rules
        leaves = rules.max_leaves * self._trees_per_round
        cells = table.stride * (table.n_columns + 4 * self._width + 8) + rules.max_leaves * len(
            table.edges
        )
        affordable = min(
            _CELLS_PER_CALL // (cells * self._trees_per_round), _LEAVES_PER_CALL // leaves
        )
        losses = np.empty((max(1, min(most_rounds, affordable)), 2))
        lists = make_lists(table, len(losses) * leaves, self._width)
        matrix = locate(self.problem.matrix)
        grower = self._grower

        def lead() -> None:
            try:
                boost(
                    table,
                    matrix,
                    rules,
                    self.objective,
                    self.rows,
                    grower,
                    self.n_rounds,
                    lists,
                    losses,
                )
            finally:
                set_closed(grower.search.board, True)

        set_closed(grower.search.board, False)
        jobs = [lead, *(partial(help_search, table, rules, helper) for helper in self._helpers)]
        list(in_threads(call, jobs, len(jobs)))
        nodes, splits, listed, leaves = lists.sizes.tolist()
        sizes = nodes, splits, splits, listed, leaves, leaves, leaves * self._width
        self._parts.append(
            tuple(array[:size].copy() for array, size in zip(lists[1:], sizes, strict=True))
        )
        self.losses = np.r_[self.losses, losses / np.maximum(self._total_weights, _LIGHTEST)]

    def as_member(self, n_rounds: int, n_members: int) -> Boosted:
        """The first rounds, as one of so many members that will be added up."""
        problem, n_scores, n_trees = self.problem, len(self.base), n_rounds * self._trees_per_round
        *lists, weights, values = concatenate(
            self._parts, (*NODE_TYPES, np.dtype(float), np.dtype(float))
        )
        n_outputs = problem.loss.n_outputs
        trees = Ensemble(Nodes._make(lists), problem.category_counts, n_outputs)
        leaf_starts = trees.starts.rows[: n_trees + 1]
        n_leaves = leaf_starts[-1]
        values = values[: n_leaves * self._width]
        outputs = np.repeat(np.arange(n_trees) % self._trees_per_round, np.diff(leaf_starts))
        outputs = (outputs[:, None] + np.arange(self._width)).ravel()
        # The members share one base. Each one's first round makes up the difference to its own.
        first = slice(leaf_starts[self._trees_per_round] * self._width)
        values[first] += (self.base - problem.base)[outputs[first]]
        unscored = n_outputs - n_scores
        return Boosted(
            trees.nodes_of(0, n_trees),
            problem.category_counts,
            n_outputs,
            values=LeafValues(
                np.full(n_leaves, self._width, np.int16),
                (outputs + unscored).astype(np.int16),
                values / n_members,
            ),
            base=np.r_[np.zeros(unscored), problem.base],
            leaf_weights=weights[:n_leaves] * problem.weight_unit,
            member_ends=np.array([n_trees]),
            losses=self.losses[:n_rounds, 0],
            held_out_losses=self.losses[: n_rounds if self._total_weights[1] else 0, 1],
        )

    def _weights_of(self, rows: "Indices | slice") -> NDArray[np.float32]:
        table = self.problem.table
        weights = np.zeros(table.stride, np.float32)
        weights[: table.n_rows][rows] = np.maximum(self.problem.weights[rows], _LIGHTEST)
        return weights
