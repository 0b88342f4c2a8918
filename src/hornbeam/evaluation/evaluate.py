"""One classifier's scores and importances."""

from collections.abc import Sequence
from dataclasses import replace

from hornbeam.core.progress import Progress
from hornbeam.evaluation.cross_validation import cross_validate
from hornbeam.evaluation.importance import Shuffling, score_drops, summarise
from hornbeam.evaluation.metrics import mean_and_spread, score
from hornbeam.evaluation.results import Answers, Evaluation, Importances
from hornbeam.fitting.dataset import Rows
from hornbeam.fitting.executors import HERE, Workers
from hornbeam.fitting.folds import Fold
from hornbeam.fitting.pipeline import Candidate, Fitted
from hornbeam.model import Model


def evaluate_candidate(
    name: str,
    candidate: Candidate,
    rows: Rows,
    folds: Sequence[Fold],
    shuffling: Shuffling | None,
    workers: Workers = HERE,
    progress: Progress | None = None,
) -> Evaluation:
    """The test scores are those of all folds' answers together."""
    each = shuffling and replace(shuffling, most_rows=max(shuffling.most_rows // len(folds), 100))
    trials = cross_validate(candidate, rows, folds, "accuracy", each, workers, progress)
    answers = Answers.join([trial.test for trial in trials])
    importances = None
    if each:
        drops = [trial.drops for trial in trials if trial.drops is not None]
        shuffled = sum(min(len(fold.test), each.most_rows) for fold in folds)
        importances = summarise(drops, rows.features, each.metric, shuffled)
    train = mean_and_spread([trial.train for trial in trials if trial.train is not None])[0]
    method = rows.splitter.describe(folds)
    return Evaluation(name, method, score(answers), train, importances, answers)


def evaluate_model(model: Model, rows: Rows, shuffling: Shuffling) -> Evaluation:
    """A finished model on rows that the caller has held out."""
    answers = _as_fitted(model).answer(rows)
    importances = model_importances(model, rows, shuffling)
    method = "the finished model's answers"
    return Evaluation(model.provenance.learner, method, score(answers), None, importances, answers)


def model_importances(
    model: Model, rows: Rows, shuffling: Shuffling, n_jobs: int | None = None
) -> Importances:
    sample = rows.take(rows.sample(shuffling.most_rows))
    drops = score_drops(_as_fitted(model, n_jobs), sample, shuffling)
    return summarise([drops], rows.features, shuffling.metric, len(sample))


def _as_fitted(model: Model, n_jobs: int | None = None) -> Fitted:
    return Fitted(model.steps, model.predictor, model.features, n_jobs)
