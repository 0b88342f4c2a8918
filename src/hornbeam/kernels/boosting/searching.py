"""Searching two new leaves for their best splits, a group of columns at a time.

A group is counted, subtracted and scored while it is in cache, by whichever thread takes it.
"""

from hornbeam.kernels.boosting.cells import count_of
from hornbeam.kernels.boosting.histograms import count_group, histogram_of, list_cells, subtract
from hornbeam.kernels.boosting.splitting import choose_split, parent_of, try_column
from hornbeam.kernels.boosting.state import BinnedTable, Grower, Packing, Rules
from hornbeam.kernels.growing.random import split_seed, swap_in
from hornbeam.kernels.runtime import tasks
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.lanes import WIDE, as_bits, load_wide
from hornbeam.kernels.runtime.pointers import Pointer, ahead, as_pointers


@inline
def find_splits(
    table: BinnedTable,
    rules: Rules,
    packing: Packing,
    grower: Grower,
    smaller: int,
    larger: int,
    seed: int,
) -> None:
    """The smaller leaf's rows are marked. The root has no larger sibling, which is then -1."""
    sample, leaves, search = grower.sample, grower.leaves, grower.search
    leaves.gain[smaller] = 0
    if leaves.depth[smaller] >= rules.max_depth:
        return
    if larger < 0:
        _share_packing(packing, search.packing)
    elif count_of(packing, leaves.total[larger]) < 2 * rules.min_rows:
        return
    # The larger's histogram is its parent's less the smaller's, unless the parent's was not kept.
    is_kept = larger < search.n_histograms
    for turn in range(1 if is_kept else 2):
        leaf = larger if turn else smaller
        for word in range(table.stride // WIDE if turn else 0):
            inside = load_wide(sample.leaf_of, word * WIDE) == leaf
            sample.marked[word] = as_bits(inside) & sample.bits[word]
        search.leaves[0], search.leaves[1] = leaf, larger if is_kept else -1
        for side in range(2):
            _draw_columns(table, rules, grower, side, split_seed(seed, search.leaves[side]))
        tasks.post(search.board, _count_groups(table))
        _take_groups(table, rules, grower)
        tasks.wait_for_all(search.board)
        for side in range(2):
            if _may_split(rules, packing, grower, search.leaves[side]):
                choose_split(table, rules, packing, grower, search.leaves[side], side, ~seed)


@kernel
def help_search(table: BinnedTable, rules: Rules, grower: Grower) -> None:
    """Take groups until the board is closed. `grower` has this thread's own scratch."""
    own_table, own = as_pointers(table), as_pointers(grower)
    while not tasks.is_closed(own.search.board):
        _take_groups(own_table, rules, own)


@inline
def _share_packing(packing: Packing, shared: Pointer) -> None:
    shared[0], shared[1], shared[2], shared[3], shared[4], shared[5] = packing


@inline
def _shared_packing(shared: Pointer) -> Packing:
    return Packing(int(shared[0]), int(shared[1]), shared[2], shared[3], shared[4], shared[5])


@inline
def _count_groups(table: BinnedTable) -> int:
    """With that of the sparse columns, if there are any."""
    n_groups: int = table.n_groups + (table.group_starts[table.n_groups] < table.n_columns)
    return n_groups


@inline
def _may_split(rules: Rules, packing: Packing, grower: Grower, leaf: int) -> bool:
    may: bool = leaf >= 0 and count_of(packing, grower.leaves.total[leaf]) >= 2 * rules.min_rows
    return may


@inline
def _draw_columns(table: BinnedTable, rules: Rules, grower: Grower, side: int, seed: int) -> None:
    gains, columns = ahead(grower.search.gains, side * table.n_columns), grower.scratch.columns
    is_sampled = rules.columns_per_split < table.n_columns
    for column in range(table.n_columns):
        gains[column] = -1.0 if is_sampled else 0.0
    for drawn in range(rules.columns_per_split if is_sampled else 0):
        swap_in(columns, drawn, table.n_columns, seed)
        gains[columns[drawn]] = 0.0


@inline
def _take_groups(table: BinnedTable, rules: Rules, grower: Grower) -> None:
    search, scratch, n_groups = grower.search, grower.scratch, _count_groups(table)
    while True:
        task = tasks.take(search.board)
        if task < 0:
            return
        # The sparse columns take longest, and so go first.
        group, packing = n_groups - 1 - task % n_groups, _shared_packing(search.packing)
        first, end = table.group_starts[group], table.group_starts[group + 1]
        # Listing the rows anew takes a thread less time than fetching another's list.
        if scratch.listing[0] != task // n_groups + 1:
            expected = count_of(packing, grower.leaves.total[search.leaves[0]])
            scratch.listing[0] = task // n_groups + 1
            scratch.listing[1] = list_cells(table, grower.sample, scratch, expected)
        count_group(table, grower, group, search.leaves[0])
        for side in range(2):
            leaf = search.leaves[side]
            if not _may_split(rules, packing, grower, leaf):
                continue
            histogram, parent = (
                histogram_of(table, search, leaf),
                parent_of(rules, packing, grower, leaf),
            )
            if side:
                counted = histogram_of(table, search, search.leaves[0])
                subtract(histogram, counted, table.starts[first], table.starts[end])
            for column in range(first, end):
                at = side * table.n_columns + column
                if search.gains[at] == 0:
                    search.gains[at], search.merits[at], search.also_left[at] = try_column(
                        table, rules, packing, scratch, parent, histogram, column
                    )
        tasks.finish(search.board)
