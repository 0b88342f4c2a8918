"""Random draws. Each derives from the seed, the tree and the node's path, and from nothing else."""

import numpy as np

from hornbeam.kernels.growing.state import GrowthRules, SortedRows
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.pointers import Pointer, as_pointers

_ROWS, _COLUMNS, _ROOT = range(3)


@inline
def split_seed(seed: int, index: int) -> int:
    """The `index`th number of SplitMix64's stream from `seed`."""
    bits = np.uint64(seed) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inline
def below(bits: int, limit: int) -> int:
    return int(((bits >> 11) & (2**53 - 1)) * 2.0**-53 * limit)


@inline
def root_seed(rules: GrowthRules, tree: int) -> int:
    return split_seed(split_seed(rules.seed, tree), _ROOT)


@inline
def swap_partner(position: int, size: int, seed: int) -> int:
    """The position whose entry a shuffle moves to this one."""
    return position + below(split_seed(seed, position), size - position)


@inline
def swap_in(columns: Pointer, position: int, size: int, seed: int) -> None:
    """One step of a shuffle. Repeating it undoes it."""
    other = swap_partner(position, size, seed)
    columns[position], columns[other] = columns[other], columns[position]


@inline
def draw_rows(table: SortedRows, rules: GrowthRules, tree: int, counts: Pointer) -> None:
    """How often a tree's bootstrap holds each row."""
    for row in range(table.ranked.n_rows):
        counts[row] = rules.draws == 0
    seed = split_seed(split_seed(rules.seed, tree), _ROWS)
    for draw in range(rules.draws):
        bits = split_seed(seed, draw)
        row = below(bits, table.ranked.n_rows)
        # The first draw is always kept, so that no tree is left without a row.
        counts[row] += not rules.thinned or draw == 0 or _is_kept(table, rules, row, bits)


@inline
def _is_kept(table: SortedRows, rules: GrowthRules, row: int, bits: int) -> bool:
    kept: bool = (bits & 2047) < rules.keep[table.labels[row]] * 2048
    return kept


@inline
def draw_columns(n_columns: int, rules: GrowthRules, tree: int, columns: Pointer) -> None:
    """List a tree's columns, ascending, at the start of `columns`."""
    seed = split_seed(split_seed(rules.seed, tree), _COLUMNS)
    chosen = 0
    for column in range(n_columns):
        columns[chosen] = column
        chosen += (
            below(split_seed(seed, column), n_columns - column) < rules.columns_per_tree - chosen
        )


@kernel
def draw(
    table: SortedRows, rules: GrowthRules, tree: int, counts: Pointer, columns: Pointer
) -> None:
    draw_rows(as_pointers(table), as_pointers(rules), tree, as_pointers(counts))
    draw_columns(table.ranked.n_columns, as_pointers(rules), tree, as_pointers(columns))
