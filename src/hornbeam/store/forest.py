"""A forest of classification or regression trees in the file."""

import numpy as np

from hornbeam.core.limits import MAX_TARGET
from hornbeam.core.schema import Feature
from hornbeam.core.target import Target
from hornbeam.predictors.forest import ClassForest, NumberForest
from hornbeam.predictors.nodes import VOTE_TYPES, ClassVotes, LeafMeans
from hornbeam.predictors.output import Output
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import all_between, require
from hornbeam.store.header import ForestEntry, RegressionForestEntry
from hornbeam.store.trees import ascends_in_runs, read_nodes, read_weights, write_nodes


def write_forest(forest: ClassForest, output: Output, arrays: ArrayWriter) -> ForestEntry:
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
) -> tuple[ClassForest, Output]:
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
    forest = ClassForest(nodes, category_counts, n_classes, votes, entry.criterion, entry.voting)
    return forest, Output(target, ties=entry.ties)


def write_regression_forest(
    forest: NumberForest, output: Output, arrays: ArrayWriter
) -> RegressionForestEntry:
    return RegressionForestEntry(
        **write_nodes(forest.nodes, arrays),
        leaf_weight=arrays.add(forest.votes.weights),
        leaf_mean=arrays.add(forest.votes.means),
        leaf_variance=arrays.add(forest.votes.variances),
    )


def read_regression_forest(
    entry: RegressionForestEntry, arrays: ArrayReader, features: tuple[Feature, ...], target: Target
) -> tuple[NumberForest, Output]:
    require(not target.classes, "its trees give numbers, but it has classes")
    nodes, category_counts = read_nodes(entry, arrays, features)
    weights = read_weights(entry.leaf_weight, arrays, "leaf_weight", len(nodes.rows))
    means = arrays.floats(entry.leaf_mean, "leaf_mean", len(weights))
    require(all_between(means, -MAX_TARGET, MAX_TARGET), "leaf_mean is out of range")
    variances = arrays.floats(entry.leaf_variance, "leaf_variance", len(weights))
    require(all_between(variances, 0, 4 * MAX_TARGET**2), "leaf_variance is out of range")
    leaves = LeafMeans(weights, means, variances)
    return NumberForest(nodes, category_counts, 1, leaves), Output(target)
