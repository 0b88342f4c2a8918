"""Turning small trees into the tests that the sweeping kernel puts to blocks of rows."""

import numpy as np

from hornbeam.core.schema import Flags, Floats, Indices
from hornbeam.kernels.boosting.state import BINS
from hornbeam.kernels.predicting.sweep import BLOCK, CATEGORIES_PER_PLANE, Tests
from hornbeam.kernels.predicting.walk import PackedTrees
from hornbeam.predictors.nodes import LEAF, LeafValues, Nodes, run_positions

_RUN = BINS - 1  # thresholds; a byte holds a value's rank among them
_MOST_LEAVES = 256
_MOST_CATEGORIES = 256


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
    splits, tree = np.flatnonzero(~is_leaf), np.repeat(np.arange(len(sizes)), sizes - 1)
    columns = nodes.column[splits]
    counts, is_walked = category_counts[columns], sizes > _MOST_LEAVES
    if is_walked.mean() > 0.5:
        return None
    is_walked[tree[counts > _MOST_CATEGORIES]] = True

    numbers = np.flatnonzero(~is_walked[tree] & (counts == 0))
    run_columns, thresholds, runs, ranks = _runs(columns[numbers], nodes.threshold[numbers])
    planes = 2 * runs + nodes.missing_left[numbers]
    parts = [(numbers, planes, np.full_like(runs, -1), ranks - BINS // 2)]
    of_categories = ~is_walked[tree] & (counts > 0)
    category_columns, category_planes = np.unique(columns[of_categories]), [2 * len(run_columns)]
    listed = np.where(counts > 0, nodes.threshold, 0).astype(np.intp)
    for column in category_columns:
        own = np.flatnonzero(of_categories & (columns == column))
        masks = _right_masks(nodes.categories, listed, own, int(category_counts[column]))
        split, plane = masks.nonzero()
        parts.append((own[split], category_planes[-1] + plane, masks[split, plane], 0 * split))
        category_planes.append(category_planes[-1] + masks.shape[1])

    split, planes, masks, limits = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(split, stable=True)
    node = splits[split]
    right = node + (packed.words[2 * node + 1] >> 32)
    sides = leaves_before[[node, right]] - first_leaves[tree[split]]
    return Tests(
        run_columns=run_columns,
        thresholds=thresholds,
        category_columns=category_columns.astype(np.int64),
        category_counts=category_counts[category_columns].astype(np.int64),
        category_planes=np.array(category_planes),
        planes=(planes[order] * BLOCK).astype(np.int32),
        operands=np.column_stack([masks, limits, *sides]).astype(np.uint8)[order].ravel(),
        starts=np.r_[0, np.cumsum(np.bincount(tree[split], minlength=len(sizes)))],
        is_walked=is_walked.view(np.uint8),
        first_leaves=first_leaves,
        outputs=outputs.astype(np.int64),
        width=width,
    )


def _runs(columns: Indices, thresholds: Floats) -> tuple[Indices, Floats, Indices, Indices]:
    """Each run's column and thresholds, and each split's run and rank in it."""
    values, places = np.unique(thresholds, return_inverse=True)
    pairs, pair = np.unique(columns.astype(np.int64) << 32 | places, return_inverse=True)
    pair_columns = pairs >> 32
    ranks = (np.arange(len(pairs)) - pair_columns.searchsorted(pair_columns)) % _RUN
    runs, run_columns = np.cumsum(ranks == 0) - 1, pair_columns[ranks == 0]
    padded = np.full(len(run_columns) * BINS, np.inf)
    padded[runs * BINS + ranks] = values[pairs & 0xFFFFFFFF]
    return run_columns, padded, runs[pair], ranks[pair]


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
