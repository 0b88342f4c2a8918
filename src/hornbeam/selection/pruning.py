"""A tree pruned as strongly as cross-validation advises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.core.folds import Fold, TooFewRows
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats
from hornbeam.evaluation.cross_validation import FoldResult
from hornbeam.evaluation.metrics import METRICS, merit
from hornbeam.evaluation.sweep import try_values
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model

_STRONGEST = 0.05
_STRENGTHS = 14


@dataclass(frozen=True)
class PrunedTree:
    tree: Pipeline
    metric: str

    def choose(
        self, rows: Dataset, executor: Executor = LOCAL, progress: Progress | None = None
    ) -> tuple[Pipeline, None]:
        try:
            folds = rows.folds()
        except TooFewRows:
            return self.tree, None
        return best_pruning(self.tree, rows, folds, self.metric, executor, progress)[0], None

    def fit(self, rows: Dataset) -> Model:
        return self.choose(rows)[0].fit(rows)

    @property
    def n_jobs(self) -> int | None:
        return self.tree.n_jobs

    def share_cores(self, jobs: int) -> tuple["PrunedTree", int]:
        tree, threads = self.tree.share_cores(jobs)
        return replace(self, tree=tree), threads


def best_pruning(
    tree: Pipeline,
    rows: Dataset,
    folds: Sequence[Fold],
    metric: str,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> tuple[Pipeline, Sequence[FoldResult]]:
    """The tree with the best `ccp_alpha`, the strongest among equals, and a trial on each fold.

    Each trial has the strength that the other folds favour, so the search does not flatter it.
    """
    # A split that sets one row apart gains about 1 / rows, so weaker pruning changes little.
    steps = np.geomspace(0.5 / len(rows), _STRONGEST, _STRENGTHS)
    alphas = sorted({0.0, *(float(f"{alpha:.2g}") for alpha in steps)})
    results = try_values(tree, rows, folds, "ccp_alpha", alphas, metric, False, executor, progress)
    scores = [[merit(metric, METRICS[metric](result.test)) for result in some] for some in results]
    by_fold = np.nan_to_num(scores).T

    def favourite(totals: Floats) -> int:
        return int(np.flatnonzero(totals >= totals.max() - 1e-12)[-1])

    totals = by_fold.sum(axis=0)
    fair = [results[favourite(totals - own)][fold] for fold, own in enumerate(by_fold)]
    return tree.having(ccp_alpha=alphas[favourite(totals)]), fair
