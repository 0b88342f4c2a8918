"""Fitting a candidate on each fold and collecting its answers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hornbeam.core.errors import warn
from hornbeam.core.folds import Fold
from hornbeam.core.progress import Progress, reporting
from hornbeam.core.schema import Floats
from hornbeam.evaluation.answers import Fitted, answers_of
from hornbeam.evaluation.importance import Permutations, score_drops
from hornbeam.evaluation.metrics import METRICS, defined, mean_and_spread
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Candidate
from hornbeam.predictors.base import Voters

Outcome = TypeVar("Outcome")

_FEW_CLASSES, _MOST_PROBABILITIES = 100, 10_000_000


class FoldResult(NamedTuple):
    test: Answers
    train: float | None = None  # the score on the training side, if asked for
    drops: "Floats | None" = None  # from `score_drops`, if asked for
    shuffled_rows: int = 0


def cross_validate(
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    train_metric: str | None = None,
    permutations: Permutations | None = None,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> list[FoldResult]:
    return on_folds(
        _fit_and_score, candidate, rows, folds, (train_metric, permutations), executor, progress
    )


def _fit_and_score(
    candidate: Candidate,
    train: Dataset,
    test: Dataset,
    metric: str | None,
    permutations: Permutations | None,
) -> FoldResult:
    fitted = candidate.fit(train)
    result = score_rows(fitted, test, permutations, candidate.n_jobs)
    if metric is None:
        return result
    return result._replace(train=training_score(fitted, train, metric, candidate.n_jobs))


def training_score(fitted: Fitted, train: Dataset, metric: str, n_jobs: int | None) -> float:
    """On a sample, where many classes make all rows' probabilities too large to keep."""
    if len(train.classes) > _FEW_CLASSES:
        train = train.take(train.sample(_MOST_PROBABILITIES // len(train.classes)))
    return METRICS[metric](answers_of(fitted, train, n_jobs))


def score_rows(
    fitted: Fitted,
    test: Dataset,
    permutations: Permutations | None,
    n_jobs: int | None = None,
    voters: Voters | None = None,
) -> FoldResult:
    answers = answers_of(fitted, test, n_jobs, voters)
    if permutations is None:
        return FoldResult(answers)
    places = test.sample(permutations.most_rows)
    drops = score_drops(
        fitted, test.take(places), permutations, n_jobs, voters and voters.take(places)
    )
    return FoldResult(answers, None, drops, len(places))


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
    rows = rows.for_many_fits() if len(folds) > 1 else rows
    candidate, threads = candidate.share_cores(len(folds))
    jobs = [(work, candidate, fold, arguments) for fold in scored_folds(rows, folds)]
    return list(reporting(executor.map(_on_fold, rows, jobs, threads), len(jobs), progress))


def scored_folds(rows: Dataset, folds: Sequence[Fold]) -> Sequence[Fold]:
    """With the test rows sampled, where many classes make their probabilities too large to keep."""
    n_classes, n_rows = len(rows.classes), sum(len(fold.test) for fold in folds)
    if n_classes <= _FEW_CLASSES or n_rows * n_classes <= _MOST_PROBABILITIES:
        return folds
    each, random = _MOST_PROBABILITIES // n_classes // len(folds), np.random.default_rng(0)
    sampled = [Fold(train, np.sort(random.permutation(test)[:each])) for train, test in folds]
    warn(
        f"With {n_classes:,} classes, models are scored on a sample of "
        f"{sum(len(fold.test) for fold in sampled):,} of the {n_rows:,} held-out rows."
    )
    return sampled


def scored_rows(rows: Dataset) -> Dataset:
    """The same for the rows that a finished model is scored on."""
    everything = np.arange(len(rows))
    ((_, places),) = scored_folds(rows, [Fold(everything[:0], everything)])
    return rows.take(places) if len(places) < len(rows) else rows


def _on_fold(rows: Dataset, job: tuple[Callable[..., Outcome], Candidate, Fold, Any]) -> Outcome:
    work, candidate, fold, arguments = job
    return work(candidate, *rows.divide(fold), *arguments)


def mean_train_score(results: Sequence[FoldResult]) -> float | None:
    return defined(mean_and_spread([each.train for each in results if each.train is not None])[0])
