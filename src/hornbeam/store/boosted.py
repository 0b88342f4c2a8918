"""Boosted trees in the file."""

import numpy as np

from hornbeam.core.schema import Feature
from hornbeam.core.target import Target
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.linear import SCORE_LIMIT
from hornbeam.predictors.nodes import LeafValues
from hornbeam.predictors.output import Output
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import require
from hornbeam.store.header import BoostedEntry
from hornbeam.store.trees import ascends_in_runs, read_nodes, read_weights, write_nodes


def write_boosted(boosted: Boosted, output: Output, arrays: ArrayWriter) -> BoostedEntry:
    return BoostedEntry(
        **write_nodes(boosted.nodes, arrays),
        leaf_entries=arrays.add(boosted.values.counts),
        entry_output=arrays.add(boosted.values.outputs),
        entry_value=arrays.add(boosted.values.values),
        base=arrays.add(boosted.base),
        leaf_weight=arrays.add(boosted.leaf_weights),
        member_ends=arrays.add(boosted.member_ends),
        losses=arrays.add(boosted.losses),
        held_out_losses=arrays.add(boosted.held_out_losses),
        link=output.link,
    )


def read_boosted(
    entry: BoostedEntry, arrays: ArrayReader, features: tuple[Feature, ...], target: Target
) -> tuple[Boosted, Output]:
    n_outputs, (nodes, category_counts) = target.n_outputs, read_nodes(entry, arrays, features)
    require((entry.link == "softmax") == bool(target.classes), "its link is not its target's")
    n_leaves, n_trees = len(nodes.rows), len(nodes.rows) - len(nodes.threshold)
    counts = arrays.integers(entry.leaf_entries, "leaf_entries", n_leaves, 1, n_outputs)
    n_entries = int(counts.sum(dtype=np.int64))
    outputs = arrays.integers(entry.entry_output, "entry_output", n_entries, 0, n_outputs - 1)
    require(ascends_in_runs(outputs, counts), "a leaf's outputs are out of order")
    values, base = (
        arrays.floats(entry.entry_value, "entry_value", n_entries),
        arrays.floats(entry.base, "base", n_outputs),
    )
    with np.errstate(over="ignore"):
        require(
            np.abs(values).sum() + np.abs(base).sum() < SCORE_LIMIT, "its scores are not finite"
        )
    ends = arrays.integers(
        entry.member_ends, "member_ends", entry.member_ends.length, 0, n_trees
    ).astype(np.int64)
    require(
        len(ends) > 0 and ends[-1] == n_trees and (np.diff(ends) >= 0).all(),
        "its members are out of order",
    )
    losses, held_out = (
        arrays.floats(each, "losses", each.length) for each in (entry.losses, entry.held_out_losses)
    )
    require(np.isfinite(np.r_[losses, held_out]).all(), "a loss is not finite")
    leaves = LeafValues(arrays.unpack(counts, np.int16), arrays.unpack(outputs, np.int16), values)
    weights = read_weights(entry.leaf_weight, arrays, "leaf_weight", n_leaves)
    boosted = Boosted(
        nodes, category_counts, n_outputs, leaves, base, weights, ends, losses, held_out
    )
    return boosted, Output(target, entry.link)
