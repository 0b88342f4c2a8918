"""Allocating what the boosting kernels work in."""

import numpy as np

from hornbeam.kernels.boosting.histograms import COUNTS_STRIDE
from hornbeam.kernels.boosting.state import (
    BINS,
    GROUP,
    BinnedTable,
    Grower,
    Leaves,
    Packing,
    Sample,
    Scratch,
    Search,
    Tree,
    TreeLists,
)
from hornbeam.kernels.boosting.steps import COPIES
from hornbeam.kernels.runtime.lanes import LANES, WIDE
from hornbeam.kernels.runtime.pointers import allocate
from hornbeam.kernels.runtime.tasks import make_board

_MOST_HISTOGRAM_CELLS = 2**24


def make_grower(table: BinnedTable, max_leaves: int) -> Grower:
    stride, n_cells = table.stride, int(table.starts[-1]) + LANES
    n_histograms = min(max_leaves, _MOST_HISTOGRAM_CELLS // n_cells)
    sample = Sample(
        bits=allocate(stride // WIDE, np.int64),
        factors=allocate(stride, np.float32),
        cells=allocate(stride, np.int64),
        leaf_of=allocate(stride, np.uint8 if max_leaves <= 256 else np.int32),
        marked=allocate(stride // WIDE, np.int64),
    )
    leaves = Leaves._make(
        np.zeros(max_leaves * BINS, np.uint8)
        if name == "goes_left"
        else np.zeros(max_leaves, float if name in ("lowest", "highest", "gain") else np.int64)
        for name in Leaves._fields
    )
    tree = Tree(
        following=np.zeros(2 * max_leaves, np.int64),
        column=np.zeros(2 * max_leaves, np.int64),
        threshold=np.zeros(2 * max_leaves),
        missing_left=np.zeros(2 * max_leaves, np.uint8),
        goes_left=np.zeros(max_leaves * BINS, np.uint8),
    )
    search = Search(
        board=make_board(),
        leaves=allocate(2, np.int64),
        packing=allocate(len(Packing._fields), np.float64),
        n_histograms=n_histograms,
        histograms=allocate((n_histograms + 1) * n_cells, np.int64),
        sparse_counts=allocate(n_cells, np.int64),
        gains=np.zeros(2 * table.n_columns),
        merits=np.zeros(2 * table.n_columns),
        also_left=np.zeros(2 * table.n_columns, np.int64),
    )
    return Grower(sample, leaves, tree, search, _make_scratch(table, max_leaves, stride))


def make_helper(table: BinnedTable, grower: Grower) -> Grower:
    """For a thread that shares the search. It needs no leaf numbers, whose type may vary."""
    sample = grower.sample._replace(leaf_of=np.zeros(0, np.uint8))
    return grower._replace(sample=sample, scratch=_make_scratch(table, 0, 0))


def _make_scratch(table: BinnedTable, max_leaves: int, most_sorted: int) -> Scratch:
    return Scratch(
        listed=allocate(table.stride, np.int32),
        listed_cells=allocate(table.stride, np.int64),
        listing=allocate(2, np.int64),
        counts=allocate(GROUP * COUNTS_STRIDE, np.int64),
        ordered=allocate(BINS, np.int64),
        places=allocate(BINS, np.int64),
        ranges=allocate(BINS, np.uint8),
        columns=np.zeros(table.n_columns, np.int64),
        keys=allocate(max(most_sorted, BINS), np.int64),
        spare_keys=allocate(max(most_sorted, BINS), np.int64),
        sums=allocate(2 * COPIES * max_leaves, np.float64),
        steps=allocate(max_leaves, np.float32),
    )


def make_lists(table: BinnedTable, n_leaves: int, outputs_per_tree: int) -> TreeLists:
    """Room for trees with that many leaves in all."""
    most_categories = table.missing[table.is_category > 0].max(initial=0)
    return TreeLists(
        sizes=np.zeros(4, np.int64),
        column=np.empty(2 * n_leaves, np.int32),
        threshold=np.empty(n_leaves),
        missing_left=np.empty(n_leaves, np.uint8),
        categories=np.empty(n_leaves * most_categories + 1, np.int32),
        rows=np.empty(n_leaves, np.int32),
        weights=np.empty(n_leaves),
        values=np.empty(n_leaves * outputs_per_tree, np.float32),
    )
