"""The exact best cut of one ordered column in one node.

A few rows or a few codes are compared with every cut. Otherwise the rows are counted into buckets
of adjacent codes, the buckets' edges are scored, and only the buckets whose bound can still match
the best edge are sorted and scanned.
"""

import math

from hornbeam.kernels.growing.gain import best_of, mark_live, tally_of
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.growing.state import (
    MISSING,
    MOMENTS,
    NEGATIVE_MOMENTS,
    ROWS,
    WEIGHTS,
    Cut,
    Items,
    Node,
    Scratch,
)
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    broadcast,
    compress,
    count,
    gather,
    ints,
    lane_numbers,
    last,
    load,
    minimum,
    running_total,
    store,
    total,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer

MOST_BUCKETS = 8192
_FEW_ROWS = 64
_FEW_CODES = 16
_BATCH = 64


@inline
def best_cut(
    node: Node, items: Items, scratch: Scratch, low: int, high: int, sides: int, floor: float
) -> Cut:
    """The best cut that gains at least `floor`, for codes from `low` to `high`.

    There are two `sides` if some codes are missing.
    """
    _tally_missing(node, items, scratch, sides)
    span = high - low + sides - 1  # the highest code is a cut only to part the missing values
    cuts, size, shift = scratch.cuts, span, 0
    # In regression each row counts in two tallies, so comparing pays for half as many.
    if span <= _FEW_CODES >> node.regression and span <= items.size:
        store(cuts, 0, lane_numbers(low))
        store(cuts, LANES, lane_numbers(low + LANES))
        compare = True
    elif items.size <= _FEW_ROWS >> node.regression:
        cuts, size = items.codes, items.size
        compare = True
    else:
        shift = _bucket_shift(node, items.size, high - low)
        size = ((high - low) >> shift) + 1
        compare = False
    if compare and node.regression and node.min_rows == 1:
        _tally_moments_by_comparing(items, scratch, cuts, size)
    elif compare:
        _tally_by_comparing(node, items, scratch, cuts, size)
    else:
        _tally_into_buckets(node, items, scratch, low, shift, size)
    best = best_of(node, scratch, scratch.lefts, cuts, size, sides, Cut(floor, -1))
    if shift and mark_live(node, scratch, size, sides, best):
        best = _scan_live(node, items, scratch, low, shift, size, sides, best)
    return best


@inline
def _bucket_shift(node: Node, n_items: int, span: int) -> int:
    """Codes per bucket, as a power of two: one, if that costs little more than counting."""
    most = min(MOST_BUCKETS, max(2 * LANES, n_items // node.n_classes))
    if node.regression:
        # Noise alone gives moments of about the root of the rows, so a bucket of far fewer rows
        # still has a tight bound.
        most = min(most, int(8 * math.sqrt(n_items)))
    is_cheap = span <= 3 * most if node.regression else span * node.n_classes <= 3 * n_items
    if span < MOST_BUCKETS and is_cheap:
        return 0
    shift = 0
    while span >> shift >= most:
        shift += 1
    return shift


@inline
def _run(node: Node, items: Items, tally: int) -> tuple[int, int, Pointer]:
    """The items that a tally adds up, and their amounts: a class's weights, or all row counts."""
    if tally == node.n_classes:
        return 0, items.size, items.rows
    if node.regression:
        return 0, items.size, items.weights if tally == WEIGHTS else items.moments
    return items.ends[tally], items.ends[tally + 1], items.weights


@inline
def _tally_missing(node: Node, items: Items, scratch: Scratch, sides: int) -> None:
    if sides == 1:
        return
    for tally in range(node.n_tallies):
        start, end, amounts = _run(node, items, tally)
        missing = broadcast(0)
        for at in range(start, end, LANES):
            counted = (load(items.codes, at) == MISSING) & (lane_numbers(at) < end)
            missing += where(counted, load(amounts, at), 0)
        scratch.missing[tally] = total(missing)


@inline
def _tally_by_comparing(
    node: Node, items: Items, scratch: Scratch, cuts: Pointer, size: int
) -> None:
    for at in range(0, size, 2 * LANES):
        first_cuts, second_cuts = load(cuts, at), load(cuts, at + LANES)
        for tally in range(node.n_tallies):
            start, end, amounts = _run(node, items, tally)
            first, second = broadcast(0), broadcast(0)
            for item in range(start, end):
                code, amount = items.codes[item], amounts[item]
                first = where(first_cuts >= code, first + amount, first)
                second = where(second_cuts >= code, second + amount, second)
            store(tally_of(scratch, scratch.lefts, tally), at, first)
            store(tally_of(scratch, scratch.lefts, tally), at + LANES, second)


@inline
def _tally_moments_by_comparing(items: Items, scratch: Scratch, cuts: Pointer, size: int) -> None:
    """Both tallies share a comparison. The lanes hold rows if cuts are far fewer, else cuts."""
    weights = tally_of(scratch, scratch.lefts, WEIGHTS)
    moments = tally_of(scratch, scratch.lefts, MOMENTS)
    if size < LANES and 4 * size <= items.size:
        for cut in range(size):
            weight, moment = broadcast(0), broadcast(0)
            for at in range(0, items.size, LANES):
                goes_left = load(items.codes, at) <= cuts[cut]
                weight = where(goes_left, weight + load(items.weights, at), weight)
                moment = where(goes_left, moment + load(items.moments, at), moment)
            weights[cut], moments[cut] = total(weight), total(moment)
        return
    for at in range(0, size, LANES):
        own_cuts, weight, moment = load(cuts, at), broadcast(0), broadcast(0)
        for item in range(items.size):
            goes_left = own_cuts >= items.codes[item]
            weight = where(goes_left, weight + items.weights[item], weight)
            moment = where(goes_left, moment + items.moments[item], moment)
        store(weights, at, weight)
        store(moments, at, moment)


@inline
def _count_moments(
    items: Items, scratch: Scratch, low: int, shift: int, buckets: int, overflow: int
) -> None:
    """Where a bucket holds several codes, its bound needs the negative moments apart."""
    weights = tally_of(scratch, scratch.lefts, WEIGHTS)
    moments = tally_of(scratch, scratch.lefts, MOMENTS)
    negative = tally_of(scratch, scratch.lefts, NEGATIVE_MOMENTS)
    apart = (NEGATIVE_MOMENTS - MOMENTS) * scratch.stride if shift else 0
    for at in range(0, buckets if shift else 0, LANES):
        store(negative, at, 0)
    for item in range(items.size):
        bucket, moment = min((items.codes[item] - low) >> shift, overflow), items.moments[item]
        weights[bucket] += items.weights[item]
        moments[bucket + (apart & (moment >> 63))] += moment
    for at in range(0, buckets if shift else 0, LANES):
        store(moments, at, load(moments, at) + load(negative, at))


@inline
def _tally_into_buckets(
    node: Node, items: Items, scratch: Scratch, low: int, shift: int, buckets: int
) -> None:
    for tally in range(node.n_tallies):
        lefts = tally_of(scratch, scratch.lefts, tally)
        for at in range(0, buckets, LANES):
            store(lefts, at, 0)
    # Missing values fall into a bucket of their own, past the lanes that are read.
    overflow = (buckets + LANES - 1) & -LANES
    if node.regression:
        _count_moments(items, scratch, low, shift, buckets, overflow)
    for tally in range(ROWS if node.regression else 0, node.n_tallies):
        lefts = tally_of(scratch, scratch.lefts, tally)
        start, end, amounts = _run(node, items, tally)
        for item in range(start, end):
            lefts[min((items.codes[item] - low) >> shift, overflow)] += amounts[item]
    for tally in range(node.n_tallies):
        lefts = tally_of(scratch, scratch.lefts, tally)
        carried = broadcast(0)
        for at in range(0, buckets, LANES):
            own = running_total(load(lefts, at))
            store(lefts, at, own + carried)
            carried += last(own)
    for at in range(0, buckets, LANES):
        store(scratch.cuts, at, (lane_numbers(at + 1) << shift) + (low - 1))


@inline
def _live_keys(items: Items, scratch: Scratch, low: int, shift: int, buckets: int) -> int:
    """List the items of live buckets as code << 32 | item, and count them."""
    scratch.live[buckets] = 0
    size = 0
    for at in range(0, items.size, LANES):
        codes = load(items.codes, at)
        store(scratch.cuts, 0, minimum((codes - low) >> shift, buckets))
        live = gather(scratch.live, scratch.cuts, 0) > 0
        store(scratch.keys, size, compress((ints(codes) << 32) + lane_numbers(at), live))
        size += count(live)
    return size


@inline
def _scan_live(
    node: Node,
    items: Items,
    scratch: Scratch,
    low: int,
    shift: int,
    buckets: int,
    sides: int,
    best: Cut,
) -> Cut:
    """Score every cut inside the live buckets, a batch at a time."""
    size = _live_keys(items, scratch, low, shift, buckets)
    keys = sort_distinct(scratch.keys, scratch.spare_keys, size)
    keys[size] = -1
    running, bucket, batched = scratch.running, -1, 0
    for position in range(size):
        code, item = keys[position] >> 32, keys[position] & 0xFFFFFFFF
        if (code - low) >> shift != bucket:
            bucket = (code - low) >> shift
            for tally in range(node.n_tallies):
                running[tally] = tally_of(scratch, scratch.lefts, tally)[bucket - 1]
        if node.regression:
            running[WEIGHTS] += items.weights[item]
            running[MOMENTS] += items.moments[item]
        else:
            own_class = 0
            for tally in range(1, node.n_classes):
                own_class += item >= items.ends[tally]
            running[own_class] += items.weights[item]
        running[node.n_classes] += items.rows[item]
        for tally in range(node.n_tallies):
            tally_of(scratch, scratch.finer, tally)[batched] = running[tally]
        scratch.cuts[batched] = code
        batched += keys[position + 1] >> 32 != code
        if batched == _BATCH or position == size - 1:
            best = best_of(node, scratch, scratch.finer, scratch.cuts, batched, sides, best)
            batched = 0
    return best
