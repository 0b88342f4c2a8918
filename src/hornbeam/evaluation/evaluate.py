"""One classifier's scores and importances."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hornbeam.core.folds import Fold, Splitter
from hornbeam.core.progress import Progress
from hornbeam.evaluation.cross_validation import (
    FoldResult,
    cross_validate,
    mean_train_score,
    score_rows,
)
from hornbeam.evaluation.importance import Permutations, summarise
from hornbeam.evaluation.metrics import beats_guessing, score
from hornbeam.evaluation.results import Answers, Evaluation
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Candidate
from hornbeam.model import Model


def evaluation_of(
    name: str,
    method: str,
    basis: str,
    results: Sequence[FoldResult],
    rows: Dataset,
    permutations: Permutations | None,
) -> Evaluation:
    """The test scores are those of all folds' answers together."""
    tests, importances = [result.test for result in results], None
    answers = _joined(tests, rows.splitter)
    if permutations:
        drops = [result.drops for result in results if result.drops is not None]
        shuffled = sum(result.shuffled_rows for result in results)
        importances = summarise(drops, rows.features, permutations.metric, shuffled)
    return Evaluation(
        model=name,
        method=method,
        basis=basis,
        test=score(answers),
        periods=() if answers.periods is None else tuple(map(score, answers.by_period())),
        beats_guessing=better_than_chance(tests, rows.splitter),
        train_accuracy=mean_train_score(results),
        importances=importances,
        answers=answers,
    )


def evaluate_candidate(
    name: str,
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    permutations: Permutations | None,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> Evaluation:
    each = permutations and permutations.for_each_of(len(folds))
    results = cross_validate(candidate, rows, folds, "accuracy", each, executor, progress)
    return evaluation_of(
        name, rows.splitter.describe(folds), rows.splitter.explain(), results, rows, each
    )


def evaluate_model(
    model: Model, rows: Dataset, permutations: Permutations, basis: str, n_jobs: int | None = None
) -> Evaluation:
    """A finished model on rows that the caller has held out."""
    result = score_rows(model, rows, permutations, n_jobs)
    return evaluation_of(
        model.provenance.learner,
        "the finished model's answers",
        basis,
        [result],
        rows,
        permutations,
    )


def better_than_chance(by_fold: Sequence[Answers], splitter: Splitter) -> bool:
    answers, groups = _joined(by_fold, splitter), splitter.groups
    independent_share = 1 if groups is None else len(np.unique(groups)) / len(groups)
    return beats_guessing(answers, independent_share)


def _joined(by_fold: Sequence[Answers], splitter: Splitter) -> Answers:
    answers, sizes = Answers.join(by_fold), [len(some.labels) for some in by_fold]
    if splitter.times is None or len(sizes) == 1:
        return answers
    return replace(answers, periods=np.repeat(np.arange(len(sizes)), sizes))
