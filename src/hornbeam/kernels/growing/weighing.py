"""Turning a node's rows into the integers that the split search adds up."""

from typing import NamedTuple

from hornbeam.kernels.growing.gain import class_gain
from hornbeam.kernels.growing.state import (
    MOMENTS,
    ROWS,
    WEIGHTS,
    GrowthRules,
    Items,
    Node,
    SortedRows,
    Spread,
)
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    Lanes,
    absolute,
    bitcast,
    broadcast,
    count,
    highest,
    ints,
    lane_numbers,
    load,
    maximum,
    round_down,
    running_total,
    short_ints,
    store,
    total,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer

_NARROWEST = 1e-280  # a range of targets whose inverse, times 2**60, is still finite


class NodeRows(NamedTuple):
    """A node's stretch of its tree's rows."""

    size: int
    rows: Pointer
    weights: Pointer
    targets: Pointer
    tree_weight: float


@inline
def count_classes(
    table: SortedRows,
    rules: GrowthRules,
    own: NodeRows,
    items: Items,
    classes: Pointer,
    totals: Pointer,
) -> Node:
    """Find the node's classes, and scale its weights to integers."""
    size, rows = own.size, own.rows
    scale = 2.0**34 if rules.whole_weights else _scale_for(_sum_weights(own))
    at = n_classes = weight = 0
    while at < size:
        label = table.labels[rows[at]]
        class_weight, class_end = broadcast(0), table.class_ends[label]
        while True:
            inside = (load(rows, at) < class_end) & (lane_numbers(at) < size)
            if rules.whole_weights:
                scaled = ints(short_ints(load(own.weights, at))) << 34
            else:
                scaled = maximum(ints(load(own.weights, at) * scale), 1)
            store(items.weights, at, scaled)
            class_weight += where(inside, scaled, 0)
            if count(inside) < LANES:
                break
            at += LANES
        at += count(inside)
        classes[n_classes], totals[n_classes] = label, total(class_weight)
        weight += total(class_weight)
        n_classes += 1
        items.ends[n_classes] = at
    totals[n_classes] = size
    slack = _weight_slack(rules, size, weight)
    spread = Spread(0.0, 1.0, 0.0, 0.0, 0.0, 0.0)
    return _node(False, rules, own, n_classes, totals, weight, scale, slack, spread)


@inline
def sum_moments(rules: GrowthRules, own: NodeRows, items: Items, totals: Pointer) -> Node:
    """Scale the node's weights and moments to integers.

    Each node measures from its own mean, in its own units. So small differences between large
    targets keep their digits, and an outlier elsewhere in the table costs none.
    """
    size, targets = own.size, own.targets
    low, middle, high = targets[0], targets[size >> 1], targets[size - 1]
    if size == 1:  # half of a full tree's nodes
        scale = _scale_for(own.weights[0])
        totals[WEIGHTS] = int(own.weights[0] * scale)
        return _pure(rules, own, totals, scale)
    scale, per_unit = _scale_for(_sum_weights(own)), 1 / max(high - low, _NARROWEST)
    weights, offsets = broadcast(0), broadcast(0.0)
    for at in range(0, size, LANES):
        inside, scaled = lane_numbers(at) < size, _scaled(own, at, scale)
        whole = where(inside, ints(scaled), 0)
        store(items.weights, at, whole)
        weights += whole
        offsets += where(inside, scaled * (load(targets, at) - middle), 0.0)
    weight = total(weights)
    totals[WEIGHTS], totals[ROWS], items.ends[1] = weight, size, size
    if low == high:
        return _pure(rules, own, totals, scale)
    offset = total(offsets) / weight
    mean = min(max(middle + offset, low), high)
    lost = offset - (mean - middle)  # in rounding the mean

    distances = squares = broadcast(0.0)
    for at in range(0, size, LANES):
        distance = where(lane_numbers(at) < size, (load(targets, at) - mean - lost) * per_unit, 0.0)
        moment = _scaled(own, at, scale) * distance
        distances += absolute(moment)
        squares += moment * distance
    stretch = _scale_for(max(total(distances), 0.25))
    per_unit *= stretch
    moments = broadcast(0)
    for at in range(0, size, LANES):
        distance = where(lane_numbers(at) < size, (load(targets, at) - mean - lost) * per_unit, 0.0)
        scaled = ints(_scaled(own, at, scale) * distance)
        store(items.moments, at, scaled)
        moments += scaled
    totals[MOMENTS] = total(moments)

    cost, width = total(squares) * stretch * stretch, (high - low) * per_unit
    slack = cost * 2.0**-47 + 4 * size * width  # each row's moment was rounded by up to 1
    if not rules.whole_weights:  # and so was its weight
        slack += min(size * width * width, cost * 2.0**-30)
    spread = Spread(mean, per_unit, (low - mean - lost) * per_unit, width, cost, cost)
    node = _node(True, rules, own, 2, totals, weight, scale, slack, spread)
    if size <= LANES:
        # No split beats the best cut of the targets' own order, and for few rows some column is
        # likely to give just that.
        lefts = running_total(load(items.moments, 0)), running_total(load(items.weights, 0))
        most = highest(class_gain(node, totals[MOMENTS], lefts[0], lefts[1]))
        spread = Spread(mean, per_unit, spread.lowest, width, cost, most)
    return _node(True, rules, own, 2, totals, weight, scale, slack, spread)


@inline
def _pure(rules: GrowthRules, own: NodeRows, totals: Pointer, scale: float) -> Node:
    spread = Spread(own.targets[0], 1.0, 0.0, 0.0, 0.0, 0.0)
    return _node(True, rules, own, 1, totals, totals[WEIGHTS], scale, 0.0, spread)


@inline
def _scaled(own: NodeRows, at: int, scale: float) -> Lanes:
    """Eight rows' integer weights, as floats. Past the last row they are 1."""
    scaled = where(lane_numbers(at) < own.size, load(own.weights, at) * scale, 1.0)
    return maximum(round_down(scaled), 1.0)


@inline
def _sum_weights(own: NodeRows) -> float:
    rough = broadcast(0.0)
    for at in range(0, own.size, LANES):
        rough += where(lane_numbers(at) < own.size, load(own.weights, at), 0.0)
    weight: float = total(rough)
    return weight


@inline
def _scale_for(amount: float) -> float:
    """The power of two that gives the amount 61 bits."""
    scale: float = bitcast(((2 * 1023 + 60) - (bitcast(amount) >> 52)) << 52)
    return scale


@inline
def _weight_slack(rules: GrowthRules, size: int, weight: int) -> float:
    exact = rules.whole_weights and not rules.entropy
    slack = 0.0 if exact else weight * 2.0**-47
    if not rules.whole_weights:  # each row's weight was rounded by up to 1
        slack += size * (64.0 if rules.entropy else 4.0)
    return slack


@inline
def _node(
    regression: bool,
    rules: GrowthRules,
    own: NodeRows,
    n_classes: int,
    totals: Pointer,
    weight: int,
    scale: float,
    slack: float,
    spread: Spread,
) -> Node:
    least = rules.min_weight_share * own.tree_weight * scale * (1 - 2.0**-44)
    return Node(
        regression,
        own.size,
        n_classes,
        n_classes + (rules.min_rows_leaf > 1),
        totals,
        weight,
        scale,
        rules.entropy and not regression,
        rules.whole_weights,
        rules.min_rows_leaf,
        max(1, int(min(least, 2.0**62))),
        slack,
        int(_weight_slack(rules, own.size, weight)),
        spread,
    )
