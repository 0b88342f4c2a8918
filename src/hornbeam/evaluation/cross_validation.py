"""Fitting a candidate on each fold and collecting its answers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hornbeam.core.progress import Progress, reporting
from hornbeam.core.schema import Flags, Floats, Indices
from hornbeam.evaluation.importance import Permutations, score_drops
from hornbeam.evaluation.metrics import METRICS
from hornbeam.evaluation.results import Answers, Metric
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.folds import Fold
from hornbeam.fitting.pipeline import Candidate, Fitted, Pipeline
from hornbeam.learners.trees.forest import ForestLearner
from hornbeam.predictors.forest import Forest

Outcome = TypeVar("Outcome")

# With fewer trees, too few of them leave out any one row to speak for the whole forest.
_FEWEST_TREES_FOR_OUT_OF_BAG = 50


class FoldResult(NamedTuple):
    test: Answers
    train: float | None = None  # the score on the training side, if asked for
    drops: "Floats | None" = None  # from `score_drops`, if asked for


def cross_validate(
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    train_metric: Metric | None = None,
    permutations: Permutations | None = None,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> list[FoldResult]:
    return on_folds(
        _score_fold, candidate, rows, folds, (train_metric, permutations), executor, progress
    )


def _score_fold(
    candidate: Candidate,
    train: Dataset,
    test: Dataset,
    metric: Metric | None,
    permutations: Permutations | None,
) -> FoldResult:
    fitted = candidate.fit(train)
    drops = None
    if permutations:
        drops = score_drops(fitted, test.take(test.sample(permutations.most_rows)), permutations)
    return FoldResult(fitted.answer(test), metric and METRICS[metric](fitted.answer(train)), drops)


def on_folds(
    work: Callable[..., Outcome],
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    arguments: tuple[Any, ...],
    executor: Executor,
    progress: Progress | None,
) -> list[Outcome]:
    """`work(candidate, train, test, *arguments)` for each fold."""
    candidate, threads = candidate.share_cores(len(folds))
    jobs = [(work, candidate, fold, arguments) for fold in folds]
    return list(reporting(executor.map(_on_fold, rows, jobs, threads), len(jobs), progress))


def _on_fold(rows: Dataset, job: tuple[Callable[..., Outcome], Candidate, Fold, Any]) -> Outcome:
    work, candidate, fold, arguments = job
    return work(candidate, *rows.divide(fold), *arguments)


def can_use_out_of_bag(pipeline: Pipeline, rows: Dataset) -> bool:
    """Not where steps have learned from every row, or where rows have kin in the bag."""
    learner = pipeline.learner
    return (
        isinstance(learner, ForestLearner)
        and learner.bootstrap
        and learner.n_estimators >= _FEWEST_TREES_FOR_OUT_OF_BAG
        and not pipeline.specs
        and rows.splitter.rows_are_independent
    )


def out_of_bag(pipeline: Pipeline, fitted: Fitted, rows: Dataset) -> Answers | None:
    """Each row's answer from the trees that never drew it; None unless every row has one."""
    if not can_use_out_of_bag(pipeline, rows):
        return None
    assert isinstance(pipeline.learner, ForestLearner) and isinstance(fitted.predictor, Forest)
    probabilities = pipeline.learner.out_of_bag(rows, fitted.predictor)
    if np.isnan(probabilities[:, 0]).any():
        return None
    predicted = probabilities.argmax(axis=1)
    return Answers(rows.classes, rows.labels, predicted, probabilities, rows.weights)


def voters(pipeline: Pipeline, rows: Dataset, places: Indices) -> Flags:
    """Trees by `places`: whether the tree never drew that row."""
    assert isinstance(pipeline.learner, ForestLearner)
    return np.array([bag.counts[places] == 0 for bag in pipeline.learner.bags(rows)])
