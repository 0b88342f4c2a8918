"""Sending rows to the leaves of a growing tree.

Each row carries its leaf's number. A split renumbers the rows of its smaller side, 64 rows at a
step, which is quicker than moving rows about and takes the held-out rows along at no cost.
"""

import numpy as np

from hornbeam.kernels.boosting.state import BINS, Rows, Sample
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    WIDE,
    Lanes,
    as_bits,
    count_bits,
    load,
    load_wide,
    lowest_bit,
    short_ints,
    store,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, as_pointers

# For each byte, the positions of its set bits.
_IS_CLEAR = ~np.arange(256)[:, None] >> np.arange(LANES) & 1
_POSITIONS = np.argsort(_IS_CLEAR, stable=True).astype(np.uint8).ravel()


@inline
def in_bins(codes: Pointer, at: int, first: int, span: int) -> Lanes:
    """Flags 64 rows. The `span` bins from `first` on may wrap around from the last to bin 0."""
    # Bytes compare as signed numbers.
    return load_wide(codes, at) - (first + BINS // 2) < span - BINS // 2


@inline
def move_rows(
    rows: Rows,
    sample: Sample,
    codes: Pointer,
    stride: int,
    ranges: Pointer,
    n_ranges: int,
    leaf: int,
    new_leaf: int,
) -> int:
    """Move a leaf's rows in those bins. Mark the sampled ones, and count those that are learned."""
    n_learned, first, span = 0, ranges[0], ranges[1]
    for word in range(stride // WIDE):
        at, leaves = word * WIDE, load_wide(sample.leaf_of, word * WIDE)
        targets = where(in_bins(codes, at, first, span), new_leaf, leaves)
        for other in range(1, n_ranges):
            inside = in_bins(codes, at, ranges[2 * other], ranges[2 * other + 1])
            targets = where(inside, new_leaf, targets)
        leaves = where(leaves == leaf, targets, leaves)
        store(sample.leaf_of, at, leaves)
        moved = as_bits(leaves == new_leaf)
        sample.marked[word] = moved & sample.bits[word]
        n_learned += count_bits(moved & rows.learned[word])
    return n_learned


@inline
def find_ranges(flags: Pointer, n_bins: int, wanted: bool, ranges: Pointer) -> int:
    """List the runs of bins whose flag is as wanted, and count them."""
    n_ranges, was_inside = 0, False
    for code in range(n_bins):
        is_inside = flags[code] == wanted
        if is_inside and not was_inside:
            ranges[2 * n_ranges], ranges[2 * n_ranges + 1] = code, 0
            n_ranges += 1
        if is_inside:
            ranges[2 * n_ranges - 1] += 1
        was_inside = is_inside
    return n_ranges


@inline
def has_bit(bits: Pointer, row: int) -> int:
    bit: int = (bits[row >> 6] >> (row & 63)) & 1
    return bit


@inline
def list_rows(bits: Pointer, stride: int, expected: int, listed: Pointer) -> int:
    """List the marked rows, and count them. Both ways write some spare rows, to avoid branches."""
    size, positions = 0, as_pointers(_POSITIONS)
    if expected * 12 > stride:
        for word in range(stride // WIDE):
            own = bits[word]
            for shift in range(0, WIDE, LANES):
                byte = (own >> shift) & 255
                store(listed, size, short_ints(load(positions, byte * LANES)) + word * WIDE + shift)
                size += count_bits(byte)
        return size
    for word in range(stride // WIDE):
        own, at = bits[word], size
        size += count_bits(own)
        while True:
            for place in range(4):
                listed[at + place] = word * WIDE + lowest_bit(own)
                own &= own - 1
            at += 4
            if not own:
                break
    return size
