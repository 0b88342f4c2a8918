"""A leaf's best split between bins, from its histogram."""

import math
from typing import NamedTuple

from hornbeam.kernels.boosting.cells import count_of, gradient_of, hessian_of
from hornbeam.kernels.boosting.state import BINS, BinnedTable, Grower, Packing, Rules, Scratch
from hornbeam.kernels.growing.random import below, split_seed, swap_in
from hornbeam.kernels.growing.rank import key_of
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import (
    LANES,
    Lanes,
    as_bits,
    highest,
    lane_numbers,
    load,
    lowest_bit,
    maximum,
    minimum,
    short_floats,
    short_ints,
    store,
    where,
)
from hornbeam.kernels.runtime.pointers import Pointer, ahead

LAST_RESORT = 1e-30  # the gain of a leaf that only exact values could split


class Parent(NamedTuple):
    """The leaf being split. Steps and scores are in the units of its cells."""

    total: int
    min_rows: int
    is_monotone: bool
    lowest: float
    highest: float
    score: float  # twice the loss that its own step removes
    floor: float  # its children's scores must add up to more; a lesser gain may be only rounding


@inline
def parent_of(rules: Rules, packing: Packing, grower: Grower, leaf: int) -> Parent:
    leaves = grower.leaves
    total = leaves.total[leaf]
    low, high = leaves.lowest[leaf] / packing.step_unit, leaves.highest[leaf] / packing.step_unit
    gradient, hessian = gradient_of(packing, total), hessian_of(packing, total) + packing.l2
    step = min(max(-gradient / hessian, low), high)
    score = -step * (2 * gradient + hessian * step)
    floor = score + abs(score) * 2.0**-19 + 4 * count_of(packing, total) / hessian
    return Parent(total, rules.min_rows, rules.is_monotone, low, high, score, floor)


@inline
def score_cuts(
    packing: Packing,
    parent: Parent,
    sums: Pointer,
    n_cuts: int,
    also_left: int,
    direction: int,
    scores: Pointer,
) -> float:
    """Fill in the children's score for each cut, or zero if it is not allowed. Gives the best."""
    gradient = short_floats(gradient_of(packing, parent.total))
    hessian = short_ints(hessian_of(packing, parent.total))
    most_rows = count_of(packing, parent.total) - parent.min_rows
    best = short_floats(0.0)
    for at in range(0, n_cuts, LANES):
        cells = load(sums, at) + also_left
        rows = count_of(packing, short_ints(cells))
        left = short_floats(short_ints(cells >> 32) >> (packing.gradient_shift - 32))
        right, own = gradient - left, short_ints(hessian_of(packing, cells))
        left_hessian = short_floats(own) + packing.l2
        right_hessian = short_floats(hessian - own) + packing.l2
        allowed = (rows >= parent.min_rows) & (rows <= most_rows) & (lane_numbers(at) < n_cuts)
        if parent.is_monotone:
            left_step, left_score = _bounded(parent, left, left_hessian)
            right_step, right_score = _bounded(parent, right, right_hessian)
            allowed &= (right_step - left_step) * direction >= 0
            score = left_score + right_score
        else:
            score = left * left * right_hessian + right * right * left_hessian
            score /= left_hessian * right_hessian
        score = where(allowed, score, -math.inf)
        store(scores, at, score)
        best = maximum(best, score) if at else score
    top: float = highest(best)
    return top if n_cuts > 0 else -math.inf


@inline
def _bounded(parent: Parent, gradient: Lanes, hessian: Lanes) -> tuple[Lanes, Lanes]:
    step = minimum(maximum((0.0 - gradient) / hessian, parent.lowest), parent.highest)
    return step, (0.0 - step) * (gradient * 2.0 + hessian * step)


@inline
def first_cut_with(scores: Pointer, score: float) -> int:
    at = 0
    while not as_bits(load(scores, at) == score):
        at += LANES
    cut: int = at + lowest_bit(as_bits(load(scores, at) == score))
    return cut


@inline
def find_split(
    table: BinnedTable,
    rules: Rules,
    packing: Packing,
    grower: Grower,
    leaf: int,
    histogram: Pointer,
    seed: int,
) -> None:
    """Record the leaf's best split. The first column and the lowest cut win a tie."""
    leaves, scratch = grower.leaves, grower.scratch
    parent = parent_of(rules, packing, grower, leaf)
    scores, kept = scratch.gains, ahead(scratch.gains, BINS)
    best_gain, best_score, best_sums, best_also = 0.0, 0.0, histogram, 0
    best_column = coarse = -1
    for tried in range(rules.columns_per_split):
        if rules.columns_per_split < table.n_columns:
            swap_in(scratch.columns, tried, table.n_columns, seed)
        column = scratch.columns[tried]
        coarse = (
            column
            if table.is_coarse[column] and (coarse < 0 or below(split_seed(seed, ~tried), 2))
            else coarse
        )
        sums = ahead(histogram, table.starts[column])
        n_cuts = table.starts[column + 1] - table.starts[column] - 1
        missing, penalty = parent.total - sums[n_cuts - 1], 0.0
        if table.is_category[column]:
            order, n_present = _order_categories(rules, packing, scratch, sums, n_cuts + 1)
            sums, n_cuts, missing = scratch.ordered, n_present - 1, 0
            penalty = (
                rules.category_penalty
                * max(0, n_present - 2)
                / (packing.hessian_unit * packing.step_unit**2)
            )
        share = 1.0 - rules.noise * below(split_seed(seed, ~tried), 1024) / 1024
        for side in range(1 + (missing != 0)):
            also_left, direction = missing * side, table.directions[column]
            score = score_cuts(packing, parent, sums, n_cuts, also_left, direction, scores)
            gain = (score - parent.score - penalty) * share
            if score <= parent.floor or gain <= best_gain:
                continue
            best_gain, best_column = gain, column
            if table.is_category[column]:
                cut = first_cut_with(scores, score)
                _choose_categories(table, packing, grower, leaf, column, order, n_present, cut)
            else:
                best_score, best_sums, best_also = score, sums, also_left
                scores, kept = kept, scores
    leaves.gain[leaf], leaves.column[leaf] = best_gain, best_column
    if best_column < 0:
        leaves.gain[leaf], leaves.column[leaf] = LAST_RESORT * (coarse >= 0), coarse
        leaves.cut[leaf], leaves.missing_left[leaf] = -1, False
    elif not table.is_category[best_column]:
        cut = leaves.cut[leaf] = first_cut_with(kept, best_score)
        leaves.left[leaf], leaves.missing_left[leaf] = best_sums[cut] + best_also, best_also != 0


@inline
def _order_categories(
    rules: Rules, packing: Packing, scratch: Scratch, sums: Pointer, n_bins: int
) -> tuple[Pointer, int]:
    """Order the leaf's categories by their steps, so that the best set of them is a cut."""
    smoothing = packing.l2 + rules.category_smoothing / packing.hessian_unit
    size = previous = 0
    for code in range(n_bins):
        cell, previous = sums[code] - previous, sums[code]
        ratio = gradient_of(packing, cell) / (hessian_of(packing, cell) + smoothing)
        scratch.keys[size] = key_of(ratio) & -BINS | code
        size += cell != 0
    order, running = sort_distinct(scratch.keys, scratch.spare_keys, size), 0
    for place in range(size):
        code = order[place] = order[place] & (BINS - 1)
        running += sums[code] - (sums[code - 1] if code else 0)
        scratch.ordered[place] = running
    return order, size


@inline
def _choose_categories(
    table: BinnedTable,
    packing: Packing,
    grower: Grower,
    leaf: int,
    column: int,
    order: Pointer,
    n_present: int,
    cut: int,
) -> None:
    """The right side is that of the missing values, or else the larger. It takes all the rest."""
    leaves, missing = grower.leaves, table.starts[column + 1] - table.starts[column] - 1
    first_side, total = grower.scratch.ordered[cut], leaves.total[leaf]
    flip = 2 * count_of(packing, first_side) > count_of(packing, total)
    for place in range(n_present):
        flip = place <= cut if order[place] == missing else flip
    goes_left = ahead(leaves.goes_left, leaf * BINS)
    for code in range(missing + 1):
        goes_left[code] = False
    for place in range(n_present):
        goes_left[order[place]] = (place <= cut) != flip
    leaves.left[leaf] = total - first_side if flip else first_side
    leaves.cut[leaf], leaves.missing_left[leaf] = 0, False
