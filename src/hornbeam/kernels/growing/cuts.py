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
    absolute,
    as_bits,
    broadcast,
    count,
    gather,
    ints,
    lane_numbers,
    last,
    load,
    minimum,
    running_total,
    short_floats,
    short_ints,
    store,
    store_flagged,
    total,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, ahead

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
    # In regression each row counts in two tallies, so comparing pays for half as many codes.
    if span <= _FEW_CODES >> node.regression and span <= items.size:
        store(cuts, 0, lane_numbers(low))
        store(cuts, LANES, lane_numbers(low + LANES))
        compare = True
    elif items.size <= _FEW_ROWS:
        cuts, size = items.codes, items.size
        compare = True
    else:
        shift = _bucket_shift(node, scratch, items.size, high - low)
        size = ((high - low) >> shift) + 1
        compare = False
    may_screen = node.regression and items.size <= _FEW_ROWS and sides == 1 and floor > 0
    if may_screen and not _may_gain(node, items, cuts, size, high, floor):
        return Cut(floor, -1)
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
def _may_gain(node: Node, items: Items, cuts: Pointer, size: int, high: int, floor: float) -> bool:
    """A bound from the upper halves of the weights and moments, which rules most columns out.

    Each half is short of its number by less than 1.
    """
    drift = (abs(node.totals[MOMENTS]) >> 32) + 1
    needed, found = floor / node.weight * (1 - 1e-5), 0
    for at in range(0, size, LANES):
        own_cuts = load(cuts, at)
        left = moment = short_ints(0)
        for item in range(items.size):
            goes_left = own_cuts >= items.codes[item]
            left += where(goes_left, short_ints(items.weights[item] >> 32), 0)
            moment += where(goes_left, short_ints(items.moments[item] >> 32), 0)
        furthest = absolute(short_floats(moment)) + (items.size + drift)
        right = short_floats((node.weight >> 32) - items.size - left)
        reaches = furthest * furthest >= short_floats(left) * right * needed
        found |= as_bits(reaches & (own_cuts < high))
    return found != 0


@inline
def _bucket_shift(node: Node, scratch: Scratch, n_items: int, span: int) -> int:
    """Codes per bucket, as a power of two: one, if that costs little more than counting."""
    room = scratch.stride - 3 * LANES
    # Noise alone moves a tally by about the root of the rows, so a bucket of far fewer rows still
    # has a tight bound.
    most = min(room, max(2 * LANES, n_items // node.n_classes), int(6 * math.sqrt(n_items)))
    if span < room and span <= 6 * most:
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
    for tally in range(node.n_tallies):
        start, end, amounts = _run(node, items, tally)
        lefts = tally_of(scratch, scratch.lefts, tally)
        # The upper halves of whole weights say it all, and twice as many fit in a register.
        if node.whole_weights and not node.regression and tally < node.n_classes:
            for at in range(0, size, 2 * LANES):
                first_cuts, second_cuts = load(cuts, at), load(cuts, at + LANES)
                first = second = short_ints(0)
                for item in range(start, end):
                    code, amount = items.codes[item], short_ints(amounts[item] >> 32)
                    first += where(first_cuts >= code, amount, 0)
                    second += where(second_cuts >= code, amount, 0)
                store(lefts, at, ints(first) << 32)
                store(lefts, at + LANES, ints(second) << 32)
            continue
        for at in range(0, size, LANES):
            own_cuts, left = ints(load(cuts, at)), broadcast(0)
            for item in range(start, end):
                left += where(own_cuts >= items.codes[item], amounts[item], 0)
            store(lefts, at, left)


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
def _find_buckets(items: Items, scratch: Scratch, low: int, shift: int, spare: int) -> None:
    """Missing values go to the bucket `spare`, which lies past the lanes that are read.

    Additions to one bucket wait for each other, and the first often holds most rows. So its rows
    take turns in the eight buckets from `spare + LANES`.
    """
    for at in range(0, items.size, LANES):
        own = minimum((load(items.codes, at) - low) >> shift, spare)
        store(scratch.buckets, at, where(own == 0, lane_numbers(spare + LANES), own))


@inline
def _count_moments(items: Items, scratch: Scratch, shift: int, spare: int) -> None:
    """Where a bucket holds several codes, its bound needs the negative moments apart."""
    weights = tally_of(scratch, scratch.lefts, WEIGHTS)
    moments = tally_of(scratch, scratch.lefts, MOMENTS)
    negative = tally_of(scratch, scratch.lefts, NEGATIVE_MOMENTS)
    apart = (NEGATIVE_MOMENTS - MOMENTS) * scratch.stride if shift else 0
    for at in range(0, spare + 2 * LANES if shift else 0, LANES):
        store(negative, at, 0)
    for item in range(items.size):
        bucket, moment = scratch.buckets[item], items.moments[item]
        weights[bucket] += items.weights[item]
        moments[bucket + (apart & (moment >> 63))] += moment
    if shift:
        for at in range(0, spare + 2 * LANES, LANES):
            store(moments, at, load(moments, at) + load(negative, at))
        negative[0] = total(load(negative, spare + LANES))


@inline
def _tally_into_buckets(
    node: Node, items: Items, scratch: Scratch, low: int, shift: int, buckets: int
) -> None:
    spare = (buckets + LANES - 1) & -LANES
    _find_buckets(items, scratch, low, shift, spare)
    for tally in range(node.n_tallies):
        lefts = tally_of(scratch, scratch.lefts, tally)
        for at in range(0, spare + 2 * LANES, LANES):
            store(lefts, at, 0)
    if node.regression:
        _count_moments(items, scratch, shift, spare)
    for tally in range(ROWS if node.regression else 0, node.n_tallies):
        lefts = tally_of(scratch, scratch.lefts, tally)
        start, end, amounts = _run(node, items, tally)
        for item in range(start, end):
            lefts[scratch.buckets[item]] += amounts[item]
    for tally in range(node.n_tallies):
        lefts = tally_of(scratch, scratch.lefts, tally)
        carried = broadcast(total(load(lefts, spare + LANES)))
        for at in range(0, buckets, LANES):
            own = running_total(load(lefts, at))
            store(lefts, at, own + carried)
            carried += last(own)
    for at in range(0, buckets, LANES):
        store(scratch.cuts, at, (lane_numbers(at + 1) << shift) + (low - 1))


@inline
def _live_keys(items: Items, scratch: Scratch, buckets: int) -> int:
    """List the items of live buckets as code << 32 | item, and count them."""
    spare = (buckets + LANES - 1) & -LANES
    scratch.live[spare] = 0
    store(scratch.live, spare + LANES, scratch.live[0])
    size = 0
    for at in range(0, items.size, LANES):
        live = gather(scratch.live, ahead(scratch.buckets, at), 0) > 0
        store_flagged(scratch.buckets, size, lane_numbers(at), live)
        size += count(live)
    for position in range(size):
        item = scratch.buckets[position]
        scratch.keys[position] = items.codes[item] << 32 | item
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
    size = _live_keys(items, scratch, buckets)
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
