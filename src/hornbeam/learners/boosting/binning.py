"""Replacing a matrix's values by their bins."""

from functools import partial

import numpy as np

from hornbeam.core.limits import MAX_ROWS
from hornbeam.core.schema import Floats, Indices, Matrix
from hornbeam.core.threads import in_threads
from hornbeam.kernels.boosting.binning import (
    bin_rows,
    count_commonest,
    fill_rows,
    find_bins,
    read_columns,
)
from hornbeam.kernels.boosting.state import BINS, ENTRIES_AT_ONCE, GROUP, BinnedTable
from hornbeam.kernels.growing.categories import MANY_CATEGORIES
from hornbeam.kernels.runtime.keys import keys_of
from hornbeam.kernels.runtime.lanes import LANES, WIDE
from hornbeam.kernels.runtime.pointers import allocate, locate

_CELLS_PER_THREAD = 100_000  # less work is not worth starting a thread for
# Listing a row's entries has a cost of its own, which several columns must share.
_MOST_SPARSE_SHARE, _FEWEST_SPARSE_COLUMNS = 0.35, 7
# On a small table, scoring the bins would take longer than counting the rows.
_BINS_BY_ROWS = ((64_000, 127), (MAX_ROWS, BINS - 1))
_BLOCK_CELLS = 250_000
_ROWS_FOR_EDGES = 120_000
_COLUMNS_AT_ONCE = 16  # few enough for their edges to stay in cache
_FEWEST_ROWS = 3  # of a category with a bin of its own, in a column that has many


def bin_table(
    matrix: Matrix,
    counts: Indices,
    origins: Indices,
    directions: Indices,
    threads: int,
    sharers: int,
) -> BinnedTable:
    """The rows at `origins`. A column that never varies is left out.

    `counts` has each column's number of categories. `sharers` is how many threads will search
    for one split together.
    """
    n_rows, n_columns = len(origins), len(counts)
    stride = -(-n_rows // WIDE) * WIDE
    threads = min(threads, 1 + n_rows * n_columns // _CELLS_PER_THREAD)
    codes, edges, n_bins, is_mixed = _bin_columns(matrix, origins, counts, stride, threads)
    commonest, sizes = np.zeros((2, n_columns), np.int64)
    count_commonest(codes, n_rows, commonest, sizes)
    dense, sparse = _dense_and_sparse(1 - sizes / n_rows)
    kept, n_groups = np.r_[dense, sparse], -(-len(dense) // GROUP)
    if 1 < n_groups < 2 * sharers:
        n_groups = min(-(-n_groups // sharers) * sharers, len(dense) // 4 + 1)
    # Groups of about one width, and an even one, are counted quickest.
    pairs = -(-np.arange(n_groups + 1) * len(dense) // max(1, 2 * n_groups))
    padded = -(-n_bins[kept] // LANES) * LANES
    in_use = np.arange(BINS) < padded[:, None]
    n_entries = (n_rows - sizes[sparse]).sum() + (ENTRIES_AT_ONCE - 1) * n_rows * bool(len(sparse))
    table = BinnedTable(
        n_rows=n_rows,
        stride=stride,
        n_columns=len(kept),
        codes=(codes if len(dense) == n_columns else codes[kept]).ravel(),
        n_groups=n_groups,
        group_starts=np.r_[np.minimum(2 * pairs, len(dense)), len(kept)],
        words=allocate(n_groups * stride, np.int64),
        entry_starts=np.zeros(n_rows * bool(len(sparse)) + 1, np.int64),
        entries=allocate(n_entries, np.int32),
        origins=origins,
        sources=kept,
        starts=np.r_[0, np.cumsum(padded)],
        missing=n_bins[kept] - 1,
        commonest=commonest[kept],
        is_category=(counts[kept] > 0).astype(np.uint8),
        is_coarse=is_mixed.max(axis=1)[kept],
        directions=directions[kept],
        edges=edges[kept][in_use],
        is_mixed=is_mixed[kept][in_use],
    )
    fill_rows(table, table.words.view(np.uint8))
    return table


def _bin_columns(
    matrix: Matrix, origins: Indices, counts: Indices, stride: int, threads: int
) -> tuple[Indices, Floats, Indices, Indices]:
    """For each column: the rows' codes, the edges, the number of bins, and which bins are mixed."""
    n_rows, n_columns, located = len(origins), len(counts), locate(matrix)
    codes = np.zeros((n_columns, stride), np.uint8)
    edges, firsts = np.full((2, n_columns, BINS), np.inf)
    n_bins, is_mixed = np.zeros(n_columns, np.int64), np.zeros((n_columns, BINS), np.uint8)
    most_bins = next(bins for most_rows, bins in _BINS_BY_ROWS if n_rows <= most_rows)

    def bin_numbers(sample: Indices, columns: Indices) -> None:
        width = max(1, _BLOCK_CELLS // len(sample))
        for first in range(0, len(columns), width):
            some = columns[first : first + width]
            values = np.empty((len(some), len(sample)))
            read_columns(located, sample, some, values)
            values.sort()
            find_bins(values, some, most_bins, edges, firsts, n_bins)
        keys = keys_of(edges[columns]), keys_of(firsts[columns])
        bin_rows(located, origins, columns, *keys, n_bins, codes, is_mixed)

    def bin_categories(column: int) -> None:
        values = matrix[:, column][origins]
        categories, codes[column, :n_rows] = _bin_categories(values, counts[column])
        edges[column, : len(categories)], n_bins[column] = categories, len(categories) + 1

    def in_parts(columns: Indices) -> list[Indices]:
        n_parts = min(len(columns), max(threads, len(columns) // _COLUMNS_AT_ONCE))
        return np.array_split(columns, n_parts) if n_parts else []

    sample = _rows_for_edges(origins)
    list(in_threads(partial(bin_numbers, sample), in_parts(np.flatnonzero(counts == 0)), threads))
    if len(sample) < n_rows:
        # A column of few values gets a bin for each, even for one that the sample missed.
        missed = np.flatnonzero(is_mixed.any(axis=1) & (n_bins <= most_bins // 2))
        is_mixed[missed], edges[missed] = False, np.inf
        list(in_threads(partial(bin_numbers, origins), in_parts(missed), threads))
    list(in_threads(bin_categories, np.flatnonzero(counts).tolist(), threads))
    return codes, edges, n_bins, is_mixed


def _rows_for_edges(origins: Indices) -> Indices:
    """All, or on a tall table one from each run of rows, which places the edges as well."""
    if (step := -(-len(origins) // _ROWS_FOR_EDGES)) == 1:
        return origins
    starts = np.arange(0, len(origins) - step + 1, step)
    rows: Indices = origins[starts + np.random.default_rng(0).integers(step, size=len(starts))]
    return rows


def _dense_and_sparse(shares: Floats) -> tuple[Indices, Indices]:
    """The columns to keep, from the share of each one's rows outside its commonest bin."""
    varies = shares > 0 if shares.any() else np.arange(len(shares)) == 0
    is_sparse = varies & (shares < _MOST_SPARSE_SHARE)
    if (1 - shares[is_sparse] / _MOST_SPARSE_SHARE / 2).sum() < _FEWEST_SPARSE_COLUMNS:
        is_sparse[:] = False
    return np.flatnonzero(varies & ~is_sparse), np.flatnonzero(is_sparse)


def category_codes(values: Floats, n_categories: int) -> Indices:
    """A missing value gets the code after the last."""
    codes: Indices = np.fmin(values, n_categories).astype(np.intp)
    return codes


def _bin_categories(values: Floats, n_categories: int) -> tuple[Indices, Indices]:
    """The commonest categories, ascending, and each row's bin. The others count as missing."""
    codes = category_codes(values, n_categories)
    sizes = np.bincount(codes, minlength=n_categories)[:n_categories]
    commonest = np.argsort(-sizes, stable=True)[: BINS - 1]
    fewest = _FEWEST_ROWS if n_categories > MANY_CATEGORIES else 1
    chosen = np.sort(commonest[sizes[commonest] >= fewest])
    if n_categories >= BINS and 2 * sizes[chosen].sum() < sizes.sum():
        chosen = chosen[:0]  # they would say little that the column's effects do not
    bins = np.full(n_categories + 1, len(chosen), np.uint8)
    bins[chosen] = np.arange(len(chosen))
    return chosen, bins[codes]
