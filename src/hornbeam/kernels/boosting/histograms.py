"""Summing rows' cells by bin."""

from hornbeam.kernels.boosting.routing import list_rows
from hornbeam.kernels.boosting.state import (
    BINS,
    ENTRIES_AT_ONCE,
    GROUP,
    BinnedTable,
    Grower,
    Sample,
    Scratch,
    Search,
)
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import LANES, broadcast, load, store, total
from hornbeam.kernels.runtime.pointers import Pointer, ahead, prefetch

# An odd number of cache lines keeps the columns' first bins from competing for the same sets.
COUNTS_STRIDE = BINS + 8
_AHEAD = 24  # rows


@inline
def histogram_of(table: BinnedTable, search: Search, leaf: int) -> Pointer:
    place = min(leaf, search.n_histograms)
    return ahead(search.histograms, place * (table.starts[table.n_columns] + LANES))


@inline
def list_cells(table: BinnedTable, sample: Sample, scratch: Scratch, expected: int) -> int:
    """List the marked rows with their cells, and count them. All rows' cells need no list."""
    size = list_rows(sample.marked, table.stride, expected, scratch.listed)
    for at in range(size if size < table.n_rows else 0):
        prefetch(ahead(sample.cells, scratch.listed[at + 2 * _AHEAD]))
        scratch.listed_cells[at] = sample.cells[scratch.listed[at]]
    return size


@inline
def count_group(table: BinnedTable, grower: Grower, group: int, leaf: int) -> None:
    """Fill in a group's part of the leaf's histogram, from the listed rows."""
    scratch, search, counts = grower.scratch, grower.search, grower.scratch.counts
    first, end = table.group_starts[group], table.group_starts[group + 1]
    is_sparse, size = group == table.n_groups, scratch.listing[1]
    cells = scratch.listed_cells if size < table.n_rows else grower.sample.cells
    if is_sparse:
        _count_entries(table, scratch.listed, cells, size, search.sparse_counts)
    else:
        words = ahead(table.words, group * table.stride)
        _count_words(words, scratch.listed, cells, size, counts, end - first)
        for unused in range(end - first, GROUP):
            counts[unused * COUNTS_STRIDE] = 0
    for column in range(first, end):
        own = ahead(counts, (column - first) * COUNTS_STRIDE)
        if is_sparse:
            own, others = ahead(search.sparse_counts, table.starts[column]), broadcast(0)
            for at in range(0, table.missing[column] + 1, LANES):
                others += load(own, at)
            own[table.commonest[column]] = grower.leaves.total[leaf] - total(others)
        _accumulate(table, column, own, histogram_of(table, search, leaf))


@inline
def _count_words(
    words: Pointer, rows: Pointer, cells: Pointer, size: int, counts: Pointer, width: int
) -> None:
    for at in range(size):
        prefetch(ahead(words, rows[at + _AHEAD]))
        word, cell = words[rows[at]], cells[at]
        _count_pair(counts, word, cell, 0)
        _count_pair(counts, word, cell, 2)
        if width > 4:
            _count_pair(counts, word, cell, 4)
            if width > 6:
                _count_pair(counts, word, cell, 6)


@inline
def _count_pair(counts: Pointer, word: int, cell: int, column: int) -> None:
    counts[column * COUNTS_STRIDE + ((word >> 8 * column) & 255)] += cell
    counts[(column + 1) * COUNTS_STRIDE + ((word >> 8 * (column + 1)) & 255)] += cell


@inline
def _count_entries(
    table: BinnedTable, rows: Pointer, cells: Pointer, size: int, counts: Pointer
) -> None:
    for at in range(size):
        row, cell = rows[at], cells[at]
        entry, end = table.entry_starts[row], table.entry_starts[row + 1]
        while entry < end:
            counts[table.entries[entry]] += cell
            counts[table.entries[entry + 1]] += cell
            counts[table.entries[entry + 2]] += cell
            counts[table.entries[entry + 3]] += cell
            entry += ENTRIES_AT_ONCE


@inline
def _accumulate(table: BinnedTable, column: int, counts: Pointer, histogram: Pointer) -> None:
    """Put a column's running sums, without its missing values, in the histogram. Clear `counts`."""
    counts[table.missing[column]] = running = 0
    sums, end = ahead(histogram, table.starts[column]), table.missing[column]
    for at in range(0, end + 1, LANES):
        running = _add_four(ahead(counts, at), ahead(sums, at), running)
        running = _add_four(ahead(counts, at + 4), ahead(sums, at + 4), running)
        store(counts, at, 0)


@inline
def _add_four(counts: Pointer, sums: Pointer, running: int) -> int:
    sums[0] = running = running + counts[0]
    sums[1] = running = running + counts[1]
    sums[2] = running = running + counts[2]
    last: int = running + counts[3]
    sums[3] = last
    return last


@inline
def subtract(histogram: Pointer, part: Pointer, start: int, end: int) -> None:
    for at in range(start, end, LANES):
        store(histogram, at, load(histogram, at) - load(part, at))
