"""Adding up small trees for a block of rows, by putting every split to every row.

Values first become bytes, so one instruction tests many rows. Each row holds the number of the
leftmost leaf that it can still reach. The splits come in preorder, and one moves a row on to the
first leaf of its right side if the row holds the split's own first leaf and fails its test.
"""

from typing import NamedTuple

from hornbeam.kernels.predicting.walk import PackedTrees, add_leaf, column_of, is_leaf, next_node
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.keys import MISSING_KEY, count_below
from hornbeam.kernels.runtime.lanes import LANES, WIDE, bitcast, load, load_wide, store, where
from hornbeam.kernels.runtime.pointers import (
    Located,
    Pointer,
    ahead,
    as_pointers,
    float_at,
    on_stack,
)

BLOCK = 2 * WIDE  # rows
TREES_AT_ONCE = 4
LOWEST_RANK = -128
CATEGORIES_PER_PLANE = 7  # a bit for each; the sign stays clear


class Tests(NamedTuple):
    """Trees as tests on planes. A plane has a signed byte for each row of a block.

    Each run of a number column's thresholds has two planes: the ranks of the values among them,
    with missing values highest and then lowest. A category column has a bit for each category.
    """

    run_columns: Pointer
    run_starts: Pointer  # in `thresholds`, and where the last one ends
    thresholds: Pointer  # as keys; each run is padded to a power of two
    category_columns: Pointer
    category_planes: Pointer  # each one's first plane, and where the last one's end
    # For each test. A row fails if its byte, masked, is above the limit.
    planes: Pointer
    operands: Pointer  # the mask, the limit, the first leaf, and the first of the right side
    order: Pointer  # the trees to add, with those of one output together
    # For each tree.
    roots: Pointer
    starts: Pointer  # of its tests
    is_walked: Pointer  # whether it is too large to have tests
    lookup_starts: Pointer  # of its leaves in `lookups`; -1 for none
    first_leaves: Pointer
    outputs: Pointer  # the one that its leaves add to, unless they add to all
    # In place of tests, for a tree on just one column of many categories: the leaf of each.
    lookups: Pointer
    category_counts: Pointer  # for each column of the matrix
    width: int  # how many values each leaf holds


@kernel
def sweep(
    packed: PackedTrees,
    tests: Tests,
    matrix: Located,
    start: int,
    end: int,
    memory: Pointer,
    sums: Pointer,
) -> None:
    """Add the trees to those rows of `sums`, in order. `memory` holds leaves and then planes."""
    forest, plan, leaves = as_pointers(packed), as_pointers(tests), as_pointers(memory)
    planes, n_outputs = ahead(leaves, TREES_AT_ONCE * BLOCK), sums.shape[1]
    for first in range(start, end, BLOCK):
        size, own = min(BLOCK, end - first), ahead(as_pointers(sums), first * n_outputs)
        address = matrix[0] + first * matrix[1]
        _encode_numbers(plan, len(tests.run_columns), matrix, address, size, planes)
        _encode_categories(plan, len(tests.category_columns), matrix, address, size, planes)
        at, n_trees = 0, len(tests.order)
        while at < n_trees:
            trees = ahead(plan.order, at)
            if plan.is_walked[trees[0]]:
                _walk(forest, plan.roots[trees[0]], matrix, address, size, own, n_outputs)
                at += 1
                continue
            together = at + TREES_AT_ONCE <= n_trees
            for place in range(TREES_AT_ONCE if together else 0):
                is_alike = plan.outputs[trees[place]] == plan.outputs[trees[0]]
                together &= is_alike & (plan.is_walked[trees[place]] == 0)
            for place in range(TREES_AT_ONCE if together else 1):
                found = ahead(leaves, place * BLOCK)
                if plan.lookup_starts[trees[place]] < 0:
                    _find_leaves(plan, trees[place], planes, found)
                else:
                    _look_up(forest, plan, trees[place], matrix, address, size, found)
            # With the count a constant, a sum stays in a register from tree to tree.
            if together:
                _add_leaves(forest, plan, trees, TREES_AT_ONCE, leaves, size, own, n_outputs)
            else:
                _add_leaves(forest, plan, trees, 1, leaves, size, own, n_outputs)
            at += TREES_AT_ONCE if together else 1


@inline
def _encode_numbers(
    plan: Tests, n_runs: int, matrix: Located, address: int, size: int, planes: Pointer
) -> None:
    keys = on_stack(BLOCK)
    for run in range(n_runs):
        cells, own = address + plan.run_columns[run] * matrix[2], ahead(planes, 2 * run * BLOCK)
        for row in range(size):
            keys[row] = bitcast(float_at(matrix, cells + row * matrix[1]))
        first, end = plan.run_starts[run], plan.run_starts[run + 1]
        may_miss = count_below(ahead(plan.thresholds, first), end - first, keys, size, own)
        for at in range(0, BLOCK, WIDE):
            ranks = load_wide(own, at) + LOWEST_RANK
            store(own, at, ranks)
            store(own, BLOCK + at, ranks)
        for row in range(size if may_miss else 0):
            is_known = keys[row] != MISSING_KEY
            own[row] = where(is_known, own[row], ~LOWEST_RANK)
            own[BLOCK + row] = where(is_known, own[row], LOWEST_RANK)


@inline
def _encode_categories(
    plan: Tests, n_columns: int, matrix: Located, address: int, size: int, planes: Pointer
) -> None:
    for at in range(plan.category_planes[0] * BLOCK, plan.category_planes[n_columns] * BLOCK):
        planes[at] = 0
    for place in range(n_columns):
        cells, missing = (
            address + plan.category_columns[place] * matrix[2],
            plan.category_counts[plan.category_columns[place]],
        )
        own = ahead(planes, plan.category_planes[place] * BLOCK)
        for row in range(size):
            code = _code_of(float_at(matrix, cells + row * matrix[1]), missing)
            own[code // CATEGORIES_PER_PLANE * BLOCK + row] = 1 << code % CATEGORIES_PER_PLANE


@inline
def _code_of(value: float, missing: int) -> int:
    return int(value) if 0 <= value < missing else missing


@inline
def _look_up(
    forest: PackedTrees,
    plan: Tests,
    tree: int,
    matrix: Located,
    address: int,
    size: int,
    leaves: Pointer,
) -> None:
    column, own = (
        column_of(forest, plan.roots[tree]),
        ahead(plan.lookups, plan.lookup_starts[tree]),
    )
    for row in range(size):
        value = float_at(matrix, address + row * matrix[1] + column * matrix[2])
        leaves[row] = own[_code_of(value, plan.category_counts[column])]


@inline
def _find_leaves(plan: Tests, tree: int, planes: Pointer, leaves: Pointer) -> None:
    some = others = load_wide(leaves, 0) & 0
    for test in range(plan.starts[tree], plan.starts[tree + 1]):
        plane, operands = ahead(planes, plan.planes[test]), ahead(plan.operands, 4 * test)
        mask, limit, first, right = operands[0], operands[1], operands[2], operands[3]
        some = where((load_wide(plane, 0) & mask > limit) & (some == first), right, some)
        others = where((load_wide(plane, WIDE) & mask > limit) & (others == first), right, others)
    store(leaves, 0, some)
    store(leaves, WIDE, others)


@inline
def _add_leaves(
    forest: PackedTrees,
    plan: Tests,
    trees: Pointer,
    n_trees: int,
    leaves: Pointer,
    size: int,
    sums: Pointer,
    n_outputs: int,
) -> None:
    width, output, firsts = plan.width, plan.outputs[trees[0]], on_stack(TREES_AT_ONCE)
    for place in range(n_trees):
        firsts[place] = plan.first_leaves[trees[place]]
    if width == 1:
        for row in range(size):
            total = sums[row * n_outputs + output]
            for place in range(n_trees):
                total += ahead(forest.values, firsts[place])[leaves[place * BLOCK + row]]
            sums[row * n_outputs + output] = total
        return
    for row in range(size):
        own = ahead(sums, row * width)
        for place in range(n_trees):
            leaf = firsts[place] + leaves[place * BLOCK + row]
            values = ahead(forest.values, leaf * width)
            for at in range(0, width & -LANES, LANES):
                store(own, at, load(own, at) + load(values, at))
            for at in range(width & -LANES, width):
                own[at] += values[at]


@inline
def _walk(
    forest: PackedTrees,
    root: int,
    matrix: Located,
    address: int,
    size: int,
    sums: Pointer,
    n_outputs: int,
) -> None:
    for row in range(size):
        node = root
        while not is_leaf(forest, node):
            value = float_at(
                matrix, address + row * matrix[1] + column_of(forest, node) * matrix[2]
            )
            node = next_node(forest, node, value, forest.has_categories)
        add_leaf(forest, node, ahead(sums, row * n_outputs))
