"""Trying kinds of model and their settings on the same folds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from hornbeam.core.folds import Fold
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats
from hornbeam.evaluation.calibration import fit_calibration
from hornbeam.evaluation.cross_validation import cross_validate
from hornbeam.evaluation.out_of_bag import out_of_bag_results, out_of_bag_voters
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model
from hornbeam.selection.judge import Card, Judge
from hornbeam.selection.pruning import best_pruning

_LEAF_SIZES = (4, 10, 25)
# A kind of model whose loss is this far above the leader's will not catch up by other settings.
_HOPELESS = 0.1
# Past this size forests are slow and seldom lead, so a small one must come close to get more tries.
_ROWS_FOR_A_SMALL_FOREST, _FEWER_TREES, _HOPELESS_FOREST = 1000, 50, 0.02


class Entry(NamedTuple):
    pipeline: Pipeline
    answers: Sequence[Answers]  # for each fold
    card: Card
    model: Model | None  # fitted on all of the contest's rows, where that gave the answers

    @property
    def name(self) -> str:
        return self.pipeline.learner.name

    @property
    def loss(self) -> float:
        return float(np.nanmean(self.card.losses))


class Contest:
    """`entries` has all that was tried. A setting that is `fixed` is never varied."""

    def __init__(
        self,
        rows: Dataset,
        folds: Sequence[Fold],
        metric: str,
        judge: Judge,
        executor: Executor,
        fixed: frozenset[str],
    ) -> None:
        self.rows, self.folds, self.metric, self.judge = rows.for_many_fits(), folds, metric, judge
        self.executor, self.fixed = executor, fixed
        self.entries: list[Entry] = []

    def tune(self, pipeline: Pipeline, progress: Progress | None = None) -> None:
        """A kind of model that has no search of its own is tried as it is."""
        searches = {
            "tree": self._prune,
            "logistic": self._tune_penalty,
            "forest": self._tune_forest,
        }
        search = searches.get(pipeline.learner.name, self.enter)
        search(pipeline, progress)
        # Metrics that count each class alike may gain from weighting each class alike.
        if self.metric in ("balanced_accuracy", "f1") and "class_weight" not in self.fixed:
            search(pipeline.having(class_weight="balanced"), None)

    def enter(self, pipeline: Pipeline, progress: Progress | None = None) -> Entry:
        rows, folds, model = self.rows, self.folds, None
        pipeline = replace(pipeline, calibration=None)
        if voters := out_of_bag_voters(pipeline, rows, folds):
            model = pipeline.fit(rows, self.executor, progress)
            results = out_of_bag_results(model, rows, folds, voters, None, pipeline.n_jobs)
        else:
            results = cross_validate(pipeline, rows, folds, None, None, self.executor, progress)
        return self._record(pipeline, [result.test for result in results], model)

    def winner(self, entries: Sequence[Entry], without: int | None = None) -> Entry:
        return entries[self.judge.pick([entry.card for entry in entries], without)]

    def leaders(self) -> dict[str, Entry]:
        """The best entry of each kind of model."""
        names = dict.fromkeys(entry.name for entry in self.entries)
        return {name: self.winner([e for e in self.entries if e.name == name]) for name in names}

    def _record(self, pipeline: Pipeline, answers: Sequence[Answers], model: Model | None) -> Entry:
        """Shares of votes are calibrated. The other links are fitted by log loss already."""
        if (
            self.rows.classes
            and pipeline.learner.link == "identity"
            and (calibration := fit_calibration(self.judge.weigh(Answers.join(answers))))
        ):
            pipeline = replace(pipeline, calibration=calibration)
            model = model and replace(model, output=replace(model.output, calibration=calibration))
            answers = [
                replace(some, probabilities=calibration.apply(cast(Floats, some.probabilities)))
                for some in answers
            ]
        card = self.judge.card(answers)._replace(
            is_readable="n_estimators" not in pipeline.learner.settings,
            is_understated=model is not None and pipeline.learner.name == "boosting",
        )
        self.entries.append(Entry(pipeline, answers, card, model))
        # Only a kind's leader can be kept, so the other models need not stay in memory.
        leaders = list(map(id, self.leaders().values()))
        self.entries = [e if id(e) in leaders else e._replace(model=None) for e in self.entries]
        return self.entries[-1]

    def _prune(self, tree: Pipeline, progress: Progress | None) -> Entry:
        if "ccp_alpha" in self.fixed:
            return self.enter(tree, progress)
        selection = best_pruning(tree, self.rows, self.folds, self.metric, self.executor, progress)
        return self._record(selection.pipeline, selection.answers, None)

    def _tune_penalty(self, linear: Pipeline, progress: Progress | None) -> Entry:
        """Many noisy columns call for a stronger penalty, and clean classes for a weaker."""
        first = self.enter(linear, progress)
        best = self._while_better(first, "C", (0.1, 0.01, 0.001))
        return self._while_better(first, "C", (10.0, 100.0)) if best is first else best

    def _tune_forest(self, forest: Pipeline, progress: Progress | None) -> Entry:
        """Noisy labels call for larger leaves, and clean ones often for more columns a split."""
        if self.rows.classes and "criterion" not in self.fixed:
            forest = forest.having(criterion="entropy")
        if not self.rows.classes and "max_features" not in self.fixed:
            forest = forest.having(max_features=max(1, len(self.rows.features) // 3))
        is_large = len(self.rows) > _ROWS_FOR_A_SMALL_FOREST
        if is_large and "n_estimators" not in self.fixed:
            forest = forest.having(n_estimators=_FEWER_TREES)
        best = self.enter(forest, progress)
        if is_large and self._is_behind(best, _HOPELESS_FOREST):
            return best
        best = self._while_better(best, "min_samples_leaf", _LEAF_SIZES)
        columns = len(self.rows.features)
        if not self.rows.classes:
            return self._while_better(best, "max_features", [columns * 2 // 3] * (columns > 2))
        more = min((columns + 1) // 2, 4 * math.isqrt(columns))
        return self._while_better(best, "max_features", [more] * (more > math.isqrt(columns)))

    def _is_behind(self, entry: Entry, margin: float) -> bool:
        lowest = min(other.loss for other in self.entries)
        return self.metric == self.judge.loss and entry.loss > (1 + margin) * lowest

    def _while_better(self, best: Entry, setting: str, values: Sequence[float]) -> Entry:
        for value in () if setting in self.fixed else values:
            if self._is_behind(best, _HOPELESS):
                break
            rival = self.enter(best.pipeline.having(**{setting: value}))
            if self.winner([best, rival]) is best:
                break
            best = rival
        return best
