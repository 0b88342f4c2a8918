"""Fitting a boosted model's members, side by side."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.core.progress import Progress, reporting
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.learners.boosting.binning import bin_table
from hornbeam.learners.boosting.booster import Booster, Problem
from hornbeam.learners.boosting.folds import stopping_folds
from hornbeam.learners.boosting.losses import LogLoss
from hornbeam.learners.boosting.monotone import directions_of
from hornbeam.learners.boosting.rules import plain_settings, rules_of, tuned_settings
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.fitting import check_size
from hornbeam.learners.trees.ranking import category_counts
from hornbeam.learners.weights import class_factors, row_weights
from hornbeam.predictors.boosted import Boosted, join_members

if TYPE_CHECKING:
    from hornbeam.learners.boosting.learner import BoostingLearner


def fit_members(
    learner: "BoostingLearner", data: TrainingData, members: range, progress: Progress | None
) -> Boosted:
    check_size(data)
    given: dict[str, Any] = {k: v for k, v in learner.settings.items() if str(v) != "auto"}
    threads = count_threads(given["n_jobs"])
    problem = prepare(given, data, threads, len(members))
    table = problem.table
    if "l2_regularization" in given:
        given["l2_regularization"] /= problem.weight_unit
    settings = (tuned_settings if learner.stops_early else plain_settings)(table.n_rows) | given
    folds = stopping_folds(data, learner.n_members) if learner.stops_early else []
    place = np.full(len(data), -1)
    place[table.origins] = np.arange(table.n_rows)

    def fit_member(member: int) -> Boosted:
        seed = (int(settings["random_state"]) * 1_000_003 + member) % 2**63
        rules = rules_of(
            settings, table.n_rows, table.n_columns, bool(table.directions.any()), seed
        )
        most = int(settings["n_estimators"])
        if folds:
            train, test = (own[own >= 0] for own in (place[rows] for rows in folds[member]))
        if folds and len(train) and len(test):
            booster = Booster(problem, rules, train, test)
            patience = settings.get("patience", 40)
            while booster.n_rounds < (due := min(most, booster.best_round + patience)):
                booster.advance(due - booster.n_rounds)
            most = int(booster.best_round * settings.get("over", 1.0))
            while booster.n_rounds < most:
                booster.advance(most - booster.n_rounds)
            if data.splitter.times is None:
                return booster.as_member(most, learner.n_members)
        elif learner.stops_early:
            most = min(most, 100)
        booster = Booster(problem, rules, slice(None), slice(0))
        while booster.n_rounds < most:
            booster.advance(most - booster.n_rounds)
        return booster.as_member(most, learner.n_members)

    return join_members(
        list(reporting(in_threads(fit_member, members, threads), len(members), progress))
    )


def prepare(settings: dict[str, Any], data: TrainingData, threads: int, n_members: int) -> Problem:
    """A row with no weight is left out, as if it were absent."""
    loss = LogLoss(len(data.classes))
    weights = row_weights(class_factors(settings["class_weight"], data), data)
    origins = np.flatnonzero(weights).astype(np.int32)
    directions = directions_of(settings["monotonic_cst"], data.features, loss.objective.n_outputs)
    sharers = max(1, min(threads // n_members, data.matrix.size // 50_000))
    table = bin_table(
        data,
        origins,
        directions,
        settings.get("bins", 63 if len(origins) < 8000 else 127 if len(origins) < 64000 else 255),
        threads,
        sharers,
    )
    heaviest = weights.max()
    unit = float((weights[origins] / heaviest).mean() * heaviest)
    weights = weights[origins] / unit
    targets = np.zeros(table.stride, np.float32)
    targets[: len(origins)] = data.labels[origins]
    base = loss.baseline(targets[: len(origins)], weights)
    return Problem(
        data.matrix,
        category_counts(data.features),
        table,
        loss,
        targets,
        weights,
        unit,
        base,
        sharers,
    )
