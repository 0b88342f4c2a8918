"""One sequence of trees, grown some rounds at a time."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Floats, Indices
from hornbeam.core.threads import in_threads
from hornbeam.kernels.boosting.memory import make_grower, make_helper, make_lists
from hornbeam.kernels.boosting.rounds import boost
from hornbeam.kernels.boosting.searching import help_search
from hornbeam.kernels.boosting.state import Grower, Rows, Rules, TreeLists
from hornbeam.kernels.runtime.pointers import locate
from hornbeam.kernels.runtime.tasks import set_closed
from hornbeam.learners.boosting.problem import Problem
from hornbeam.learners.boosting.rules import STAGE, rules_of
from hornbeam.predictors.nodes import NODE_TYPES, Nodes, concatenate
from hornbeam.predictors.structure import Ensemble

# Ctrl-C waits for a running kernel, so a call lasts about 0.05 s.
_CELLS_PER_CALL = 50_000_000
_LEAVES_PER_CALL = 20_000
# Threads wait for each other by spinning, which on a busy machine costs more than it gains.
_LEAST_CORE_SHARE, _CALLS_ALONE = 0.75, 8


class Trees(NamedTuple):
    """Trees in the kernels' units, whose leaves each hold the same number of values."""

    nodes: Nodes
    weights: Floats  # for each leaf
    outputs: Indices  # for each value
    values: Floats


class Booster:
    def __init__(
        self, problem: Problem, settings: Mapping[str, Any], member: int, rows: Rows
    ) -> None:
        self.problem, self.rows = problem, rows
        self._rules_at = partial(rules_of, settings, problem, member)
        rules = self._rules_at(0)
        self.width = len(problem.base) if rules.shares_trees else 1  # values in a leaf
        self.losses = np.empty((0, 2))  # after each round: in training, and on the held-out rows
        self._trees_per_round = len(problem.base) // self.width
        totals = rows.weights.sum(dtype=float), rows.held_out_weights.sum(dtype=float)
        self._total_weights = np.array([total or np.nan for total in totals])
        self._grower = make_grower(problem.table, rules.max_leaves)
        n_helpers = min(problem.sharers, len(problem.table.group_starts) - 1) - 1
        self._helpers = [make_helper(problem.table, self._grower) for _ in range(n_helpers)]
        self._calls_alone = 1
        self._parts: list[list[NDArray[Any]]] = []
        if self._helpers:  # a spinning helper would not notice Ctrl-C while the kernel compiles
            self._boost(rules, make_lists(problem.table, 0, 0), np.empty((0, 2)))

    @property
    def n_rounds(self) -> int:
        return len(self.losses)

    def advance(self, most_rounds: int) -> None:
        """Make some more rounds: at least one, and as many as fit in a short call."""
        stage, done = divmod(self.n_rounds, STAGE)
        table, rules = self.problem.table, self._rules_at(stage)
        max_leaves = rules.max_leaves
        if rules != self._rules_at(stage + 1):
            most_rounds = min(most_rounds, STAGE - done)
        cells = table.stride * (table.n_columns + 4 * self.width + 8) + max_leaves * len(
            table.edges
        )
        trees = min(_CELLS_PER_CALL // cells, _LEAVES_PER_CALL // max_leaves)
        losses = np.empty((max(1, min(most_rounds, trees // self._trees_per_round)), 2))
        lists = make_lists(table, len(losses) * self._trees_per_round * max_leaves, self.width)
        self._boost(rules, lists, losses)
        nodes, splits, listed, leaves = lists.sizes.tolist()
        sizes = nodes, splits, splits, listed, leaves, leaves, leaves * self.width
        self._parts.append(
            [array[:size].copy() for array, size in zip(lists[1:], sizes, strict=True)]
        )
        self.losses = np.r_[self.losses, losses / self._total_weights]

    def trees(self, n_rounds: int, shifts: Floats) -> Trees:
        """Those of the first rounds. The very first also adds `shifts` to the scores."""
        *lists, weights, values = concatenate(self._parts, NODE_TYPES + (np.dtype(float),) * 2)
        n_trees = n_rounds * self._trees_per_round
        grown = Ensemble(Nodes._make(lists), self.problem.category_counts, len(shifts))
        starts = grown.starts.rows[: n_trees + 1]
        by_leaf = np.repeat(np.arange(n_trees) % self._trees_per_round, np.diff(starts))
        outputs = np.add.outer(by_leaf, np.arange(self.width), dtype=np.int16).ravel()
        first = slice(starts[self._trees_per_round] * self.width)
        values[first] += shifts[outputs[first]]
        return Trees(
            grown.nodes_of(0, n_trees), weights[: starts[-1]], outputs, values[: len(outputs)]
        )

    def _boost(self, rules: Rules, lists: TreeLists, losses: Floats) -> None:
        problem, grower = self.problem, self._grower
        table, matrix, objective = problem.table, locate(problem.matrix), problem.loss.objective
        self._calls_alone -= 1

        def lead() -> None:
            start, used = time.perf_counter(), time.thread_time()
            try:
                boost(
                    table, matrix, rules, objective, self.rows, grower, self.n_rounds, lists, losses
                )
            finally:
                set_closed(grower.search.board, True)
            self._note_busy(start, used)

        def help_out(helper: Grower) -> None:
            start, used = time.perf_counter(), time.thread_time()
            help_search(table, rules, helper)
            self._note_busy(start, used)

        set_closed(grower.search.board, False)
        helpers = self._helpers if self._calls_alone < 0 else []
        jobs: list[Callable[[], None]] = [lead, *(partial(help_out, one) for one in helpers)]
        list(in_threads(call, jobs, len(jobs)))

    def _note_busy(self, start: float, used: float) -> None:
        """Go on without helpers for a while if this thread lacked a core of its own."""
        if time.thread_time() - used < _LEAST_CORE_SHARE * (time.perf_counter() - start) - 0.002:
            self._calls_alone = _CALLS_ALONE
