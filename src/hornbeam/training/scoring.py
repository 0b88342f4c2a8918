"""Training, and finding out at little cost how good the result is."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hornbeam.errors import HornbeamWarning
from hornbeam.evaluation.candidates import Pipeline
from hornbeam.evaluation.evaluate import evaluate_candidate
from hornbeam.evaluation.importance import Shuffling, score_drops, summarise
from hornbeam.evaluation.results import Evaluation, Metric, Sweep
from hornbeam.evaluation.rows import Rows
from hornbeam.evaluation.scores import accuracy, checked_metric, score
from hornbeam.evaluation.splits import Fold, Unscorable
from hornbeam.evaluation.sweep import sweep_setting
from hornbeam.evaluation.trials import out_of_bag, stage, voters
from hornbeam.evaluation.workers import Workers
from hornbeam.learners.base import Progress
from hornbeam.learners.forest import ForestLearner
from hornbeam.learners.tree import TreeLearner
from hornbeam.schema import Indices
from hornbeam.training.giveaways import find_giveaways
from hornbeam.training.partitioned import in_one_piece, run_on_samples
from hornbeam.training.recipe import Recipe
from hornbeam.training.run import TrainingRun
from hornbeam.training.train import TEST_SIZE, Trained, fit_task, read_for_training, workers_on

# Past this, one split scores precisely enough, and costs a fifth of cross-validation.
_MOST_ROWS_TO_CROSS_VALIDATE = 20_000
_ROWS_TO_SHUFFLE = 5_000
_CELLS_TO_SHUFFLE = 500_000
_SHUFFLES = 3
_ROWS_TO_SWEEP = 30_000
DEPTHS = (*range(1, 11), 12, 15, 20, None)
SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def train_and_score(
    table: Any,
    target: str,
    *,
    sweep: bool = False,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> TrainingRun:
    """The model that `train` gives, with scores and importances from held-out rows.

    With `sweep`, also the scores of a tree by depth or of a forest by size.
    """
    return run_recipe(table, Recipe.of(target=target, **options), sweep, client, progress)


def run_recipe(
    table: Any, recipe: Recipe, sweep: bool, client: Any, progress: Progress | None
) -> TrainingRun:
    if (whole := in_one_piece(table, recipe, client)) is None:
        return run_on_samples(table, recipe, client, progress)
    task, workers = read_for_training(whole, recipe), workers_on(client)
    rows, metric = task.rows, checked_metric(recipe.metric)
    trained = fit_task(task, recipe, workers, stage(progress, 0, 0.7))
    evaluation = None
    try:
        shuffling = quick_shuffling(metric, rows)
        evaluation = score_trained(trained, rows, shuffling, workers, stage(progress, 0.7, 1))
    except Unscorable as error:
        warnings.warn(f"The model is not scored. {error}", HornbeamWarning, stacklevel=3)
    return TrainingRun(
        trained.model,
        rows,
        task.left_out,
        task.unlabelled,
        evaluation,
        trained.comparison,
        find_giveaways(rows),
        quick_sweep(trained.pipeline, rows, metric, workers) if sweep and evaluation else None,
    )


def score_trained(
    trained: Trained, rows: Rows, shuffling: Shuffling, workers: Workers, progress: Progress | None
) -> Evaluation:
    """By the cheapest honest way: out of bag, one split, or cross-validation."""
    name, reserve = trained.pipeline.learner.name, trained.reserve
    was_chosen = trained.candidate is not trained.pipeline
    if (reserve or not was_chosen) and (found := _from_out_of_bag(trained, rows, shuffling)):
        return found
    folds = [reserve] if reserve else _quick_folds(rows)
    candidate = trained.pipeline if reserve else trained.candidate
    evaluation = evaluate_candidate(name, candidate, rows, folds, shuffling, workers, progress)
    if not was_chosen:
        return evaluation
    honesty = "on rows kept out of the choice" if reserve else "choosing anew in each fold"
    return replace(evaluation, method=f"{evaluation.method}, {honesty}")


def quick_shuffling(metric: Metric, rows: Rows) -> Shuffling:
    affordable = max(_ROWS_TO_SHUFFLE // 5, _CELLS_TO_SHUFFLE // len(rows.features))
    return Shuffling(metric, _SHUFFLES, min(_ROWS_TO_SHUFFLE, affordable))


def quick_sweep(pipeline: Pipeline, rows: Rows, metric: Metric, workers: Workers) -> Sweep | None:
    learner = pipeline.learner
    if not isinstance(learner, TreeLearner | ForestLearner):
        return None
    sample = rows.take(rows.sample(min(_ROWS_TO_SWEEP, max(_ROWS_TO_SHUFFLE, len(rows) // 4))))
    folds = sample.folds(None if len(sample) < _ROWS_TO_SHUFFLE else TEST_SIZE)
    swept = partial(sweep_setting, rows=sample, folds=folds, metric=metric, workers=workers)
    if isinstance(learner, ForestLearner):
        sizes = [*(size for size in SIZES if size < learner.n_estimators), learner.n_estimators]
        weights = [learner.class_weight]
        found = swept(pipeline, setting="n_estimators", values=sizes, class_weights=weights)
    else:
        unpruned = pipeline.having(ccp_alpha=0.0, max_leaf_nodes=None)
        weights = [None, learner.class_weight or "balanced"]
        found = swept(unpruned, setting="max_depth", values=DEPTHS, class_weights=weights)
    if len(sample) == len(rows):
        return found
    return replace(
        found, method=f"{found.method} of a sample of {len(sample):,} rows", sampled=True
    )


def _quick_folds(rows: Rows) -> list[Fold]:
    return rows.folds(None if len(rows) <= _MOST_ROWS_TO_CROSS_VALIDATE else TEST_SIZE)


def _from_out_of_bag(trained: Trained, rows: Rows, shuffling: Shuffling) -> Evaluation | None:
    answers = out_of_bag(trained.pipeline, trained.fitted, rows)
    if answers is None:
        return None
    scored: Indices = np.arange(len(rows))
    method = "out-of-bag predictions"
    if trained.reserve:
        scored, method = trained.reserve.test, f"{method}, on rows kept out of the choice"
    places = scored[rows.take(scored).sample(shuffling.most_rows)]
    sample = rows.take(places)
    drops = score_drops(trained.fitted, sample, shuffling, voters(trained.pipeline, rows, places))
    return Evaluation(
        trained.pipeline.learner.name,
        method,
        score(answers.take(scored)),
        accuracy(trained.fitted.answer(sample)),
        summarise([drops], rows.features, shuffling.metric, len(sample)),
        answers.take(scored),
    )
