"""Choosing among the kinds of model, and among their settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.folds import Fold, TooFewRows
from hornbeam.core.limits import MAX_AUTO_CLASSES
from hornbeam.core.progress import Progress, stage
from hornbeam.core.schema import Indices
from hornbeam.evaluation.comparison import rank
from hornbeam.evaluation.cross_validation import FoldResult
from hornbeam.evaluation.metrics import METRICS
from hornbeam.evaluation.results import Comparison
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model
from hornbeam.selection.contest import Contest, Entry
from hornbeam.selection.judge import Judge, Selection

# A table of more than twice this size is first screened on a sample of this size.
_SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 1_000_000
# After screening, a kind of model whose loss is within this share of the winner's is still tried.
_CLOSE = 0.02
# A category with fewer rows than this in the sample seems to say less than it does.
_FEW_ROWS_PER_CATEGORY = 20
# Up to this size, more trees cost little.
_ROWS_FOR_MORE_TREES = 100_000
_MORE_TREES = 300
# Pruning and boosting hold a number for each class in every node, which past this takes too much.
_MANY_CLASSES = 200


@dataclass(frozen=True)
class Auto:
    pipelines: tuple[Pipeline, ...]  # from the easiest to read to the most flexible
    metric: str
    fixed: frozenset[str] = frozenset()  # settings that the user gave

    def fit(self, rows: Dataset) -> Model:
        selection = self.choose(rows)
        return selection.model or selection.pipeline.fit(rows)

    @property
    def n_jobs(self) -> int | None:
        return self.pipelines[0].n_jobs

    def share_cores(self, jobs: int) -> tuple["Auto", int]:
        return self, 1

    def choose(
        self, rows: Dataset, executor: Executor = LOCAL, progress: Progress | None = None
    ) -> Selection:
        usable = self._usable(rows)
        size = min(_SAMPLE_ROWS, max(1000, _SAMPLE_CELLS // len(rows.features)))
        sample = rows if len(rows) <= 2 * size else rows.take(_screening_sample(rows, size))
        try:
            contest = self._contest(sample, sample.folds(), executor)
        except TooFewRows:
            return Selection(usable[-1])
        share = 1 if sample is rows else 0.3
        # The most flexible goes first, so that the others can be given up early.
        for at, pipeline in enumerate(reversed(usable)):
            contest.tune(
                pipeline, stage(progress, share * at / len(usable), share * (at + 1) / len(usable))
            )
        if sample is rows:
            return self._settle(contest)
        return self._final_round(contest, rows, executor, stage(progress, share, 1))

    def _usable(self, rows: Dataset) -> list[Pipeline]:
        count, is_infinite = len(rows.classes), bool(np.isinf(rows.matrix).any())
        if count > MAX_AUTO_CLASSES:
            raise InputError(
                f"auto takes at most {MAX_AUTO_CLASSES:,} classes, not {count:,}. Merge rare "
                f"classes, or use {option('model', 'logistic')} or {option('model', 'forest')}."
            )
        usable = [one for one in self.pipelines if one.learner.takes_missing or not is_infinite]
        if count <= _MANY_CLASSES:
            return usable
        warn(f"With {count:,} classes, auto tries neither a single tree nor boosting.")
        return [one for one in usable if one.learner.name not in ("tree", "boosting")] or usable

    def _contest(self, rows: Dataset, folds: Sequence[Fold], executor: Executor) -> Contest:
        judge = Judge.of(self.metric, rows.target.metrics[0], self.pipelines[0], rows, folds)
        return Contest(rows, folds, self.metric, judge, executor, self.fixed)

    def _settle(self, contest: Contest) -> Selection:
        """For a contest that saw every row."""
        leader = contest.winner(list(contest.leaders().values()))
        if (larger := self._with_more_trees(leader.pipeline, contest.rows)) is not leader.pipeline:
            contest.entries = [
                entry for entry in contest.entries if entry.pipeline is not leader.pipeline
            ]
            contest.enter(larger)
        winner = contest.winner(list(contest.leaders().values()))
        answers = [
            contest.winner(contest.entries, at).answers[at] for at in range(len(contest.folds))
        ]
        comparison = _comparison(contest, winner)
        return Selection(winner.pipeline, comparison, answers, winner.model, winner.answers)

    def _final_round(
        self, screening: Contest, rows: Dataset, executor: Executor, progress: Progress | None
    ) -> Selection:
        """Flexible models gain most from more rows, so the best of them always gets to show it."""
        leaders = list(screening.leaders().values())
        best = screening.winner(leaders)
        finalists = [
            entry
            for entry in leaders
            if entry is best
            or entry.loss <= (1 + _CLOSE) * best.loss
            or entry is screening.winner([one for one in leaders if not one.card.is_readable])
        ]
        contest = self._contest(rows, rows.folds()[-1:], executor)
        for at, entry in enumerate(finalists):
            pipeline, part = (
                entry.pipeline,
                stage(progress, at / len(finalists), (at + 1) / len(finalists)),
            )
            if entry.name == "tree":  # the right strength of pruning depends on the number of rows
                contest.tune(
                    next(one for one in self.pipelines if one.learner.name == "tree"), part
                )
            else:
                contest.enter(self._with_more_trees(pipeline, rows), part)
        winner = contest.winner(list(contest.leaders().values()))
        comparison = (
            _comparison(contest, winner)
            if len(finalists) > 1
            else _comparison(screening, best, " of a sample")
        )
        # A fitted ensemble can answer for every fold, which gives a better cut-off than this one.
        own_answers = () if winner.model else winner.answers
        return Selection(winner.pipeline, comparison, (), winner.model, own_answers)

    def _with_more_trees(self, pipeline: Pipeline, rows: Dataset) -> Pipeline:
        if "n_estimators" in self.fixed or pipeline.learner.name != "forest":
            return pipeline
        usual = pipeline.learner.defaults()["n_estimators"]
        return pipeline.having(
            n_estimators=_MORE_TREES if len(rows) <= _ROWS_FOR_MORE_TREES else usual
        )


def _screening_sample(rows: Dataset, size: int) -> Indices:
    """Of whole categories, if a plain sample would hold few rows of each of some column's."""
    counts = [len(feature.categories or ()) for feature in rows.features]
    if max(counts) * _FEW_ROWS_PER_CATEGORY <= size:
        return rows.sample(size)
    random, values = (
        np.random.default_rng([rows.splitter.seed, 2]),
        rows.matrix[:, np.argmax(counts)],
    )
    # Each row of a common or missing category draws for itself.
    codes = np.nan_to_num(values, nan=max(counts)).astype(np.intp)
    is_rare = np.bincount(codes)[codes] * _FEW_ROWS_PER_CATEGORY * 10 <= size
    draws = np.where(is_rare, random.random(max(counts) + 1)[codes], random.random(len(rows)))
    return np.flatnonzero(draws < size / len(rows))


def _comparison(contest: Contest, winner: Entry, scope: str = "") -> Comparison:
    judge = contest.judge
    results = {
        name: [FoldResult(judge.weigh(some)) for some in entry.answers]
        for name, entry in reversed(contest.leaders().items())
    }
    found = rank(results, contest.folds, contest.metric, contest.rows.splitter)
    why = ""
    if found.best.name != winner.name:
        why = "its members do better together than these scores of single ones"
        if winner.loss <= contest.leaders()[found.best.name].loss:
            why = f"it has a lower {METRICS[judge.loss].title}"
        elif winner.card.is_readable:
            why = "it is as good and can be read"
    weighted = ", with the class weights" * (judge.class_factors is not None)
    return replace(found, method=f"{found.method}{scope}{weighted}", kept=winner.name, why=why)
