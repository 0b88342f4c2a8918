"""A tree pruned as strongly as cross-validation advises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from hornbeam.core.folds import Fold, TooFewRows
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Indices
from hornbeam.evaluation.answers import beside_labels
from hornbeam.evaluation.cross_validation import on_folds
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.nodes import LeafValues
from hornbeam.predictors.output import Output
from hornbeam.predictors.tree import Tree
from hornbeam.selection.judge import Judge, Selection

_STRONGEST = 0.05
_STRENGTHS = 14


@dataclass(frozen=True)
class PrunedTree:
    tree: Pipeline
    metric: str

    def choose(
        self, rows: Dataset, executor: Executor = LOCAL, progress: Progress | None = None
    ) -> Selection:
        try:
            folds = rows.folds()
        except TooFewRows:
            return Selection(self.tree)
        return best_pruning(self.tree, rows, folds, self.metric, executor, progress)

    def fit(self, rows: Dataset) -> Model:
        return self.choose(rows).pipeline.fit(rows)

    @property
    def n_jobs(self) -> int | None:
        return self.tree.n_jobs

    def share_cores(self, jobs: int) -> tuple["PrunedTree", int]:
        tree, threads = self.tree.share_cores(jobs)
        return replace(self, tree=tree), threads


class _FoldTree(NamedTuple):
    """One fold's unpruned tree, which answers for its test rows at any strength of pruning."""

    values: LeafValues  # of the nodes at which pruning can stop a test row
    ends: Indices  # strengths by the leaves that test rows reach: which of those nodes it is
    leaves: Indices  # for each test row, which of those leaves it reaches
    truth: Answers
    output: Output

    def answers(self, strength: int) -> Answers:
        values = self.values.dense(self.ends[strength], self.output.target.n_outputs)
        predicted, probabilities = self.output.answer(values[self.leaves])
        return replace(self.truth, predicted=predicted, probabilities=probabilities)


def best_pruning(
    tree: Pipeline,
    rows: Dataset,
    folds: Sequence[Fold],
    metric: str,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> Selection:
    """The tree with the best `ccp_alpha`, the strongest among equals."""
    # One wrong pure leaf makes log loss huge, so the squared error stands in for it.
    judge = Judge.of(metric, rows.target.squared_error, tree, rows, folds)
    # A split that sets one row apart gains about 1 / rows, so weaker pruning changes little.
    steps = np.geomspace(0.5 / len(rows), _STRONGEST, _STRENGTHS) * rows.target.impurity_unit(
        rows.labels
    )
    alphas = sorted({0.0, *(float(f"{alpha:.2g}") for alpha in steps)}, reverse=True)
    grown = on_folds(_grow, tree.having(ccp_alpha=0.0), rows, folds, (alphas,), executor, progress)
    cards = [judge.card([fold.answers(at) for fold in grown]) for at in range(len(alphas))]
    answers = [fold.answers(judge.pick(cards, without=at)) for at, fold in enumerate(grown)]
    best = judge.pick(cards)
    own = [fold.answers(best) for fold in grown]
    return Selection(tree.having(ccp_alpha=alphas[best]), None, answers, None, own)


def _grow(pipeline: Pipeline, train: Dataset, test: Dataset, alphas: list[float]) -> _FoldTree:
    model = pipeline.fit(train)
    forest = cast(Forest, model.predictor)
    tree, leaves = forest.only_tree, forest.leaves(model.prepare(test.matrix), pipeline.n_jobs)
    reached, leaves = np.unique(leaves[:, 0], return_inverse=True)
    nodes, ends = np.unique([_ends(tree, alpha)[reached] for alpha in alphas], return_inverse=True)
    truth = beside_labels(test, test.labels, None)
    return _FoldTree(tree.values_at(nodes), ends, leaves, truth, model.output)


def _ends(tree: Tree, alpha: float) -> Indices:
    """In preorder, a pruned subtree directly follows the node that becomes a leaf."""
    is_pruned = tree.is_pruned(alpha) & ~tree.is_leaf
    is_below = np.zeros(len(tree), bool)
    is_below[tree.left[is_pruned]] = is_below[tree.right[is_pruned]] = True
    return np.maximum.accumulate(np.where(is_below, 0, np.arange(len(tree), dtype=np.int32)))
