"""Turning small trees into the tests that the sweeping kernel puts to blocks of rows."""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices
from hornbeam.kernels.predicting.sweep import BLOCK, CATEGORIES_PER_PLANE, LOWEST_RANK, Tests
from hornbeam.kernels.predicting.walk import PackedTrees
from hornbeam.kernels.runtime.keys import MISSING_KEY, keys_of
from hornbeam.predictors.nodes import LEAF, LeafValues, Nodes, run_positions

_RUN = 255  # thresholds; a byte holds a value's rank among them
_MOST_LEAVES = 256
_MOST_CATEGORIES = 256
_LOOKUP_PER_LISTED = 16  # bytes
_MOST_RUNS_PER_TREE = 3  # past this, ranking the values takes longer than walking the trees
_MOST_WALKED = 0.2  # the share of trees; a sweep walks them slowly, a row at a time


class _Splits(NamedTuple):
    """Arrays with an entry for each split."""

    tree: Indices
    column: Indices
    first_leaf: Indices  # counted within its tree
    right_leaf: Indices  # the first of its right side
    listed: Indices  # how many categories go left


def tests_of(
    nodes: Nodes, category_counts: Indices, leaves: LeafValues, n_outputs: int, packed: PackedTrees
) -> Tests | None:
    """None unless most trees are small, and leaves hold a tree's one output or all outputs."""
    is_leaf = nodes.column == LEAF
    leaves_before = np.cumsum(is_leaf) - is_leaf
    first_leaves = leaves_before[packed.roots]
    sizes, width = np.diff(first_leaves, append=len(nodes.rows)), int(leaves.counts[0])
    if (leaves.counts != width).any() or width not in (1, n_outputs):
        return None
    outputs = leaves.outputs[first_leaves * width]
    if (leaves.outputs[::width] != np.repeat(outputs, sizes)).any():
        return None
    node, tree = np.flatnonzero(~is_leaf), np.repeat(np.arange(len(sizes)), sizes - 1)
    sides = leaves_before[[node, node + (packed.words[2 * node + 1] >> 32)]] - first_leaves[tree]
    counts = category_counts[nodes.column[node]]
    listed = np.where(counts > 0, nodes.threshold, 0).astype(np.intp)
    splits = _Splits(tree, nodes.column[node], sides[0], sides[1], listed)

    has_many, is_walked = (
        np.isin(np.arange(len(sizes)), tree[counts > _MOST_CATEGORIES]),
        sizes > _MOST_LEAVES,
    )
    lookup_starts, lookups = _lookups(nodes, category_counts, splits, has_many & ~is_walked)
    is_walked |= has_many & (lookup_starts < 0)
    if is_walked.mean() > _MOST_WALKED:
        return None
    is_tested = ~(is_walked | has_many)[tree]
    numbers = np.flatnonzero(is_tested & (counts == 0))
    run_columns, run_starts, thresholds, runs, ranks = _runs(
        splits.column[numbers], nodes.threshold[numbers]
    )
    if len(run_columns) > _MOST_RUNS_PER_TREE * len(sizes):
        return None
    planes = 2 * runs + nodes.missing_left[numbers]
    parts = [(numbers, planes, np.full_like(runs, -1), ranks + LOWEST_RANK)]
    category_columns, category_planes = (
        np.unique(splits.column[is_tested & (counts > 0)]),
        [2 * len(run_columns)],
    )
    for column in category_columns:
        own = np.flatnonzero(is_tested & (splits.column == column))
        masks = _right_masks(nodes.categories, listed, own, int(category_counts[column]))
        split, plane = masks.nonzero()
        parts.append((own[split], category_planes[-1] + plane, masks[split, plane], 0 * split))
        category_planes.append(category_planes[-1] + masks.shape[1])

    split, planes, masks, limits = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(split, stable=True)
    return Tests(
        run_columns=run_columns,
        run_starts=run_starts,
        thresholds=thresholds,
        category_columns=category_columns.astype(np.int64),
        category_planes=np.array(category_planes),
        planes=(planes[order] * BLOCK).astype(np.int64),
        operands=np.column_stack([masks, limits, *sides[:, split]]).astype(np.uint8)[order].ravel(),
        order=np.argsort(outputs, stable=True),
        roots=packed.roots,
        starts=np.r_[0, np.cumsum(np.bincount(tree[split], minlength=len(sizes)))],
        is_walked=is_walked.view(np.uint8),
        lookup_starts=lookup_starts,
        first_leaves=first_leaves,
        outputs=outputs.astype(np.int64),
        lookups=lookups,
        category_counts=category_counts.astype(np.int64),
        width=width,
    )


def _lookups(
    nodes: Nodes, category_counts: Indices, splits: _Splits, wanted: Flags
) -> tuple[Indices, Indices]:
    """Of the wanted trees, those that split on one column and list a fair part of it get one."""
    starts, lookups, ends = np.full(len(wanted), -1), bytearray(), np.cumsum(splits.listed)
    for tree in np.flatnonzero(wanted):
        own = np.arange(*splits.tree.searchsorted([tree, tree + 1]))
        size = category_counts[splits.column[own[0]]] + 1
        if np.ptp(splits.column[own]) or size > _LOOKUP_PER_LISTED * splits.listed[own].sum():
            continue
        leaves = np.zeros(size, np.uint8)
        for split in own:
            moves = leaves == splits.first_leaf[split]
            moves[nodes.categories[ends[split] - splits.listed[split] : ends[split]]] = False
            leaves[moves] = splits.right_leaf[split]
        starts[tree] = len(lookups)
        lookups += leaves.data
    return starts, np.array(lookups, np.uint8)


def _runs(columns: Indices, thresholds: Floats) -> tuple[Indices, ...]:
    """Each run's column, start and thresholds, and each split's run and rank in it."""
    values, places = np.unique(thresholds, return_inverse=True)
    pairs, pair = np.unique(columns.astype(np.int64) << 32 | places, return_inverse=True)
    pair_columns = pairs >> 32
    ranks = (np.arange(len(pairs)) - pair_columns.searchsorted(pair_columns)) % _RUN
    runs, run_columns = np.cumsum(ranks == 0) - 1, pair_columns[ranks == 0]
    starts = np.r_[0, np.cumsum(1 << np.frexp(np.bincount(runs))[1], dtype=np.int64)]
    padded = np.full(starts[-1], MISSING_KEY)
    padded[starts[runs] + ranks] = keys_of(values)[pairs & 0xFFFFFFFF]
    return run_columns, starts, padded, runs[pair], ranks[pair]


def _right_masks(
    categories: Indices, listed: Indices, splits: Indices, n_categories: int
) -> Indices:
    """Those splits by planes: the bits of the categories that go right. Missing comes last."""
    n_planes = n_categories // CATEGORIES_PER_PLANE + 1
    goes_right: Flags = np.ones((len(splits), n_planes * CATEGORIES_PER_PLANE), bool)
    owners = np.repeat(np.arange(len(splits)), listed[splits])
    goes_right[owners, categories[run_positions(listed, splits)]] = False
    bits = goes_right.reshape(len(splits), n_planes, CATEGORIES_PER_PLANE)
    return np.packbits(bits, axis=2, bitorder="little")[:, :, 0]
