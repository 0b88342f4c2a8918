"""Copying a subtree's rows together.

Deep in a large table, each code that a node reads is alone on its cache line. A copy of just the
subtree's rows is dense, and serves as the table for all of that subtree.
"""

from hornbeam.kernels.growing.state import RankedColumns, SortedRows
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.pointers import Pointer, ahead, int32_at, prefetch, put_int32

_LEAD = 96  # rows between asking for a code and reading it


@inline
def copy_codes(
    source: RankedColumns, column: int, rows: Pointer, size: int, target: RankedColumns
) -> None:
    """Those rows' codes in one column, in that order."""
    codes, shift = ahead(source.codes, source.starts[column]), source.shifts[column]
    copies = ahead(target.codes, target.starts[column])
    for row in range(size):
        prefetch(ahead(codes, rows[min(row + _LEAD, size - 1)] << shift))
        put_int32(ahead(copies, row << shift), int32_at(ahead(codes, rows[row] << shift)))


@inline
def copy_block(table: SortedRows, rows: Pointer, size: int, block: SortedRows) -> None:
    """Fill `block`, and renumber the rows to be its rows."""
    for column in range(table.ranked.n_columns):
        copy_codes(table.ranked, column, rows, size, block.ranked)
    for row in range(size):
        label = block.labels[row] = table.labels[rows[row]]
        block.class_ends[label], block.ranked.origins[row] = (
            row + 1,
            table.ranked.origins[rows[row]],
        )
        rows[row] = row
