"""A leaf's best split between bins, from its histogram."""

import math
from typing import NamedTuple

from hornbeam.kernels.boosting.cells import count_of, gradient_of, hessian_of
from hornbeam.kernels.boosting.histograms import histogram_of
from hornbeam.kernels.boosting.state import (
    BINS,
    TOP_LEVELS,
    BinnedTable,
    Grower,
    Leaves,
    Packing,
    Rules,
    Scratch,
)
from hornbeam.kernels.growing.random import below, split_seed
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.keys import key_of
from hornbeam.kernels.runtime.lanes import (
    LANES,
    Lanes,
    count,
    high_halves,
    highest,
    lane_numbers,
    load,
    low_halves,
    lowest,
    maximum,
    minimum,
    shift_down,
    short_floats,
    store,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, ahead

# The best set of many categories fits noise. This is about what each adds, in gains by chance.
_CATEGORY_PENALTY = 0.7
_LAST_RESORT = 1e-30  # the gain of a leaf that only exact values could split


class Parent(NamedTuple):
    """The leaf being split. Steps and scores are in the units of its cells."""

    total: int
    min_rows: int
    is_monotone: bool
    lowest: float
    highest: float
    score: float
    floor: float  # its children's scores must add up to more; a lesser gain may be only rounding
    hessian: float  # of both children, with their penalties
    ratio: float  # of its gradient to that


@inline
def leaf_score(packing: Packing, cell: int, lowest: float, highest: float) -> float:
    """Twice the loss that those rows' best step within the bounds removes."""
    gradient, hessian = gradient_of(packing, cell), hessian_of(packing, cell) + packing.l2
    step = min(max(-gradient / hessian, lowest), highest)
    score: float = -step * (2 * gradient + hessian * step)
    return score


@inline
def parent_of(rules: Rules, packing: Packing, grower: Grower, leaf: int) -> Parent:
    leaves = grower.leaves
    total = leaves.total[leaf]
    low, high = leaves.lowest[leaf] / packing.step_unit, leaves.highest[leaf] / packing.step_unit
    gradient, hessian = gradient_of(packing, total), hessian_of(packing, total) + packing.l2
    score = leaf_score(packing, total, low, high)
    floor = score + abs(score) * 2.0**-20 + 4 * count_of(packing, total) / hessian
    both = hessian + packing.l2
    return Parent(
        total, rules.min_rows, rules.is_monotone, low, high, score, floor, both, gradient / both
    )


@inline
def best_merit(
    packing: Packing, parent: Parent, sums: Pointer, n_cuts: int, also_left: int, direction: int
) -> float:
    """The highest merit of the cuts. Any that fill up the last lanes must be no better."""
    best = short_floats(-math.inf)
    if parent.is_monotone:
        for at in range(0, n_cuts, LANES):
            best = maximum(
                best, _bounded_merits(packing, parent, load(sums, at) + also_left, direction)
            )
    else:
        for at in range(0, n_cuts, LANES):
            best = maximum(best, _merits(packing, parent, load(sums, at) + also_left))
    merit: float = highest(best)
    return merit


@inline
def score_of(parent: Parent, merit: float) -> float:
    """The sum of the children's scores at a cut of that merit."""
    if parent.is_monotone or merit <= 0:
        return merit
    return (merit + parent.ratio * parent.ratio) * parent.hessian


@inline
def first_cut_with(
    packing: Packing, parent: Parent, sums: Pointer, also_left: int, direction: int, merit: float
) -> int:
    at, cut = 0, BINS
    while cut == BINS:
        cells = load(sums, at) + also_left
        if parent.is_monotone:
            merits = _bounded_merits(packing, parent, cells, direction)
        else:
            merits = _merits(packing, parent, cells)
        cut = lowest(where(merits == merit, low_halves(lane_numbers(at)), BINS))
        at += LANES
    return cut


@inline
def _sides(packing: Packing, parent: Parent, cells: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Whether each cut leaves enough rows, its left gradient, and both sides' hessians."""
    rows, most_rows = (
        count_of(packing, low_halves(cells)),
        count_of(packing, parent.total) - parent.min_rows,
    )
    gradient = high_halves(cells) >> (packing.gradient_shift - 32)
    hessian = low_halves(shift_down(cells, packing.hessian_shift)) & hessian_of(packing, -1)
    return (
        (rows >= parent.min_rows) & (rows <= most_rows),
        short_floats(gradient),
        short_floats(hessian) + packing.l2,
        short_floats(hessian_of(packing, parent.total) - hessian) + packing.l2,
    )


@inline
def _merits(packing: Packing, parent: Parent, cells: Lanes) -> Lanes:
    """The part of the children's score that depends on the cut, free of cancellation."""
    allowed, gradient, left, right = _sides(packing, parent, cells)
    excess = gradient - left * parent.ratio
    return where(allowed, excess * excess / (left * right), 0.0)


@inline
def _bounded_merits(packing: Packing, parent: Parent, cells: Lanes, direction: int) -> Lanes:
    allowed, gradient, left, right = _sides(packing, parent, cells)
    left_step, left_score = _bounded(parent, gradient, left)
    right_step, right_score = _bounded(parent, gradient_of(packing, parent.total) - gradient, right)
    allowed &= (right_step - left_step) * direction >= 0
    return where(allowed, left_score + right_score, -math.inf)


@inline
def _bounded(parent: Parent, gradient: Lanes, hessian: Lanes) -> tuple[Lanes, Lanes]:
    step = minimum(maximum((0.0 - gradient) / hessian, parent.lowest), parent.highest)
    return step, (0.0 - step) * (gradient * 2.0 + hessian * step)


@inline
def try_column(
    table: BinnedTable,
    rules: Rules,
    packing: Packing,
    scratch: Scratch,
    parent: Parent,
    histogram: Pointer,
    column: int,
) -> tuple[float, float, int]:
    """The gain and merit of its best cut, and the missing values' sum if they go left."""
    sums, n_cuts = ahead(histogram, table.starts[column]), table.missing[column]
    missing, penalty = parent.total - sums[n_cuts], 0.0
    if table.is_category[column]:
        n_cuts = _order_categories(rules, packing, scratch, sums, n_cuts, parent.total)[1] - 1
        sums, missing = scratch.ordered, 0
        penalty = _CATEGORY_PENALTY * max(0, n_cuts - 1) * packing.chance_gain
    elif 0 < rules.cuts_per_column < n_cuts:
        seed = split_seed(parent.total, column)
        _draw_cuts(sums, n_cuts, rules.cuts_per_column, seed, scratch.ordered)
        sums, n_cuts = scratch.ordered, LANES
    best, also_left = -math.inf, 0
    for side in range(1 + (missing != 0)):
        merit = best_merit(packing, parent, sums, n_cuts, missing * side, table.directions[column])
        also_left, best = missing * side * (merit > best), max(best, merit)
    score = score_of(parent, best)
    return where(score > parent.floor, score - parent.score - penalty, 0.0), best, also_left


@inline
def _draw_cuts(sums: Pointer, n_cuts: int, wanted: int, seed: int, drawn: Pointer) -> None:
    """Evenly spaced cuts from a random start, among those that part the leaf's known values.

    Thresholds that differ from tree to tree add up to a smooth curve, and fit less noise. The
    lanes after them hold the cut that parts the known values from the missing ones.
    """
    known, first, end = sums[n_cuts], 0, 0
    for at in range(0, n_cuts, LANES):
        first += count(load(sums, at) == 0)
        end += LANES - count(load(sums, at) == known)
    first, span = min(first, end), max(0, end - first)
    start = below(seed, span)
    store(drawn, 0, known)
    for place in range(wanted):
        drawn[place] = sums[first + (start + place * span) // wanted]


@inline
def choose_split(
    table: BinnedTable,
    rules: Rules,
    packing: Packing,
    grower: Grower,
    leaf: int,
    side: int,
    seed: int,
) -> None:
    """Record the best of the columns' cuts. The first column and the lowest cut win a tie."""
    leaves, search, scratch = grower.leaves, grower.search, grower.scratch
    least = rules.least_gain * packing.chance_gain if leaves.depth[leaf] >= TOP_LEVELS else 0.0
    first, gain, best = side * table.n_columns, least, -1
    for at in range(first, first + table.n_columns):
        best, gain = where(search.gains[at] > gain, at, best), max(gain, search.gains[at])
    if best < 0:
        if least == 0:
            _offer_exact_values(table, grower, leaf, seed)
        return
    column, also_left = best - first, search.also_left[best]
    parent, missing = parent_of(rules, packing, grower, leaf), table.missing[column]
    sums = ahead(histogram_of(table, search, leaf), table.starts[column])
    leaves.missing[leaf] = parent.total - sums[missing]
    order, n_present = scratch.keys, 0
    if table.is_category[column]:
        order, n_present = _order_categories(rules, packing, scratch, sums, missing, parent.total)
        sums = scratch.ordered
    cut = first_cut_with(
        packing, parent, sums, also_left, table.directions[column], search.merits[best]
    )
    leaves.gain[leaf], leaves.column[leaf], leaves.cut[leaf] = gain, column, cut
    leaves.left[leaf], leaves.missing_left[leaf] = sums[cut] + also_left, also_left != 0
    if n_present:
        _choose_categories(packing, leaves, leaf, missing, order, n_present)
        return
    following = cut + 1
    while following < missing and sums[following] == sums[cut]:
        following += 1
    leaves.next_bin[leaf], leaves.above[leaf] = following, sums[following] - sums[cut]
    leaves.below[leaf] = sums[cut] - (sums[cut - 1] if cut else 0)


@inline
def _offer_exact_values(table: BinnedTable, grower: Grower, leaf: int, seed: int) -> None:
    """No bins part the leaf's rows, but the values within the bins of a coarse column may."""
    leaves, histogram = grower.leaves, histogram_of(table, grower.search, leaf)
    first = below(split_seed(seed, leaf), table.n_columns)
    for tried in range(table.n_columns):
        column = (first + tried) % table.n_columns
        if table.is_coarse[column]:
            leaves.gain[leaf], leaves.column[leaf], leaves.cut[leaf] = _LAST_RESORT, column, -1
            known = histogram[table.starts[column] + table.missing[column]]
            leaves.missing[leaf], leaves.missing_left[leaf] = leaves.total[leaf] - known, False
            return


@inline
def _order_categories(
    rules: Rules, packing: Packing, scratch: Scratch, sums: Pointer, missing: int, total: int
) -> tuple[Pointer, int]:
    """Order the leaf's categories by their steps, so that the best set of them is a cut."""
    smoothing = packing.l2 + rules.category_smoothing / packing.hessian_unit
    size = previous = 0
    for code in range(missing + 1):
        through = sums[code] if code < missing else total
        cell, previous = through - previous, through
        scratch.places[code] = cell
        ratio = gradient_of(packing, cell) / (hessian_of(packing, cell) + smoothing)
        scratch.keys[size] = key_of(ratio) & -BINS | code
        size += cell != 0
    order, running = sort_distinct(scratch.keys, scratch.spare_keys, size), 0
    for place in range(size):
        code = order[place] = order[place] & (BINS - 1)
        running += scratch.places[code]
        scratch.ordered[place] = running
    store(scratch.ordered, size, 0)
    return order, size


@inline
def _choose_categories(
    packing: Packing, leaves: Leaves, leaf: int, missing: int, order: Pointer, n_present: int
) -> None:
    """The right side is that of the missing values, or else the larger. It takes all the rest."""
    cut, first_side, total = leaves.cut[leaf], leaves.left[leaf], leaves.total[leaf]
    flip = 2 * count_of(packing, first_side) > count_of(packing, total)
    for place in range(n_present):
        flip = place <= cut if order[place] == missing else flip
    goes_left = ahead(leaves.goes_left, leaf * BINS)
    for code in range(missing + 1):
        goes_left[code] = False
    for place in range(n_present):
        goes_left[order[place]] = (place <= cut) != flip
    leaves.left[leaf] = total - first_side if flip else first_side
