"""One classifier's scores and importances."""

from collections.abc import Sequence
from dataclasses import replace

from hornbeam.core.progress import Progress
from hornbeam.evaluation.cross_validation import cross_validate
from hornbeam.evaluation.importance import Permutations, score_drops, summarise
from hornbeam.evaluation.metrics import mean_and_spread, score
from hornbeam.evaluation.results import Answers, Evaluation, Importances
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.folds import Fold
from hornbeam.fitting.pipeline import Candidate, Fitted
from hornbeam.model import Model


def evaluate_candidate(
    name: str,
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    permutations: Permutations | None,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> Evaluation:
    """The test scores are those of all folds' answers together."""
    each = permutations and replace(
        permutations, most_rows=max(permutations.most_rows // len(folds), 100)
    )
    results = cross_validate(candidate, rows, folds, "accuracy", each, executor, progress)
    answers = Answers.join([result.test for result in results])
    importances = None
    if each:
        drops = [result.drops for result in results if result.drops is not None]
        shuffled = sum(min(len(fold.test), each.most_rows) for fold in folds)
        importances = summarise(drops, rows.features, each.metric, shuffled)
    train = mean_and_spread([result.train for result in results if result.train is not None])[0]
    method = rows.splitter.describe(folds)
    return Evaluation(name, method, score(answers), train, importances, answers)


def evaluate_model(model: Model, rows: Dataset, permutations: Permutations) -> Evaluation:
    """A finished model on rows that the caller has held out."""
    answers = _as_fitted(model).answer(rows)
    importances = model_importances(model, rows, permutations)
    method = "the finished model's answers"
    return Evaluation(model.provenance.learner, method, score(answers), None, importances, answers)


def model_importances(
    model: Model, rows: Dataset, permutations: Permutations, n_jobs: int | None = None
) -> Importances:
    sample = rows.take(rows.sample(permutations.most_rows))
    drops = score_drops(_as_fitted(model, n_jobs), sample, permutations)
    return summarise([drops], rows.features, permutations.metric, len(sample))


def _as_fitted(model: Model, n_jobs: int | None = None) -> Fitted:
    return Fitted(model.steps, model.predictor, model.features, n_jobs)
