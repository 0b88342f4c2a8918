"""What each leaf of a grown tree adds to the scores."""

from hornbeam.kernels.boosting.cells import LEAST_L2
from hornbeam.kernels.boosting.losses import QUANTILE, Objective
from hornbeam.kernels.boosting.routing import list_rows
from hornbeam.kernels.boosting.state import Grower, Rows, Rules
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.keys import key_of
from hornbeam.kernels.runtime.lanes import WIDE, as_bits, load_wide
from hornbeam.kernels.runtime.pointers import Pointer, ahead

# Neighbouring rows add to different copies of a leaf's sums, so none waits for the one before.
COPIES = 4
_ROW_BITS = 30


@inline
def sum_by_leaf(
    grower: Grower, n_leaves: int, first: Pointer, second: Pointer, stride: int
) -> None:
    """Put each leaf's sums of the two at 2 * leaf and 2 * leaf + 1 in the scratch sums."""
    sums, leaf_of = grower.scratch.sums, grower.sample.leaf_of
    for at in range(2 * COPIES * n_leaves):
        sums[at] = 0.0
    for start in range(0, stride, COPIES):
        for copy in range(COPIES):
            own = ahead(sums, 2 * (COPIES * leaf_of[start + copy] + copy))
            own[0], own[1] = own[0] + first[start + copy], own[1] + second[start + copy]
    for leaf in range(n_leaves):
        one = other = 0.0
        for copy in range(COPIES * leaf, COPIES * (leaf + 1)):
            one, other = one + sums[2 * copy], other + sums[2 * copy + 1]
        sums[2 * leaf], sums[2 * leaf + 1] = one, other


@inline
def take_steps(
    rules: Rules,
    objective: Objective,
    rows: Rows,
    grower: Grower,
    n_leaves: int,
    output: int,
    stride: int,
) -> None:
    """Work out the scratch steps from all rows that are learned, and add them to the scores."""
    leaves, sums, steps = grower.leaves, grower.scratch.sums, grower.scratch.steps
    start = output * stride
    sum_by_leaf(grower, n_leaves, ahead(rows.gradients, start), ahead(rows.hessians, start), stride)
    for leaf in range(n_leaves):
        if objective.kind == QUANTILE:
            step = _residual_quantile(
                rows, grower, leaf, stride, objective.quantile * sums[2 * leaf + 1]
            )
        else:
            step = -sums[2 * leaf] / (sums[2 * leaf + 1] + rules.l2 + LEAST_L2)
        step = min(max(step, leaves.lowest[leaf]), leaves.highest[leaf]) * rules.learning_rate
        steps[leaf] = min(max(step, -objective.largest_step), objective.largest_step)
    scores, leaf_of = ahead(rows.scores, start), grower.sample.leaf_of
    for first in range(0, stride, COPIES):
        for row in range(COPIES):
            scores[first + row] += steps[leaf_of[first + row]]


@inline
def _residual_quantile(rows: Rows, grower: Grower, leaf: int, stride: int, weight: float) -> float:
    """The least of the leaf's residuals that has so much weight at or below it."""
    sample, scratch = grower.sample, grower.scratch
    for word in range(stride // WIDE):
        inside = load_wide(sample.leaf_of, word * WIDE) == leaf
        sample.marked[word] = as_bits(inside) & rows.learned[word]
    size = list_rows(sample.marked, stride, 0, scratch.listed)
    for at in range(size):
        row = scratch.listed[at]
        residual = float(rows.targets[row] - rows.scores[row])
        scratch.keys[at] = key_of(residual) >> _ROW_BITS << _ROW_BITS | row
    order, residual = sort_distinct(scratch.keys, scratch.spare_keys, size), 0.0
    for at in range(size):
        row = order[at] & ((1 << _ROW_BITS) - 1)
        residual, weight = rows.targets[row] - rows.scores[row], weight - rows.weights[row]
        if weight <= 0:
            break
    return residual
