"""A tree's nodes as records in the user's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from hornbeam.core.schema import Feature, Label
from hornbeam.predictors.tree import ClassTree, NumberTree, Tree


@dataclass(frozen=True)
class TreeNode:
    """A node. The fields from `column` on are None where they do not apply, as at a leaf."""

    depth: int
    rows: int
    impurity: float
    class_weights: dict[Label, float]  # empty in a regression tree
    label: Label  # its class, or its mean
    column: str | None = None
    threshold: float | None = None  # a number goes left if it is at most this
    categories: tuple[str, ...] | None = None  # those that go left
    missing_left: bool | None = None
    left: int | None = None  # the children's positions among the nodes
    right: int | None = None


def describe_nodes(
    tree: Tree, features: Sequence[Feature], classes: Sequence[Label]
) -> list[TreeNode]:
    def describe(node: int) -> TreeNode:
        weights: dict[Label, float] = {}
        if isinstance(tree, ClassTree):
            weights = dict(zip(classes, tree.class_weights[node].tolist(), strict=True))
            label = classes[tree.label[node]]
        else:
            label = float(cast(NumberTree, tree).mean[node])
        impurity = float(tree.impurity[node])
        vote = int(tree.depth[node]), int(tree.rows[node]), impurity, weights, label
        if tree.is_leaf[node]:
            return TreeNode(*vote)
        feature = features[tree.column[node]]
        names = feature.categories
        return TreeNode(
            *vote,
            column=feature.name,
            threshold=None if names else float(tree.threshold[node]),
            categories=tuple(names[code] for code in tree.categories(node)) if names else None,
            missing_left=bool(tree.missing_left[node]),
            left=node + 1,
            right=int(tree.right[node]),
        )

    return [describe(node) for node in range(len(tree))]
