"""Allocating the growing kernels' working memory."""

import numpy as np

from hornbeam.kernels.growing.categories import Groups
from hornbeam.kernels.growing.cuts import MOST_BUCKETS
from hornbeam.kernels.growing.grow import PENDING_WIDTH, SLOTS, Grower, Output, Sample
from hornbeam.kernels.growing.split import Search
from hornbeam.kernels.growing.state import GrowthRules, Items, Ranked, Scratch
from hornbeam.kernels.runtime.lanes import LANES
from hornbeam.kernels.runtime.pointers import Pointer, allocate

_OUTPUT_NODES = 1 << 15
_BLOCK_BYTES = 8_000_000


def make_sample(ranked: Ranked) -> Sample:
    n_rows = ranked.n_rows
    return Sample(allocate(n_rows, np.int32), allocate(n_rows, np.float64), np.zeros(1))


def make_grower(ranked: Ranked, rules: GrowthRules) -> Grower:
    n_rows, n_tallies = ranked.n_rows, len(ranked.class_ends) + 1
    n_categories = int(ranked.category_counts.max()) + 1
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
        columns=np.arange(ranked.n_columns + 1, dtype=np.int64),
        constant_until=np.zeros(ranked.n_columns, np.int64),
        present=allocate(n_categories, np.int32),
        goes_right=allocate(n_categories, np.uint8),
    )
    if rules.min_rows_leaf > 1:  # otherwise rows are never counted
        search.rows.rows[:] = 1
    return Grower(
        search=search,
        output=_make_output(_OUTPUT_NODES + max(n_tallies, n_categories)),
        block=_make_block(ranked, rules),
        progress=np.zeros(SLOTS, np.int64),
        pending=np.empty((n_rows + 1) * PENDING_WIDTH, np.int64),
        classes=allocate(n_tallies, np.int64),
        totals=allocate(n_tallies, np.int64),
        right_rows=allocate(n_rows, np.int32),
        right_weights=allocate(n_rows, np.float64),
    )


def _seldom_used(size: int) -> Pointer:
    """Not zeroed, so the part that is never reached takes no memory."""
    return np.empty(size + 2 * LANES, np.int64)


def _make_block(ranked: Ranked, rules: GrowthRules) -> Ranked:
    """Room for no rows, if the table fits the cache or few of its columns are read."""
    widths = 1 << ranked.shifts
    n_rows = _BLOCK_BYTES // int(widths.sum())
    if ranked.n_rows < 2 * n_rows or ranked.n_columns > 10 * rules.columns_per_split:
        return ranked._replace(n_rows=0)
    ends = np.cumsum(widths * n_rows + 64)
    return ranked._replace(
        n_rows=n_rows,
        # The last eight rows of a node may run on into rows that still have the table's numbers.
        codes=np.empty(ends[-1] + 4 * ranked.n_rows, np.uint8),
        starts=np.r_[0, ends[:-1]],
        labels=np.empty(n_rows, np.int16),
        class_ends=np.empty_like(ranked.class_ends),
        origins=np.empty(n_rows, np.int32),
    )


def _make_items(size: int, n_tallies: int) -> Items:
    return Items(
        size=0,
        codes=allocate(size, np.int32),
        weights=allocate(size, np.int64),
        rows=_seldom_used(size),
        ends=allocate(n_tallies, np.int64),
    )


def _make_scratch(n_rows: int, n_tallies: int) -> Scratch:
    most_cuts = min(MOST_BUCKETS, 2 * (n_rows + 64) // LANES * LANES)
    stride = most_cuts + 3 * LANES

    def table() -> Pointer:
        # The element before each tally's first stays zero: nothing is left of the first bucket.
        return allocate(n_tallies * stride, np.int64)[LANES:]

    return Scratch(
        stride=stride,
        lefts=table(),
        finer=table(),
        missing=allocate(n_tallies, np.int64),
        running=allocate(n_tallies, np.int64),
        cuts=allocate(most_cuts, np.int32),
        gains=allocate(most_cuts, np.float64),
        live=allocate(most_cuts, np.int32),
        keys=_seldom_used(n_rows),
        spare_keys=_seldom_used(n_rows),
    )


def _make_output(size: int) -> Output:
    dtypes = ("i4", "i2", "i4", "i4", "u1", "i4", "i4", "i2", "i2", "f8")
    return Output(_OUTPUT_NODES, *(np.empty(size, dtype) for dtype in dtypes))
