"""Allocating the growing kernels' working memory."""

import numpy as np

from hornbeam.kernels.growing.categories import Groups
from hornbeam.kernels.growing.frontier import FRONTIER_WIDTH
from hornbeam.kernels.growing.grow import PENDING_WIDTH, SLOTS, Grower, NodeLists, Sample
from hornbeam.kernels.growing.split import Search
from hornbeam.kernels.growing.state import NEGATIVE_MOMENTS, GrowthRules, Items, Scratch, SortedRows
from hornbeam.kernels.runtime.lanes import LANES
from hornbeam.kernels.runtime.pointers import Pointer, allocate

_OUTPUT_NODES = 1 << 15
_MOST_BUCKETS = 8192
_MOST_BUCKET_CELLS = 1 << 22  # over all classes
_BLOCK_BYTES = 8_000_000
_LEAST_BLOCK_BYTES = 500_000


def make_sample(table: SortedRows) -> Sample:
    n_rows = table.ranked.n_rows
    return Sample(
        allocate(n_rows, np.int32),
        allocate(n_rows, np.float64),
        allocate(n_rows, np.float64),
        np.zeros(1),
    )


def make_grower(table: SortedRows, rules: GrowthRules) -> Grower:
    n_rows, n_tallies = table.ranked.n_rows, len(table.class_ends) + 1
    if len(table.targets):
        n_tallies = NEGATIVE_MOMENTS + 1
    n_categories = int(table.ranked.category_counts.max()) + 1
    search = Search(
        scratch=_make_scratch(n_rows, n_tallies),
        groups=Groups(
            items=_make_items(min(n_rows, n_tallies * n_categories), n_tallies),
            categories=allocate(min(n_rows, n_tallies * n_categories), np.int32),
            present=allocate(n_categories, np.int32),
            untried=allocate(n_tallies, np.int64),
            weight=allocate(n_categories, np.int64),
            rows=allocate(n_categories, np.int64),
            own_weight=allocate(n_categories, np.int64),
            squares=allocate(n_categories, np.float64),
            rank=allocate(n_categories, np.int32),
        ),
        rows=_make_items(n_rows, n_tallies),
        spare_codes=allocate(n_rows, np.int32),
        columns=np.arange(table.ranked.n_columns + 1, dtype=np.int64),
        swaps=np.empty(table.ranked.n_columns + 1, np.int64),
        constant_until=np.zeros(table.ranked.n_columns, np.int64),
        present=allocate(n_categories, np.int32),
        goes_right=allocate(n_categories, np.uint8),
    )
    if rules.min_rows_leaf > 1:  # otherwise rows are never counted
        search.rows.rows[:] = 1
    return Grower(
        search=search,
        output=_make_output(_OUTPUT_NODES + max(n_tallies, n_categories)),
        block=_make_block(table, rules),
        progress=np.zeros(SLOTS, np.int64),
        pending=np.empty((n_rows + 1) * PENDING_WIDTH, np.int64),
        frontier=np.empty(min(rules.max_leaves, n_rows) * FRONTIER_WIDTH, np.int64),
        classes=allocate(n_tallies, np.int64),
        totals=allocate(n_tallies, np.int64),
        right_rows=allocate(n_rows, np.int32),
        right_weights=allocate(n_rows, np.float64),
        right_targets=allocate(n_rows, np.float64),
    )


def _seldom_used(size: int) -> Pointer:
    """Not zeroed, so the part that is never reached takes no memory."""
    return np.empty(size + 2 * LANES, np.int64)


def _make_block(table: SortedRows, rules: GrowthRules) -> SortedRows:
    """Room for no rows, where copying would not pay or growth is not depth first."""
    ranked = table.ranked
    widths = 1 << ranked.shifts
    row_bytes = int(widths.sum())
    # A smaller block is quicker to read, but leaves more levels to be grown from the table.
    n_rows = (
        min(_BLOCK_BYTES, max(_LEAST_BLOCK_BYTES, ranked.n_rows * row_bytes // 16)) // row_bytes
    )
    is_sparse = ranked.n_columns > 10 * rules.columns_per_split
    if ranked.n_rows < 4 * n_rows or is_sparse or rules.max_leaves:
        return table._replace(ranked=ranked._replace(n_rows=0))
    ends = np.cumsum(widths * n_rows + 64)
    return table._replace(
        ranked=ranked._replace(
            n_rows=n_rows,
            # A node's last vector of rows may run on into rows with the table's numbers.
            codes=np.empty(ends[-1] + 4 * ranked.n_rows, np.uint8),
            starts=np.r_[0, ends[:-1]],
            origins=np.empty(n_rows, np.int32),
        ),
        labels=np.empty(n_rows, np.int16),
        class_ends=np.empty_like(table.class_ends),
    )


def _make_items(size: int, n_tallies: int) -> Items:
    return Items(
        size=0,
        codes=allocate(size, np.int32),
        weights=allocate(size, np.int64),
        moments=allocate(size, np.int64),
        rows=_seldom_used(size),
        ends=allocate(n_tallies, np.int64),
    )


def _make_scratch(n_rows: int, n_tallies: int) -> Scratch:
    # `_bucket_shift` wants up to three buckets a row.
    most_cuts = min(_MOST_BUCKETS, 3 * (n_rows + 64), _MOST_BUCKET_CELLS // n_tallies) & -LANES
    # A vector of zeros before the cuts (see `tally_of`), and two after them (see `_find_buckets`).
    stride = most_cuts + 3 * LANES

    return Scratch(
        stride=stride,
        lefts=allocate(n_tallies * stride, np.int64),
        finer=allocate(n_tallies * stride, np.int64),
        missing=allocate(n_tallies, np.int64),
        running=allocate(n_tallies, np.int64),
        cuts=allocate(most_cuts, np.int32),
        gains=allocate(most_cuts, np.float64),
        live=allocate(most_cuts, np.int32),
        buckets=allocate(n_rows, np.int32),
        keys=_seldom_used(n_rows),
        spare_keys=_seldom_used(n_rows),
    )


def _make_output(size: int) -> NodeLists:
    dtypes = ("i4", "i2", "i4", "i4", "u1", "i4", "i4", "i2", "i2", "f8", "f8", "f8", "i4", "i4")
    return NodeLists(_OUTPUT_NODES, *(np.empty(size, dtype) for dtype in dtypes))
