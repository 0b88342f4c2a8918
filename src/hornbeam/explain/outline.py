"""The part of a tree that is shown: cut at a depth, and folded where both sides agree."""

from collections.abc import Iterator, Sequence
from copy import copy
from numbers import Integral
from typing import NamedTuple

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature, Indices, Label
from hornbeam.core.wording import counted, percent, printable
from hornbeam.explain.conditions import Condition, Conditions
from hornbeam.explain.origins import Levels, dummy_levels
from hornbeam.model import Model
from hornbeam.predictors.forest import ClassForest
from hornbeam.predictors.tree import ClassTree


class Branch(NamedTuple):
    node: int
    depth: int
    condition: Condition | None  # what leads here from the parent; None at the root
    is_end: bool  # nothing is shown below it
    label: int  # a position in the classes


class Outline:
    """A tree with the names to show it by. Iterating gives its branches in preorder."""

    def __init__(
        self,
        tree: ClassTree,
        features: Sequence[Feature],
        classes: Sequence[Label],
        levels: Levels | None = None,
        *,
        max_depth: int | None = None,
        fold: bool = False,
    ) -> None:
        if max_depth is not None and max_depth < 0:
            raise InputError(f"The depth to show must be 0 or more, not {max_depth}.")
        self.tree = tree
        self.classes = classes
        self.conditions = Conditions(tree, features, levels)
        self.max_depth = max_depth
        self._fold = fold
        self._verdicts = self._find_verdicts(max_depth)

    def __iter__(self) -> Iterator[Branch]:
        pending: list[tuple[int, int, Condition | None]] = [(0, 0, None)]
        while pending:
            node, depth, condition = pending.pop()
            verdict = int(self._verdicts[node])
            label = verdict if verdict >= 0 else int(self.tree.label[node])
            yield Branch(node, depth, condition, verdict >= 0, label)
            if verdict < 0:
                left, right = self.conditions.sides(node)
                pending.append((int(self.tree.right[node]), depth + 1, right))
                pending.append((node + 1, depth + 1, left))

    def within(self, most_ends: int, most_depth: int) -> "Outline":
        """This outline, cut at the greatest depth that keeps it within both sizes."""
        depth, ends, nodes = 0, 1, np.zeros(1, np.intp)
        while len(splits := nodes[self._verdicts[nodes] < 0]):
            if ends + len(splits) > most_ends or depth == most_depth:
                cut = copy(self)
                cut.max_depth, cut._verdicts = depth, self._find_verdicts(depth)
                return cut
            depth, ends = depth + 1, ends + len(splits)
            nodes = np.concatenate([splits + 1, self.tree.right[splits]])
        return self

    def label_text(self, branch: Branch) -> str:
        return printable(self.classes[branch.label])

    def purity(self, branch: Branch) -> float:
        """The share of the branch's training weight that has its label."""
        return float(self.tree.probabilities[branch.node, branch.label])

    def support_text(self, branch: Branch) -> str:
        rows = counted(int(self.tree.rows[branch.node]), "row")
        return f"{rows}, {percent(self.purity(branch))}"

    def is_cut(self, branch: Branch) -> bool:
        """Whether the depth limit hides splits below the branch."""
        return branch.depth == self.max_depth and not self.tree.is_leaf[branch.node]

    def _find_verdicts(self, max_depth: int | None) -> Indices:
        """For each node at which the outline ends, its label; -1 for the others."""
        tree = self.tree
        ends = tree.is_leaf
        if max_depth is not None:
            ends = ends | (tree.depth == max_depth)
        verdicts = np.where(ends, tree.label, -1)
        if self._fold:
            for splits in tree.splits_upward():
                agree = splits[
                    ~ends[splits] & (verdicts[splits + 1] == verdicts[tree.right[splits]])
                ]
                verdicts[agree] = verdicts[agree + 1]
        return verdicts


def outline_of(
    model: Model, tree: int = 0, max_depth: int | None = None, fold: bool = False
) -> Outline:
    forest = model.predictor
    if not isinstance(forest, ClassForest):
        raise InputError(f"A {model.provenance.learner} model has coefficients, not a tree.")
    if not (isinstance(tree, Integral) and 0 <= tree < len(forest)):
        raise InputError(
            f"There is no tree {tree}: the model has {counted(len(forest), 'tree')}, "
            "numbered from 0."
        )
    levels = dummy_levels(model.steps, model.schema.features)
    return Outline(
        forest.tree(tree), model.features, model.classes, levels, max_depth=max_depth, fold=fold
    )
