"""Rounds of boosting: gradients, a tree for each output or one for all, and steps."""

from hornbeam.kernels.boosting.cells import draw_sample, pack_cells
from hornbeam.kernels.boosting.grow import grow_tree
from hornbeam.kernels.boosting.losses import Objective, differentiate
from hornbeam.kernels.boosting.state import BINS, BinnedTable, Grower, Rows, Rules, TreeLists
from hornbeam.kernels.boosting.steps import sum_by_leaf, take_steps
from hornbeam.kernels.growing.random import split_seed
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.lanes import LANES, load, store
from hornbeam.kernels.runtime.pointers import Located, Pointer, ahead, as_pointers

NODES, SPLITS, LISTED, LEAVES = range(4)  # the slots of `TreeLists.sizes`


@kernel
def boost(
    table: BinnedTable,
    matrix: Located,
    rules: Rules,
    objective: Objective,
    rows: Rows,
    grower: Grower,
    first_round: int,
    lists: TreeLists,
    losses: Pointer,
) -> None:
    """Make a round for each row of `losses`, and put its training and held-out loss there."""
    _boost(
        as_pointers(table),
        matrix,
        rules,
        objective,
        as_pointers(rows),
        as_pointers(grower),
        first_round,
        len(losses),
        as_pointers(lists),
        as_pointers(losses),
    )


@inline
def _boost(
    table: BinnedTable,
    matrix: Located,
    rules: Rules,
    objective: Objective,
    rows: Rows,
    grower: Grower,
    first_round: int,
    n_rounds: int,
    lists: TreeLists,
    losses: Pointer,
) -> None:
    stride, n_outputs = table.stride, objective.n_outputs
    width = n_outputs if rules.shares_trees else 1
    # The first gradients of all come before any round; later ones last from call to call.
    for done in range(-(first_round == 0), n_rounds):
        for first in range(0, n_outputs if done >= 0 else 0, width):
            seed = split_seed(split_seed(rules.seed, first_round + done), first)
            start = first * stride
            if width > 1:
                start = _project(rows, n_outputs, stride, seed)
            gradients, hessians = ahead(rows.gradients, start), ahead(rows.hessians, start)
            if rules.row_share < 1 or first_round + done == 0:
                draw_sample(rules, rows, gradients, hessians, grower.sample, stride, seed)
            packing = pack_cells(rules, gradients, hessians, grower.sample, stride, seed)
            n_leaves = grow_tree(table, matrix, rules, rows, packing, grower, seed)
            _record_tree(table, rows, grower, n_leaves, lists)
            for place in range(width):
                take_steps(rules, objective, rows, grower, n_leaves, first + place, stride)
                for leaf in range(n_leaves):
                    entry = grower.leaves.node[leaf] * width + place
                    lists.values[entry] = grower.scratch.steps[leaf]
        learned, held_out = differentiate(objective, rows, stride)
        if done >= 0:
            losses[2 * done], losses[2 * done + 1] = learned, held_out


@inline
def _project(rows: Rows, n_outputs: int, stride: int, seed: int) -> int:
    """Sum the outputs' gradients with random signs, after the last output's. Gives where."""
    end = n_outputs * stride
    for output in range(n_outputs):
        sign = 1.0 if split_seed(seed, ~output) > 0 else -1.0
        for at in range(0, stride, LANES):
            gradient = load(rows.gradients, output * stride + at) * sign
            hessian = load(rows.hessians, output * stride + at)
            if output:
                gradient += load(rows.gradients, end + at)
                hessian += load(rows.hessians, end + at)
            store(rows.gradients, end + at, gradient)
            store(rows.hessians, end + at, hessian)
    return end


@inline
def _record_tree(
    table: BinnedTable, rows: Rows, grower: Grower, n_leaves: int, lists: TreeLists
) -> None:
    """Add the tree to the lists in preorder. A leaf's `node` becomes its place among the leaves."""
    tree, leaves, sizes, node = grower.tree, grower.leaves, lists.sizes, 0
    if rows.is_weighted:
        sum_by_leaf(grower, n_leaves, rows.weights, rows.weights, table.stride)
    for _ in range(2 * n_leaves - 1):
        column = tree.column[node]
        lists.column[sizes[NODES]] = -1 if column < 0 else table.sources[column]
        sizes[NODES] += 1
        if column < 0:
            place = leaves.node[~column] = sizes[LEAVES]
            n_rows = lists.rows[place] = leaves.rows[~column]
            lists.weights[place] = grower.scratch.sums[2 * ~column] if rows.is_weighted else n_rows
            sizes[LEAVES] += 1
        else:
            threshold, start = tree.threshold[node], table.starts[column]
            if table.is_category[column]:
                goes_left = ahead(tree.goes_left, (tree.following[node] + 1) // 2 * BINS)
                for code in range(table.missing[column]):
                    lists.categories[sizes[LISTED]] = table.edges[start + code]
                    sizes[LISTED] += goes_left[code]
                    threshold += goes_left[code]
            lists.threshold[sizes[SPLITS]] = threshold
            lists.missing_left[sizes[SPLITS]] = tree.missing_left[node]
            sizes[SPLITS] += 1
        node = tree.following[node]
