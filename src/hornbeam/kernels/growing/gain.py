"""What a cut gains, and the most that any cut inside a bucket can."""

import math

from hornbeam.kernels.growing.state import MOMENTS, NEGATIVE_MOMENTS, WEIGHTS, Cut, Node, Scratch
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    Lanes,
    bitcast,
    broadcast,
    count,
    floats,
    highest,
    ints,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    multiply_add,
    shift_down,
    store,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, ahead

_NOWHERE = 2**62
_LOG_2 = math.log(2)


@inline
def tolerance(node: Node, gain: float) -> float:
    """The most by which rounding can part two gains that are equal in exact arithmetic."""
    return node.slack + abs(gain) * (node.n_classes + 8) * 2.0**-52


@inline
def _log_ratio(above: Lanes, below: Lanes) -> Lanes:
    """log(above / below) as 2 atanh(s), once a power of two has brought the ratio near 1."""
    power = (bitcast(above) - bitcast(below) + (1 << 51)) >> 52
    below = bitcast(bitcast(below) + (power << 52))
    s = (above - below) / (above + below)
    s2 = s * s
    s4 = s2 * s2
    # Two interleaved halves of the series halve the wait for it.
    even = multiply_add(s4, 2 / 21, 2 / 17)
    even = multiply_add(s4, multiply_add(s4, multiply_add(s4, even, 2 / 13), 2 / 9), 2 / 5)
    odd = multiply_add(s4, multiply_add(s4, 2 / 19, 2 / 15), 2 / 11)
    odd = multiply_add(s4, multiply_add(s4, odd, 2 / 7), 2 / 3)
    series = multiply_add(s2, multiply_add(s2, even, odd), 2.0)
    return multiply_add(s, series, floats(power) * _LOG_2)


@inline
def _both_sides(left: Lanes, both: int, are_whole: bool) -> tuple[Lanes, Lanes]:
    """What goes left and what goes right, as floats."""
    if are_whole:  # the upper half becomes the last bits of 2**84
        exact = bitcast(shift_down(left, 32) | 0x4530000000000000) - 2.0**84
        return exact, float(both) - exact
    return floats(left), floats(both - left)


@inline
def class_gain(node: Node, own_total: int, own_left: Lanes, all_left: Lanes) -> Lanes:
    """One class's part of the gain. It is convex in the two left weights together.

    With moments in place of a class's weights, Gini's formula gives the gain in squared error.
    """
    left, right = _both_sides(own_left, own_total, node.whole_weights and not node.regression)
    left_side, right_side = _both_sides(all_left, node.weight, node.whole_weights)
    weight = float(node.weight)
    if node.entropy:
        own = float(own_total)
        on_left = left * _log_ratio(maximum(left, 1.0) * weight, maximum(left_side, 1.0) * own)
        ratio = _log_ratio(maximum(right, 1.0) * weight, maximum(right_side, 1.0) * own)
        return multiply_add(right, ratio, on_left)
    lean = left * right_side - right * left_side
    return lean * lean / maximum(left_side * right_side * weight, 1.0)


@inline
def tally_of(scratch: Scratch, table: Pointer, tally: int) -> Pointer:
    """One tally's cuts. The element before them stays zero: nothing is left of the first bucket."""
    return ahead(table, tally * scratch.stride + LANES)


@inline
def _left(scratch: Scratch, table: Pointer, tally: int, at: int, missing_left: int) -> Lanes:
    return load(tally_of(scratch, table, tally), at) + scratch.missing[tally] * missing_left


@inline
def _all_left(node: Node, scratch: Scratch, table: Pointer, at: int, missing_left: int) -> Lanes:
    if node.regression:
        return _left(scratch, table, WEIGHTS, at, missing_left)
    weight = _left(scratch, table, 0, at, missing_left) + _left(scratch, table, 1, at, missing_left)
    for tally in range(2, node.n_classes):
        weight += _left(scratch, table, tally, at, missing_left)
    return weight


@inline
def _two_class_gain(node: Node, first_left: Lanes, all_left: Lanes) -> Lanes:
    gain = class_gain(node, node.totals[0], first_left, all_left)
    if node.entropy:
        return gain + class_gain(node, node.totals[1], all_left - first_left, all_left)
    return gain + gain


@inline
def best_of(
    node: Node, scratch: Scratch, table: Pointer, cuts: Pointer, size: int, sides: int, best: Cut
) -> Cut:
    """The better of `best` and the cuts whose left weights are in `table`.

    With two `sides`, each cut is tried with the missing values right, then left.
    """
    for missing_left in range(sides):
        top = broadcast(-math.inf)
        for at in range(0, size, LANES):
            all_left = _all_left(node, scratch, table, at, missing_left)
            if node.regression:
                moment = _left(scratch, table, MOMENTS, at, missing_left)
                gain = class_gain(node, node.totals[MOMENTS], moment, all_left)
            elif node.n_classes == 2:
                gain = _two_class_gain(node, _left(scratch, table, 0, at, missing_left), all_left)
            else:
                gain = broadcast(0.0)
                for tally in range(node.n_classes):
                    own_left = _left(scratch, table, tally, at, missing_left)
                    gain += class_gain(node, node.totals[tally], own_left, all_left)
            allowed = minimum(all_left, node.weight - all_left) >= node.min_weight
            if node.min_rows > 1:
                rows = _left(scratch, table, node.n_classes, at, missing_left)
                allowed &= minimum(rows, node.n_rows - rows) >= node.min_rows
            gain = where(allowed & (lane_numbers(at) < size), maximum(gain, 0.0), -math.inf)
            store(scratch.gains, at, gain)
            top = maximum(top, gain)
        best = _earliest_best(node, scratch.gains, cuts, size, highest(top), missing_left, best)
    return best


@inline
def _earliest_best(
    node: Node, gains: Pointer, cuts: Pointer, size: int, top: float, missing_left: int, best: Cut
) -> Cut:
    if top < to_match(node, best):
        return best
    margin = tolerance(node, top)
    places = broadcast(_NOWHERE)
    for at in range(0, size, LANES):
        place = (ints(load(cuts, at)) << 1) + missing_left
        places = minimum(places, where(load(gains, at) >= top - margin, place, _NOWHERE))
    place = lowest(places)
    if best.place >= 0 and top <= best.gain + margin:
        place = min(place, best.place)
    return Cut(max(top, best.gain), place)


@inline
def to_match(node: Node, best: Cut) -> float:
    """The least gain that can replace `best`. Before a first cut, that is the gain it holds."""
    return best.gain - tolerance(node, best.gain) if best.place >= 0 else best.gain


@inline
def mark_live(node: Node, scratch: Scratch, buckets: int, sides: int, best: Cut) -> bool:
    """Flag the buckets inside which a cut could match `best`, and say whether there is one."""
    needed = to_match(node, best) - tolerance(node, best.gain)
    found = 0
    for at in range(0, buckets, LANES):
        live = broadcast(0)
        for missing_left in range(sides):
            live |= where(_bound(node, scratch, at, missing_left) >= needed, 1, 0)
        store(scratch.live, at, live)
        found += count(live > 0)
    return found > 0


@inline
def _bound(node: Node, scratch: Scratch, at: int, missing_left: int) -> Lanes:
    """For eight buckets, the most that a cut inside can gain, unless an edge gains as much."""
    table = scratch.lefts
    before = _all_left(node, scratch, table, at - 1, missing_left)
    after = _all_left(node, scratch, table, at, missing_left)
    # A limit on leaf size may bar an edge, whose gain then proves nothing.
    limited = node.min_rows > 1 or node.min_weight > 1
    if node.regression:
        bound = _moment_bound(node, scratch, at, missing_left, before, after)
    else:
        bound = _class_bound(node, scratch, at, missing_left, before, after, limited)
    if not limited:
        return bound
    allowed = minimum(after, node.weight - before) >= node.min_weight
    if node.min_rows > 1:
        rows_after = _left(scratch, table, node.n_classes, at, missing_left)
        rows_before = _left(scratch, table, node.n_classes, at - 1, missing_left)
        allowed &= minimum(rows_after, node.n_rows - rows_before) >= node.min_rows
    return where(allowed, bound, -math.inf)


@inline
def _class_bound(
    node: Node,
    scratch: Scratch,
    at: int,
    missing_left: int,
    before: Lanes,
    after: Lanes,
    limited: bool,
) -> Lanes:
    """Inside a bucket, one class's left weight and that of the others stay within a rectangle.

    So that class's part of the gain, being convex, peaks at a corner. Two corners are the edges.
    """
    table = scratch.lefts
    two_corners = node.n_classes == 2 and not limited
    bound, heaviest = broadcast(0.0), broadcast(0)
    for tally in range(1 if two_corners else node.n_classes):
        own_before = _left(scratch, table, tally, at - 1, missing_left)
        own_after = _left(scratch, table, tally, at, missing_left)
        own = own_after - own_before
        heaviest = maximum(heaviest, maximum(own, after - before - own) if two_corners else own)
        if two_corners:
            own_first = _two_class_gain(node, own_after, before + own)
            bound = maximum(own_first, _two_class_gain(node, own_before, after - own))
        else:
            peak = broadcast(0.0)
            for corner in range(4):
                own_left = own_after if corner & 1 else own_before
                others_left = after - own_after if corner & 2 else before - own_before
                gain = class_gain(node, node.totals[tally], own_left, own_left + others_left)
                peak = maximum(peak, gain)
            bound += peak
    return bound if limited else where(heaviest < after - before, bound, -math.inf)


@inline
def _moment_bound(
    node: Node, scratch: Scratch, at: int, missing_left: int, before: Lanes, after: Lanes
) -> Lanes:
    """The left moment is furthest from zero if a bucket's negative moments come first, or last.

    The gain is its square over the product of the sides' weights, which is least at an edge.
    """
    table = scratch.lefts
    negative = load(tally_of(scratch, table, NEGATIVE_MOMENTS), at)
    least = _left(scratch, table, MOMENTS, at - 1, missing_left) + negative
    most = _left(scratch, table, MOMENTS, at, missing_left) - negative
    # Only rounding keeps the moments from adding up to zero.
    drift, weight, spread = abs(node.totals[MOMENTS]), float(node.weight), node.spread
    furthest = floats(maximum(most, 0 - least) + drift)
    least_left, least_right = floats(before), floats(node.weight - after)
    inside = floats(after - before)
    product = least_left * least_right + inside * minimum(least_left, least_right)
    # At either end that product nears zero, but a light side cannot have a large moment.
    distance = max(-spread.lowest, spread.lowest + spread.width) * (1 + 1e-9) + drift / weight
    product = maximum(product, furthest * maximum(least_left, least_right) * (1 / distance))
    bound = furthest * furthest * weight / maximum(product, 1.0)
    return where(after > before, bound, -math.inf)
