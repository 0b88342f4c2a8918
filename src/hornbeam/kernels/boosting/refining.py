"""Moving a threshold to the best place among the exact values in the bins beside it."""

import math

from hornbeam.kernels.boosting.cells import gradient_of
from hornbeam.kernels.boosting.routing import has_bit, in_bins, list_rows
from hornbeam.kernels.boosting.splitting import Parent, best_merit, first_cut_with, score_of
from hornbeam.kernels.boosting.state import BINS, BinnedTable, Grower, Packing
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.growing.thresholds import threshold_between
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.keys import key_of
from hornbeam.kernels.runtime.lanes import WIDE, as_bits, bitcast, load_wide, store
from hornbeam.kernels.runtime.pointers import Located, Pointer, ahead, float_at


@inline
def value_at(table: BinnedTable, matrix: Located, column: int, row: int) -> float:
    address = matrix[0] + table.origins[row] * matrix[1] + table.sources[column] * matrix[2]
    value: float = float_at(matrix, address)
    return value


@inline
def list_bins(
    table: BinnedTable, grower: Grower, leaf: int, column: int, first: int, end: int
) -> int:
    """List the leaf's rows in those bins, sampled or not, and count them."""
    sample, scratch = grower.sample, grower.scratch
    codes = ahead(table.codes, column * table.stride)
    for at in range(0, table.stride, WIDE):
        inside = (load_wide(sample.leaf_of, at) == leaf) & in_bins(codes, at, first, end - first)
        sample.marked[at // WIDE] = as_bits(inside)
    size = list_rows(sample.marked, table.stride, 0, scratch.listed)
    while size and scratch.listed[size - 1] >= table.n_rows:
        size -= 1
    return size


@inline
def best_threshold(
    table: BinnedTable,
    matrix: Located,
    packing: Packing,
    grower: Grower,
    parent: Parent,
    column: int,
    n_listed: int,
    also_left: int,
    floor: float,
) -> tuple[float, int]:
    """The best threshold among the listed rows, and its left side. NaN if none beats `floor`."""
    sample, scratch = grower.sample, grower.scratch
    values, size, least, most = scratch.listed_cells, 0, 0, 0
    for at in range(n_listed):
        row = scratch.listed[at]
        scratch.keys[size] = at
        size += has_bit(sample.bits, row)
        least, most = min(least, sample.cells[row]), max(most, sample.cells[row])
    threshold, left = math.nan, 0
    if floor == parent.floor and (least == 0 or gradient_of(packing, most) == 0):
        return threshold, left  # a leaf with no other split, whose rows all pull one way
    for at in range(n_listed):
        values[at] = bitcast(value_at(table, matrix, column, scratch.listed[at]))
    order = _sort_by_value(values, n_listed, scratch.keys, scratch.spare_keys, size)
    running, at = also_left, 0
    while at < size - 1:
        n_cuts = 0
        while at < size - 1 and n_cuts < BINS:
            running += sample.cells[scratch.listed[order[at]]]
            scratch.ordered[n_cuts], scratch.places[n_cuts] = running, at
            n_cuts += bitcast(values[order[at]]) != bitcast(values[order[at + 1]])
            at += 1
        store(scratch.ordered, n_cuts, 0)
        direction = table.directions[column]
        merit = best_merit(packing, parent, scratch.ordered, n_cuts, 0, direction)
        if score_of(parent, merit) > floor:
            cut = first_cut_with(packing, parent, scratch.ordered, 0, direction, merit)
            low, high = order[scratch.places[cut]], order[scratch.places[cut] + 1]
            threshold = threshold_between(bitcast(values[low]), bitcast(values[high]))
            floor, left = score_of(parent, merit), scratch.ordered[cut]
    return threshold, left


@inline
def _sort_by_value(
    values: Pointer, n_values: int, places: Pointer, spare: Pointer, size: int
) -> Pointer:
    """Sort those places in `values`: by the leading bits in which they differ, then by the rest."""
    low, high = 2**62, -(2**62)
    for at in range(size):
        half = key_of(bitcast(values[places[at]])) >> 1
        low, high = min(low, half), max(high, half)
    width = shift = 0
    while n_values >> width:
        width += 1
    while size and (high - low) >> shift >> (62 - width):
        shift += 1
    for at in range(size):
        places[at] |= ((key_of(bitcast(values[places[at]])) >> 1) - low) >> shift << width
    order = sort_distinct(places, spare, size)
    for at in range(size):
        place, to = order[at] & ((1 << width) - 1), at
        while to and bitcast(values[order[to - 1]]) > bitcast(values[place]):
            order[to] = order[to - 1]
            to -= 1
        order[to] = place
    return order
