"""Trees written out by hand, so that what they should show is known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.core.provenance import Provenance
from hornbeam.core.schema import Feature, Schema
from hornbeam.core.target import ClassTarget
from hornbeam.learners.kinds import kinds_named
from hornbeam.model import Model
from hornbeam.predictors.forest import ClassForest
from hornbeam.predictors.nodes import LEAF, ClassVotes, Nodes, join_trees


class Split(NamedTuple):
    column: int
    test: float | set  # a threshold, or the codes that go left
    left: "Split | list"  # a leaf is a list of class weights
    right: "Split | list"
    missing_left: bool = False


def number(name, **details):
    return Feature(name, name, **details)


def category(name, *categories, **details):
    return Feature(name, name, categories, **details)


def forest_of(features, *roots, voting="soft"):
    fields = {name: [] for name in Nodes._fields + ClassVotes._fields}
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        if isinstance(node, Split):
            codes = sorted(node.test) if isinstance(node.test, set) else None
            fields["column"].append(node.column)
            fields["threshold"].append(node.test if codes is None else len(codes))
            fields["missing_left"].append(node.missing_left)
            fields["categories"] += codes or []
            pending += [node.right, node.left]
        else:
            n_classes, present = len(node), np.flatnonzero(node)
            fields["column"].append(LEAF)
            fields["rows"].append(max(1, round(sum(node))))
            fields["counts"].append(len(present))
            fields["classes"] += list(present)
            fields["weights"] += [node[k] for k in present]
    fields["label"] = [0] * len(fields["column"])
    counts = np.array([len(feature.categories or ()) for feature in features])
    lists = [kind._make(map(fields.get, kind._fields)) for kind in (Nodes, ClassVotes)]
    nodes, votes = join_trees([lists])
    forest = ClassForest(nodes, counts, n_classes, votes, "gini", voting)
    labels = np.concatenate([tree.class_weights.argmax(axis=1) for tree in forest])
    return replace(forest, votes=votes._replace(label=labels.astype("i2")))


def tree_of(features, root):
    return forest_of(features, root).tree(0)


def staircase(steps):
    """The tree for x = 0, 1, ... with alternating labels: as deep as it has rows."""
    node = [1 - steps % 2, steps % 2]
    for step in reversed(range(steps)):
        node = Split(0, step + 0.5, [1 - step % 2, step % 2], node)
    return node


def model_of(columns, predictor, classes, steps=(), learner="tree"):
    provenance = Provenance(learner, {}, 0, "", 10, len(columns))
    output = kinds_named(learner, "classification")[0]().output(ClassTarget("y", tuple(classes)))
    return Model(Schema(tuple(columns)), tuple(steps), predictor, output, provenance)


def tree_model(columns, *roots, classes=("no", "yes"), steps=(), voting="soft"):
    features = model_of(columns, None, classes, steps).features
    forest = forest_of(features, *roots, voting=voting)
    return model_of(columns, forest, classes, steps, "tree" if len(roots) == 1 else "forest")


def from_scikit_learn(estimator, node=0):
    tree = estimator.tree_
    if tree.children_left[node] < 0:
        return list(tree.value[node, 0] * tree.weighted_n_node_samples[node])
    left = from_scikit_learn(estimator, tree.children_left[node])
    right = from_scikit_learn(estimator, tree.children_right[node])
    return Split(tree.feature[node], tree.threshold[node], left, right)
