"""Training, and finding out at little cost how good the result is."""

from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.core.progress import Progress
from hornbeam.core.schema import Indices
from hornbeam.evaluation.cross_validation import out_of_bag, voters
from hornbeam.evaluation.evaluate import evaluate_candidate
from hornbeam.evaluation.importance import Permutations, score_drops, summarise
from hornbeam.evaluation.metrics import accuracy, score
from hornbeam.evaluation.results import Evaluation, Metric, Sweep
from hornbeam.evaluation.sweep import sweep_setting
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import Executor
from hornbeam.fitting.folds import Fold
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.learners.trees.forest import ForestLearner
from hornbeam.learners.trees.tree import TreeLearner
from hornbeam.selection.training import TEST_SIZE, Trained

# Past this, one split scores precisely enough, and costs a fifth of cross-validation.
_MOST_ROWS_TO_CROSS_VALIDATE = 20_000
_ROWS_TO_SHUFFLE = 5_000
_CELLS_TO_SHUFFLE = 500_000
_SHUFFLES = 3
_ROWS_TO_SWEEP = 30_000
DEPTHS = (*range(1, 11), 12, 15, 20, None)
SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def score_trained(
    trained: Trained,
    rows: Dataset,
    permutations: Permutations,
    executor: Executor,
    progress: Progress | None,
) -> Evaluation:
    """By the cheapest honest way: out of bag, one split, or cross-validation."""
    name, reserve = trained.pipeline.learner.name, trained.reserve
    was_chosen = trained.candidate is not trained.pipeline
    if (reserve or not was_chosen) and (found := _from_out_of_bag(trained, rows, permutations)):
        return found
    folds = [reserve] if reserve else _quick_folds(rows)
    candidate = trained.pipeline if reserve else trained.candidate
    evaluation = evaluate_candidate(name, candidate, rows, folds, permutations, executor, progress)
    if not was_chosen:
        return evaluation
    honesty = "on rows kept out of the choice" if reserve else "choosing anew in each fold"
    return replace(evaluation, method=f"{evaluation.method}, {honesty}")


def quick_permutations(metric: Metric, rows: Dataset) -> Permutations:
    affordable = max(_ROWS_TO_SHUFFLE // 5, _CELLS_TO_SHUFFLE // len(rows.features))
    return Permutations(metric, _SHUFFLES, min(_ROWS_TO_SHUFFLE, affordable))


def quick_sweep(
    pipeline: Pipeline, rows: Dataset, metric: Metric, executor: Executor
) -> Sweep | None:
    learner = pipeline.learner
    if not isinstance(learner, TreeLearner | ForestLearner):
        return None
    sample = rows.take(rows.sample(min(_ROWS_TO_SWEEP, max(_ROWS_TO_SHUFFLE, len(rows) // 4))))
    folds = sample.folds(None if len(sample) < _ROWS_TO_SHUFFLE else TEST_SIZE)
    swept = partial(sweep_setting, rows=sample, folds=folds, metric=metric, executor=executor)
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


def _quick_folds(rows: Dataset) -> list[Fold]:
    return rows.folds(None if len(rows) <= _MOST_ROWS_TO_CROSS_VALIDATE else TEST_SIZE)


def _from_out_of_bag(
    trained: Trained, rows: Dataset, permutations: Permutations
) -> Evaluation | None:
    answers = out_of_bag(trained.pipeline, trained.fitted, rows)
    if answers is None:
        return None
    scored: Indices = np.arange(len(rows))
    method = "out-of-bag predictions"
    if trained.reserve:
        scored, method = trained.reserve.test, f"{method}, on rows kept out of the choice"
    places = scored[rows.take(scored).sample(permutations.most_rows)]
    sample = rows.take(places)
    drops = score_drops(
        trained.fitted, sample, permutations, voters(trained.pipeline, rows, places)
    )
    return Evaluation(
        trained.pipeline.learner.name,
        method,
        score(answers.take(scored)),
        accuracy(trained.fitted.answer(sample)),
        summarise([drops], rows.features, permutations.metric, len(sample)),
        answers.take(scored),
    )
