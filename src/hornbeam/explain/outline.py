"""The part of a tree that is shown: cut at a depth, and folded where both sides agree."""

from collections.abc import Iterator, Sequence
from copy import copy
from numbers import Integral
from typing import NamedTuple, cast

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature, Indices
from hornbeam.core.wording import counted
from hornbeam.explain.conditions import Condition, Conditions
from hornbeam.explain.origins import Levels, dummy_levels
from hornbeam.explain.outcomes import Amounts, Classes, Means, Outcome, Outcomes
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.structure import Ensemble
from hornbeam.predictors.tree import ClassTree, NumberTree


class Branch(NamedTuple):
    node: int
    depth: int
    condition: Condition | None  # what leads here from the parent; None at the root
    is_end: bool  # nothing is shown below it
    outcome: Outcome
    hidden_leaves: int  # below it, if the depth limit cuts it off; else 0

    @property
    def cut_text(self) -> str:
        return f"{self.hidden_leaves:,} leaves below"

    def end_text(self, *, counts: bool) -> str:
        support = f"  ({self.outcome.support})" * counts
        return self.outcome.text + support + f"  ... {self.cut_text}" * bool(self.hidden_leaves)


class Outline:
    """A tree with the names to show it by. Iterating gives its branches in preorder."""

    def __init__(
        self,
        outcomes: Outcomes,
        features: Sequence[Feature],
        levels: Levels | None = None,
        *,
        max_depth: int | None = None,
        fold: bool = False,
    ) -> None:
        if max_depth is not None and max_depth < 0:
            raise InputError(f"The depth to show must be 0 or more, not {max_depth}.")
        self.tree, self._outcomes = outcomes.tree, outcomes
        self.conditions = Conditions(self.tree, features, levels)
        self.max_depth = max_depth
        self._fold = fold
        self._verdicts = self._find_verdicts(max_depth)

    def __iter__(self) -> Iterator[Branch]:
        pending: list[tuple[int, int, Condition | None]] = [(0, 0, None)]
        while pending:
            node, depth, condition = pending.pop()
            verdict = int(self._verdicts[node])
            code = verdict if verdict >= 0 else int(self._outcomes.codes[node])
            hidden = self._hidden_leaves(node) if verdict >= 0 else 0
            yield Branch(
                node, depth, condition, verdict >= 0, self._outcomes.at(node, code), hidden
            )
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

    def _hidden_leaves(self, node: int) -> int:
        """Also where folding has merged branches that the depth limit cut."""
        if self.max_depth is None:
            return 0
        last = node
        while not self.tree.is_leaf[last]:
            last = int(self.tree.right[last])
        is_cut = self.tree.depth[node : last + 1].max() > self.max_depth
        return (last - node) // 2 + 1 if is_cut else 0

    def _find_verdicts(self, max_depth: int | None) -> Indices:
        """For each node at which the outline ends, its outcome's code; -1 for the others."""
        tree = self.tree
        ends = tree.is_leaf
        if max_depth is not None:
            ends = ends | (tree.depth == max_depth)
        verdicts = np.where(ends, self._outcomes.codes, -1)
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
    trees = model.predictor
    if not isinstance(trees, Ensemble):
        raise InputError(f"A {model.provenance.learner} model has coefficients, not a tree.")
    if not (isinstance(tree, Integral) and 0 <= tree < len(trees)):
        raise InputError(
            f"There is no tree {tree}: the model has {counted(len(trees), 'tree')}, "
            "numbered from 0."
        )
    levels = dummy_levels(model.steps, model.schema.features)
    return Outline(_outcomes(model, tree), model.features, levels, max_depth=max_depth, fold=fold)


def _outcomes(model: Model, index: int) -> Outcomes:
    if isinstance(model.predictor, Boosted):
        return Amounts(model.predictor, index, model.output)
    tree, made = cast(Forest, model.predictor).tree(index), model.provenance
    # Weights may add up to a leaf's rows without each being 1, as balanced classes' do at the root.
    is_weighted = bool(
        made.settings.get("class_weight")
        or made.recipe.get("weights")
        or (tree.weight != tree.rows).any()
    )
    if isinstance(tree, ClassTree):
        return Classes(tree, model.classes, is_weighted)
    return Means(cast(NumberTree, tree), is_weighted)
