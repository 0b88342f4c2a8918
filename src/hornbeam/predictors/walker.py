"""Running the walking kernel on a matrix."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.kernels.predicting.walk import PackedTrees, pack_trees, walk
from hornbeam.kernels.runtime.pointers import locate
from hornbeam.predictors.base import Voters
from hornbeam.predictors.nodes import NODE_TYPES, LeafValues, Nodes

_ALL_VOTE = np.empty((0, 0), np.uint8)
_NO_LEAVES = np.empty((0, 0), np.int32)
_WALKS_PER_THREAD = 4_000  # fewer are not worth starting a thread for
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
            has_categories=bool(category_counts.any()),
            are_votes=are_votes,
        )
        counts = _read_only(category_counts, np.int64), _read_only(leaves.counts, np.int16)
        pack_trees(nodes, *counts, self.trees)

    def only(self, first: int, end: int) -> "Walker":
        """For the trees from `first` up to `end`."""
        part = copy(self)
        part.trees, part._n_trees = (
            self.trees._replace(roots=self.trees.roots[first:end]),
            end - first,
        )
        return part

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
    ) -> Floats:
        matrix, bits = np.asarray(matrix, np.float64), voters.bits if voters else _ALL_VOTE
        n_rows, n_features = matrix.shape
        if n_features != self._n_features:
            raise InputError(f"The trees take {self._n_features} columns, not {n_features}.")
        place, scores = locate(matrix), np.zeros((n_rows, self._n_outputs))
        walks = n_rows * self._n_trees
        if walks < 2 * _WALKS_PER_THREAD:
            walk(self.trees, place, 0, n_rows, bits, scores, leaves)
            return scores
        threads = min(count_threads(n_jobs), walks // _WALKS_PER_THREAD)
        most = max(1, min(_WALKS_PER_CALL // self._n_trees, _CELLS_PER_CALL // min(n_features, 64)))
        block = -(-n_rows // (threads * -(-n_rows // (most * threads))))

        def walk_block(start: int) -> None:
            end = min(start + block, n_rows)
            walk(self.trees, place, start, end, bits, scores, leaves)

        list(in_threads(walk_block, range(0, n_rows, block), threads))
        return scores


def _read_only(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """One array type for the kernel, whether the forest was grown, loaded or memory-mapped."""
    view = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view
