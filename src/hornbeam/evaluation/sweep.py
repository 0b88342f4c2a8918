"""Scoring many depths or numbers of trees, from one fit a fold where the model allows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.folds import Fold
from hornbeam.core.progress import Progress, stage
from hornbeam.evaluation.answers import answers_of
from hornbeam.evaluation.comparison import measure, rounded
from hornbeam.evaluation.cross_validation import (
    FoldResult,
    mean_train_score,
    on_folds,
    training_score,
)
from hornbeam.evaluation.metrics import METRICS, class_scores, merit
from hornbeam.evaluation.results import Answers, Sweep, SweepPoint
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.learners.settings import ClassWeight
from hornbeam.predictors.base import Predictor
from hornbeam.predictors.forest import Forest


def sweep_setting(
    pipeline: Pipeline,
    rows: Dataset,
    folds: Sequence[Fold],
    setting: Literal["max_depth", "n_estimators"],
    values: Sequence[int | None],
    class_weights: Sequence[ClassWeight],
    metric: str,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> Sweep:
    name = pipeline.learner.name
    if setting not in pipeline.learner.settings:
        raise InputError(f"A {name} model has no {setting} to sweep.")
    if not values or not class_weights:
        raise InputError(f"The sweep needs at least one {setting} and one class weight.")
    for value in values:
        pipeline.having(**{setting: value})  # refuses what a fit would
    values = sorted(set(values), key=lambda value: (value is None, value))
    points, rows = [], rows.for_many_fits()
    for place, weight in enumerate(class_weights):
        weighted = pipeline.having(class_weight=weight) if rows.classes or weight else pipeline
        part = stage(progress, place / len(class_weights), (place + 1) / len(class_weights))
        by_fold = on_folds(
            _try_on_fold, weighted, rows, folds, (setting, values, metric), executor, part
        )
        weighting = "custom" if isinstance(weight, Mapping) else weight or "none"
        for value, some in zip(values, zip(*by_fold, strict=True), strict=True):
            tests = [result.test for result in some]
            train = mean_train_score(some)
            test, spread, _ = measure(tests, metric)
            per_class = class_scores(Answers.join(tests))
            points.append(
                SweepPoint(
                    value, weighting, math.nan if train is None else train, test, spread, per_class
                )
            )
    best = max(points, key=lambda point: rounded(merit(metric, point.test)))
    return Sweep(name, setting, metric, rows.splitter.describe(folds), tuple(points), best)


def _try_on_fold(
    pipeline: Pipeline,
    train: Dataset,
    test: Dataset,
    setting: str,
    values: Sequence[Any],
    metric: str,
) -> list[FoldResult]:
    largest = pipeline.having(**{setting: values[-1]}).fit(train)
    results = []
    for predictor in _variants(largest.predictor, pipeline, train, setting, values):
        model = replace(largest, predictor=predictor)
        tested = answers_of(model, test, pipeline.n_jobs)
        probabilities = tested.probabilities if METRICS[metric].needs_probabilities else None
        lean = replace(
            tested,
            predicted=tested.predicted.astype(np.int16) if test.classes else tested.predicted,
            probabilities=probabilities,
            rows=None,
        )
        results.append(FoldResult(lean, training_score(model, train, metric, pipeline.n_jobs)))
    return results


def _variants(
    largest: Predictor, pipeline: Pipeline, train: Dataset, setting: str, values: Sequence[Any]
) -> Iterator[Predictor]:
    # What a leaf budget or pruning keeps depends on the depth that the tree was allowed.
    is_trimmed = any(pipeline.learner.settings.get(own) for own in ("max_leaf_nodes", "ccp_alpha"))
    for value in values[:-1]:
        if not isinstance(largest, Forest) or (is_trimmed and setting == "max_depth"):
            yield pipeline.having(**{setting: value}).fit(train).predictor
        else:
            yield largest.cut(value) if setting == "max_depth" else largest.first(value)
    yield largest
