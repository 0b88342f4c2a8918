"""Copying a subtree's rows together.

Deep in a large table, each code that a node reads is alone on its cache line. A copy of just the
subtree's rows is dense, and serves as the table for all of that subtree.
"""

from hornbeam.kernels.growing.state import Ranked
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.pointers import Pointer, ahead, int32_at, prefetch, put_int32

_LEAD = 96  # rows between asking for a code and reading it


@inline
def copy_block(ranked: Ranked, rows: Pointer, size: int, block: Ranked) -> None:
    """Fill `block`, and renumber the rows to be its rows."""
    for column in range(ranked.n_columns):
        source, shift = ahead(ranked.codes, ranked.starts[column]), ranked.shifts[column]
        codes = ahead(block.codes, block.starts[column])
        for row in range(size):
            prefetch(ahead(source, rows[min(row + _LEAD, size - 1)] << shift))
            put_int32(ahead(codes, row << shift), int32_at(ahead(source, rows[row] << shift)))
    for row in range(size):
        label = block.labels[row] = ranked.labels[rows[row]]
        block.class_ends[label], block.origins[row] = row + 1, ranked.origins[rows[row]]
        rows[row] = row
