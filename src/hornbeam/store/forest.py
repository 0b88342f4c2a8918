"""A forest of classification trees in the file."""

import numpy as np

from hornbeam.core.schema import Feature
from hornbeam.core.target import Target
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.nodes import VOTE_TYPES, ClassVotes
from hornbeam.predictors.output import Output
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import require
from hornbeam.store.header import ForestEntry
from hornbeam.store.trees import ascends_in_runs, read_nodes, read_weights, write_nodes


def write_forest(forest: Forest, output: Output, arrays: ArrayWriter) -> ForestEntry:
    return ForestEntry(
        **write_nodes(forest.nodes, arrays),
        criterion=forest.criterion,
        voting=forest.voting,
        ties=output.ties,
        node_class=arrays.add(forest.votes.label),
        leaf_votes=arrays.add(forest.votes.counts),
        vote_class=arrays.add(forest.votes.classes),
        vote_weight=arrays.add(forest.votes.weights),
    )


def read_forest(
    entry: ForestEntry, arrays: ArrayReader, features: tuple[Feature, ...], target: Target
) -> tuple[Forest, Output]:
    require(bool(target.classes), "its trees vote for classes that it does not have")
    n_classes, (nodes, category_counts) = len(target.classes), read_nodes(entry, arrays, features)
    label = arrays.integers(entry.node_class, "node_class", len(nodes.column), 0, n_classes - 1)
    counts = arrays.integers(entry.leaf_votes, "leaf_votes", len(nodes.rows), 1, n_classes)
    n_votes = int(counts.sum(dtype=np.int64))
    classes = arrays.integers(entry.vote_class, "vote_class", n_votes, 0, n_classes - 1)
    require(ascends_in_runs(classes, counts), "a leaf's classes are out of order")
    label, counts, classes = map(arrays.unpack, (label, counts, classes), VOTE_TYPES)
    votes = ClassVotes(
        label, counts, classes, read_weights(entry.vote_weight, arrays, "vote_weight", n_votes)
    )
    forest = Forest(nodes, category_counts, n_classes, votes, entry.criterion, entry.voting)
    return forest, Output(target, ties=entry.ties)
