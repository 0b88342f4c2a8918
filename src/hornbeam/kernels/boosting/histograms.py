"""Summing rows' cells by bin."""

from hornbeam.kernels.boosting.state import BINS, GROUP, BinnedTable, Sample, Scratch
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import LANES, load, store
from hornbeam.kernels.runtime.pointers import Pointer, ahead

# An odd number of cache lines keeps the columns' first bins from competing for the same sets.
COUNTS_STRIDE = BINS + 8


@inline
def histogram_of(table: BinnedTable, scratch: Scratch, place: int) -> Pointer:
    return ahead(scratch.histograms, place * (table.starts[table.n_columns] + LANES))


@inline
def count_rows(
    table: BinnedTable, sample: Sample, scratch: Scratch, size: int, histogram: Pointer
) -> int:
    """Fill the histogram from the listed rows, and give the sum of their cells."""
    total = 0
    for at in range(size):
        cell = sample.listed_cells[at] = sample.cells[sample.listed[at]]
        total += cell
    for group in range(table.n_groups):
        first, end = table.group_starts[group], table.group_starts[group + 1]
        words = ahead(table.words, group * table.stride)
        # With the width a constant, the compiler unrolls the loop over columns.
        if end - first > 6:
            _count_group(words, sample, size, scratch.counts, GROUP)
        elif end - first > 4:
            _count_group(words, sample, size, scratch.counts, 6)
        else:
            _count_group(words, sample, size, scratch.counts, 4)
        for column in range(first, end):
            counts = ahead(scratch.counts, (column - first) * COUNTS_STRIDE)
            sums, running = ahead(histogram, table.starts[column]), 0
            for at in range(0, table.starts[column + 1] - table.starts[column], 4):
                for code in range(4):
                    running += counts[at + code]
                    sums[at + code], counts[at + code] = running, 0
        for unused in range(end - first, GROUP):
            scratch.counts[unused * COUNTS_STRIDE] = 0
    return total


@inline
def _count_group(words: Pointer, sample: Sample, size: int, counts: Pointer, width: int) -> None:
    for at in range(size):
        word, cell = words[sample.listed[at]], sample.listed_cells[at]
        for column in range(width):
            counts[column * COUNTS_STRIDE + ((word >> 8 * column) & 255)] += cell


@inline
def subtract(table: BinnedTable, histogram: Pointer, part: Pointer) -> None:
    for at in range(0, table.starts[table.n_columns], LANES):
        store(histogram, at, load(histogram, at) - load(part, at))
