"""Replacing a matrix's values by their bins."""

import numpy as np

from hornbeam.core.limits import MAX_ROWS
from hornbeam.core.schema import Floats, Indices
from hornbeam.core.threads import in_threads
from hornbeam.kernels.boosting.binning import bin_numbers, count_commonest, fill_rows, read_columns
from hornbeam.kernels.boosting.state import BINS, ENTRIES_AT_ONCE, GROUP, BinnedTable
from hornbeam.kernels.growing.categories import MANY_CATEGORIES
from hornbeam.kernels.runtime.lanes import LANES, WIDE
from hornbeam.kernels.runtime.pointers import allocate, locate
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.ranking import category_counts

_CELLS_PER_THREAD = 100_000  # less work is not worth starting a thread for
# Listing a row's entries has a cost of its own, which several columns must share.
_MOST_SPARSE_SHARE, _FEWEST_SPARSE_COLUMNS = 0.35, 7
# On a small table, scoring the bins would take longer than counting the rows.
_BINS_BY_ROWS = ((8_000, 63), (64_000, 127), (MAX_ROWS, BINS - 1))
_BLOCK_CELLS = 250_000
_FEWEST_ROWS = 3  # of a category with a bin of its own, in a column that has many


def bin_table(
    data: TrainingData,
    origins: Indices,
    directions: Indices,
    threads: int,
    sharers: int,
) -> BinnedTable:
    """The rows at `origins`. A column that never varies is left out.

    `sharers` is how many threads will search for one split together.
    """
    n_rows, n_columns = len(origins), len(data.features)
    stride = -(-n_rows // WIDE) * WIDE
    counts = category_counts(data.features)
    most_bins = next(bins for most_rows, bins in _BINS_BY_ROWS if n_rows <= most_rows)
    codes = np.zeros((n_columns, stride), np.uint8)
    edges = np.full((n_columns, BINS), np.inf)
    n_bins, is_mixed = np.zeros(n_columns, np.int64), np.zeros((n_columns, BINS), np.uint8)
    threads = min(threads, 1 + n_rows * n_columns // _CELLS_PER_THREAD)
    width = max(1, min(_BLOCK_CELLS // n_rows, -(-n_columns // threads)))

    def bin_block(first: int) -> None:
        own = slice(first, first + width)
        values = np.empty((len(counts[own]), n_rows))
        read_columns(locate(data.matrix), origins, np.arange(n_columns)[own], values)
        bin_numbers(
            values, np.sort(values), most_bins, edges[own], codes[own], n_bins[own], is_mixed[own]
        )
        for column in first + np.flatnonzero(counts[own]):
            categories, codes[column, :n_rows] = _bin_categories(
                values[column - first], counts[column]
            )
            edges[column, : len(categories)] = categories
            n_bins[column], is_mixed[column] = len(categories) + 1, False

    list(in_threads(bin_block, range(0, n_columns, width), threads))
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
        entry_starts=np.zeros(n_rows + 1, np.int64),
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
