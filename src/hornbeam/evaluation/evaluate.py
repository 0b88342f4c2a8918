"""One classifier's scores and importances."""

from collections.abc import Sequence
from dataclasses import replace

from hornbeam.core.folds import Fold
from hornbeam.core.progress import Progress
from hornbeam.evaluation.cross_validation import (
    FoldResult,
    cross_validate,
    mean_train_score,
    score_rows,
)
from hornbeam.evaluation.importance import Permutations, summarise
from hornbeam.evaluation.metrics import score
from hornbeam.evaluation.results import Answers, Evaluation
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Candidate
from hornbeam.model import Model


def evaluation_of(
    name: str,
    method: str,
    results: Sequence[FoldResult],
    rows: Dataset,
    permutations: Permutations | None,
) -> Evaluation:
    """The test scores are those of all folds' answers together."""
    answers, importances = Answers.join([result.test for result in results]), None
    if permutations:
        drops = [result.drops for result in results if result.drops is not None]
        shuffled = sum(result.shuffled_rows for result in results)
        importances = summarise(drops, rows.features, permutations.metric, shuffled)
    return Evaluation(name, method, score(answers), mean_train_score(results), importances, answers)


def evaluate_candidate(
    name: str,
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    permutations: Permutations | None,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> Evaluation:
    each = permutations and replace(
        permutations, most_rows=max(permutations.most_rows // len(folds), 100)
    )
    results = cross_validate(candidate, rows, folds, "accuracy", each, executor, progress)
    return evaluation_of(name, rows.splitter.describe(folds), results, rows, each)


def evaluate_model(
    model: Model, rows: Dataset, permutations: Permutations, method: str, n_jobs: int | None = None
) -> Evaluation:
    """A finished model on rows that the caller has held out."""
    result = score_rows(model, rows, permutations, n_jobs)
    return evaluation_of(model.provenance.learner, method, [result], rows, permutations)
