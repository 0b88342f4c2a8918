"""Dividing columns into bins."""

import math

from hornbeam.kernels.boosting.state import BINS, ENTRIES_AT_ONCE, GROUP, BinnedTable
from hornbeam.kernels.growing.thresholds import threshold_between
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.keys import MISSING_KEY, count_below
from hornbeam.kernels.runtime.lanes import bitcast, where
from hornbeam.kernels.runtime.pointers import (
    Located,
    Pointer,
    ahead,
    as_pointers,
    float_at,
    on_stack,
)

_ROWS_AT_ONCE = 256  # few enough to stay in cache across the columns


@kernel
def read_columns(matrix: Located, origins: Pointer, columns: Pointer, values: Pointer) -> None:
    """Fill `values`, which is those columns by those rows."""
    address, row_step, column_step = matrix[:3]
    n_rows, rows, copies = len(origins), as_pointers(origins), as_pointers(values)
    for start in range(0, n_rows, _ROWS_AT_ONCE):
        for place in range(len(columns)):
            cells = address + columns[place] * column_step
            for row in range(start, min(start + _ROWS_AT_ONCE, n_rows)):
                copies[place * n_rows + row] = float_at(matrix, cells + rows[row] * row_step)


@kernel
def find_bins(
    ascending: Pointer,
    columns: Pointer,
    most_bins: int,
    edges: Pointer,
    firsts: Pointer,
    n_bins: Pointer,
) -> None:
    """Fill in those columns of the last three, from their values. `edges` arrives as infinities."""
    n_rows = ascending.shape[1]
    for place in range(len(columns)):
        column = columns[place]
        n_bins[column] = 1 + _find_edges(
            ahead(as_pointers(ascending), place * n_rows),
            n_rows,
            most_bins,
            ahead(as_pointers(edges), column * BINS),
            ahead(as_pointers(firsts), column * BINS),
        )


@inline
def _find_edges(
    ascending: Pointer, size: int, most_bins: int, edges: Pointer, firsts: Pointer
) -> int:
    """Give each value a bin if they are few, and else each bin about as many rows."""
    while size and math.isnan(ascending[size - 1]):
        size -= 1
    n_values = 1
    for at in range(1, size):
        n_values += ascending[at] != ascending[at - 1]
    is_coarse = n_values > min(2 * most_bins, BINS - 1)
    most_bins = most_bins if is_coarse else n_values
    # A value that fills bins by itself takes only one, and leaves the others to the rest.
    usual, spread_rows, spread_bins, start = max(2, size // most_bins), size, most_bins, 0
    while is_coarse and start + usual < size:
        end = start + 1
        if ascending[start] == ascending[start + usual]:
            while end < size and ascending[end] == ascending[start]:
                end += 1
            spread_rows, spread_bins = spread_rows - (end - start), spread_bins - 1
        start = end
    per_bin = spread_rows / max(1, spread_bins) if is_coarse else 1.0
    n_edges, due, firsts[0] = 0, per_bin, ascending[0]
    for at in range(1, size):
        if ascending[at] == ascending[at - 1]:
            continue
        is_due = at >= due or ascending[at] == ascending[min(at + usual, size - 1)]
        if is_due and n_edges < most_bins - 1:
            edges[n_edges] = threshold_between(ascending[at - 1], ascending[at])
            n_edges += 1
            firsts[n_edges] = ascending[at]
            due = (due if 0 <= at - due < 1 else at) + per_bin
    return n_edges + 1


@kernel
def bin_rows(
    matrix: Located,
    origins: Pointer,
    columns: Pointer,
    edges: Pointer,
    firsts: Pointer,
    n_bins: Pointer,
    codes: Pointer,
    is_mixed: Pointer,
) -> None:
    """Fill in those columns of the last two. A mixed bin holds more than its first value.

    `edges` and `firsts` have keys, for just those columns.
    """
    address, row_step, column_step = matrix[:3]
    keys, below = on_stack(_ROWS_AT_ONCE), on_stack(_ROWS_AT_ONCE)
    for start in range(0, len(origins), _ROWS_AT_ONCE):
        rows, size = ahead(as_pointers(origins), start), min(_ROWS_AT_ONCE, len(origins) - start)
        for place, column in enumerate(columns):
            cells, missing = address + column * column_step, n_bins[column] - 1
            own_firsts = ahead(as_pointers(firsts), place * BINS)
            own_mixed = ahead(as_pointers(is_mixed), column * BINS)
            own_codes = ahead(as_pointers(codes), column * codes.shape[1] + start)
            for row in range(size):
                keys[row] = bitcast(float_at(matrix, cells + rows[row] * row_step))
            n_edges = 1
            while n_edges < missing:
                n_edges *= 2
            count_below(ahead(as_pointers(edges), place * BINS), n_edges, keys, size, below)
            for row in range(size):
                code = own_codes[row] = where(keys[row] != MISSING_KEY, below[row], missing)
                if own_mixed[code] < (keys[row] != own_firsts[code]):
                    own_mixed[code] = True
    for column in columns:
        is_mixed[column, n_bins[column] - 1] = False


@kernel
def fill_rows(table: BinnedTable, words: Pointer) -> None:
    """Fill in the words, given as bytes, and the entries, from the codes."""
    own, packed = as_pointers(table), as_pointers(words)
    for group in range(own.n_groups):
        first, target = own.group_starts[group], ahead(packed, group * own.stride * GROUP)
        for start in range(0, own.n_rows, _ROWS_AT_ONCE):
            for column in range(first, own.group_starts[group + 1]):
                for row in range(start, min(start + _ROWS_AT_ONCE, own.n_rows)):
                    target[row * GROUP + column - first] = own.codes[column * own.stride + row]
    first_sparse, size = own.group_starts[own.n_groups], 0
    for row in range(own.n_rows if first_sparse < own.n_columns else 0):
        for column in range(first_sparse, own.n_columns):
            code = own.codes[column * own.stride + row]
            own.entries[size] = own.starts[column] + code
            size += code != own.commonest[column]
        while size % ENTRIES_AT_ONCE:
            own.entries[size] = own.starts[own.n_columns] + size % ENTRIES_AT_ONCE
            size += 1
        own.entry_starts[row + 1] = size


@kernel
def count_commonest(codes: Pointer, n_rows: int, commonest: Pointer, sizes: Pointer) -> None:
    """For each column: its commonest bin, and how many rows that holds."""
    counts = on_stack(BINS)
    for column in range(len(codes)):
        for code in range(BINS):
            counts[code] = 0
        for row in range(n_rows):
            counts[codes[column, row]] += 1
        for code in range(BINS):
            if counts[code] > sizes[column]:
                commonest[column], sizes[column] = code, counts[code]
