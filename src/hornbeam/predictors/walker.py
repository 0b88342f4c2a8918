"""Running the walking kernel on a matrix."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.kernels.predicting.sweep import BLOCK, TREES_AT_ONCE, Tests, sweep
from hornbeam.kernels.predicting.walk import PackedTrees, pack_trees, walk
from hornbeam.kernels.runtime.pointers import allocate, locate
from hornbeam.predictors.base import Voters
from hornbeam.predictors.nodes import NODE_TYPES, LeafValues, Nodes
from hornbeam.predictors.sweeping import tests_of

_ALL_VOTE = np.empty((0, 0), np.uint8)
_NO_LEAVES = np.empty((0, 0), np.int32)
_FEWEST_TO_SWEEP = 48  # rows
_ROWS_WORTH_TESTS = 500  # walking them takes about as long as making the tests
_SWEEP_SPEED, _RANKING_SPEED = 10, 3  # trees swept, or values ranked, in the time of one walk
_WALKS_PER_THREAD = 25_000  # fewer are not worth starting a thread for
_WALKS_PER_CALL = 4_000_000
_CELLS_PER_CALL = 1_500_000  # every tree reads them again, so they should stay in cache


class Walker:
    def __init__(
        self,
        nodes: Nodes,
        category_counts: Indices,
        leaves: LeafValues,
        n_outputs: int,
        are_votes: bool,
    ) -> None:
        nodes = Nodes._make(map(_read_only, nodes, NODE_TYPES))
        self._n_trees, self._n_outputs = len(nodes.rows) - len(nodes.threshold), n_outputs
        self._n_features = len(category_counts)
        self.trees = PackedTrees(
            words=np.empty(2 * len(nodes.column), np.int64),
            roots=np.empty(self._n_trees, np.int64),
            categories=nodes.categories,
            outputs=_read_only(leaves.outputs, np.int16),
            values=_read_only(leaves.values, np.float64),
            n_columns=self._n_features,
            has_categories=bool(category_counts.any()),
            are_votes=are_votes,
        )
        counts = _read_only(category_counts, np.int64), _read_only(leaves.counts, np.int16)
        pack_trees(nodes, *counts, self.trees)
        self._parts, self._walks_asked = (nodes, category_counts, leaves, n_outputs), 0

    @cached_property
    def _tests(self) -> Tests | None:
        """For sweeping, where that is quicker than walking."""
        return None if self.trees.are_votes else tests_of(*self._parts, self.trees)

    def leaves(self, matrix: Matrix, n_jobs: int | None) -> Indices:
        leaves = np.empty((len(matrix), self._n_trees), np.int32)
        self.scores(matrix, n_jobs, None, leaves)
        return leaves

    def scores(
        self,
        matrix: Matrix,
        n_jobs: int | None,
        voters: Voters | None,
        leaves: Indices = _NO_LEAVES,
        only: range | None = None,
    ) -> Floats:
        """Of all trees, or of `only` those."""
        matrix, bits = np.asarray(matrix, np.float64), voters.bits if voters else _ALL_VOTE
        n_rows, n_features = matrix.shape
        if n_features != self._n_features:
            raise InputError(f"The trees take {self._n_features} columns, not {n_features}.")
        place, scores = locate(matrix), np.zeros((n_rows, self._n_outputs))
        trees = (
            self.trees._replace(roots=self.trees.roots[only.start : only.stop])
            if only
            else self.trees
        )
        n_trees = len(trees.roots)
        may_sweep = n_rows >= _FEWEST_TO_SWEEP and not bits.size + leaves.size
        tests = self._tests_for(n_rows * n_trees, only) if may_sweep else None
        # Fetching a cache line of a wide row takes about as long as a walk.
        per_row = max(1, n_trees + n_features // 8)
        if tests:
            per_row = 1 + n_trees // _SWEEP_SPEED + len(tests.run_columns) // _RANKING_SPEED
        walks = n_rows * per_row
        if walks < 2 * _WALKS_PER_THREAD and not tests:
            walk(trees, place, 0, n_rows, bits, scores, leaves)
            return scores
        threads = min(count_threads(n_jobs), max(1, walks // _WALKS_PER_THREAD))
        most = max(1, min(_WALKS_PER_CALL // per_row, _CELLS_PER_CALL // min(n_features, 64)))
        block = -(-n_rows // (threads * -(-n_rows // (most * threads))))
        block += -block % BLOCK if tests else 0

        def walk_block(start: int) -> None:
            end = min(start + block, n_rows)
            if tests:
                memory = allocate((TREES_AT_ONCE + tests.category_planes[-1]) * BLOCK, np.uint8)
                sweep(trees, tests, place, start, end, memory, scores)
            else:
                walk(trees, place, start, end, bits, scores, leaves)

        list(in_threads(walk_block, range(0, n_rows, block), threads))
        return scores

    def _tests_for(self, walks: int, only: range | None) -> Tests | None:
        """None until they would have paid for their making."""
        self._walks_asked += walks
        tests = self._tests if self._walks_asked >= _ROWS_WORTH_TESTS * self._n_trees else None
        if tests and only:
            order = tests.order
            return tests._replace(order=order[(order >= only.start) & (order < only.stop)])
        return tests


def _read_only(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """One array type for the kernel, whether the forest was grown, loaded or memory-mapped."""
    view = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view
