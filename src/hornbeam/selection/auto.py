"""Choosing among the kinds of model, and among their settings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hornbeam.core.folds import Fold, TooFewRows
from hornbeam.core.progress import Progress, reporting, stage
from hornbeam.evaluation.answers import answers_of
from hornbeam.evaluation.comparison import measure, rank
from hornbeam.evaluation.cross_validation import FoldResult, cross_validate, out_of_bag_voters
from hornbeam.evaluation.metrics import merit
from hornbeam.evaluation.results import Comparison
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model
from hornbeam.selection.pruning import best_pruning

# The choice looks at a sample of a larger table.
_MOST_ROWS = 40_000
_MOST_CELLS = 4_000_000
# Up to this size, more trees cost little.
_ROWS_FOR_MORE_TREES = 100_000
_CELLS_TO_TRY_MORE_TREES = 100_000
_MORE_TREES = 300
_LEAF_SIZES = (4, 10, 25)


class _Entry(NamedTuple):
    pipeline: Pipeline
    results: Sequence[FoldResult]


@dataclass(frozen=True)
class Auto:
    pipelines: tuple[Pipeline, ...]  # the first wins a tie; with too few rows, the last is taken
    metric: str
    fixed: frozenset[str] = frozenset()  # settings that the user gave

    def fit(self, rows: Dataset) -> Model:
        return self.choose(rows)[0].fit(rows)

    @property
    def n_jobs(self) -> int | None:
        return self.pipelines[0].n_jobs

    def share_cores(self, jobs: int) -> tuple["Auto", int]:
        return self, 1

    def choose(
        self, rows: Dataset, executor: Executor = LOCAL, progress: Progress | None = None
    ) -> tuple[Pipeline, Comparison | None]:
        """The best pipeline, unfitted, and the comparison that it won."""
        sample = rows.take(rows.sample(min(_MOST_ROWS, _MOST_CELLS // len(rows.features))))
        try:
            folds = sample.folds()
        except TooFewRows:
            return self.pipelines[-1], None
        contest = _Contest(sample.for_many_fits(), folds, self.metric, executor, self.fixed)
        is_infinite = bool(np.isinf(sample.matrix).any())
        usable = [one for one in self.pipelines if one.learner.takes_missing or not is_infinite]
        entries = {
            one.learner.name: contest.tune(
                one, stage(progress, at / len(usable), (at + 1) / len(usable))
            )
            for at, one in enumerate(usable)
        }
        results = {name: entry.results for name, entry in entries.items()}
        comparison = rank(results, folds, self.metric, sample.splitter.describe(folds))
        winner = entries[comparison.best.name]
        may_grow = "n_estimators" not in self.fixed and len(rows) <= _ROWS_FOR_MORE_TREES
        if comparison.best.name == "forest" and may_grow:
            return winner.pipeline.having(n_estimators=_MORE_TREES), comparison
        return winner.pipeline, comparison


@dataclass(frozen=True, eq=False)
class _Contest:
    rows: Dataset
    folds: Sequence[Fold]
    metric: str
    executor: Executor
    fixed: frozenset[str]

    def tune(self, pipeline: Pipeline, progress: Progress | None) -> _Entry:
        """A kind of model that has no search of its own is tried as it is."""
        searches = {"tree": self._best_tree, "forest": self._best_forest}
        return searches.get(pipeline.learner.name, self._as_it_is)(pipeline, progress)

    def _as_it_is(self, pipeline: Pipeline, progress: Progress | None = None) -> _Entry:
        return self._best(map(self._try, self._weightings(pipeline)))

    def _best_tree(self, tree: Pipeline, progress: Progress | None) -> _Entry:
        if "ccp_alpha" in self.fixed:
            return self._as_it_is(tree)
        return self._best(
            _Entry(*best_pruning(one, self.rows, self.folds, self.metric, self.executor, progress))
            for one in self._weightings(tree)
        )

    def _best_forest(self, forest: Pipeline, progress: Progress | None) -> _Entry:
        """Noisy labels call for larger leaves, and clean ones often for more columns a split."""
        forest = self._unless_fixed(forest, criterion="entropy")
        if self.rows.matrix.size <= _CELLS_TO_TRY_MORE_TREES:
            forest = self._unless_fixed(forest, n_estimators=_MORE_TREES)
        best = self._as_it_is(forest)
        for size in reporting(_LEAF_SIZES, len(_LEAF_SIZES) + 1, progress):
            before, best = best, self._better(best, min_samples_leaf=size)
            if best is before:
                break
        columns = len(self.rows.features)
        more = min((columns + 1) // 2, 4 * math.isqrt(columns))
        return self._better(best, max_features=more) if more > math.isqrt(columns) else best

    def _better(self, best: _Entry, **setting: object) -> _Entry:
        rival = self._unless_fixed(best.pipeline, **setting)
        return best if rival is best.pipeline else self._best([best, self._try(rival)])

    def _unless_fixed(self, pipeline: Pipeline, **setting: object) -> Pipeline:
        return pipeline.having(**setting) if self.fixed.isdisjoint(setting) else pipeline

    def _weightings(self, pipeline: Pipeline) -> list[Pipeline]:
        """Metrics that count each class alike may gain from weighting each class alike."""
        if self.metric in ("balanced_accuracy", "f1") and "class_weight" not in self.fixed:
            return [pipeline, pipeline.having(class_weight="balanced")]
        return [pipeline]

    def _try(self, pipeline: Pipeline) -> _Entry:
        rows = self.rows
        if voters := out_of_bag_voters(pipeline, rows):
            answers = answers_of(pipeline.fit(rows, self.executor), rows, pipeline.n_jobs, voters)
            return _Entry(pipeline, [FoldResult(answers.take(fold.test)) for fold in self.folds])
        return _Entry(pipeline, cross_validate(pipeline, rows, self.folds, executor=self.executor))

    def _best(self, entries: Iterable[_Entry]) -> _Entry:
        return max(entries, key=self._merit)

    def _merit(self, entry: _Entry) -> float:
        return merit(
            self.metric, measure([result.test for result in entry.results], self.metric)[0]
        )
