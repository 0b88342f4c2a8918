"""Fitting a boosted model's members, side by side."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from threading import Event, Lock
from typing import Any, NamedTuple, cast

import numpy as np

from hornbeam.core.folds import Fold
from hornbeam.core.progress import Progress, stage
from hornbeam.core.schema import Floats, Indices
from hornbeam.core.threads import count_threads, in_threads
from hornbeam.kernels.boosting.state import BINS
from hornbeam.learners.boosting.booster import Booster, Trees
from hornbeam.learners.boosting.effects import add_effects, as_tree
from hornbeam.learners.boosting.folds import stopping_folds
from hornbeam.learners.boosting.problem import Problem, prepare
from hornbeam.learners.boosting.rules import settings_for
from hornbeam.learners.data import TrainingData
from hornbeam.predictors.boosted import Boosted, join_members
from hornbeam.predictors.nodes import NODE_TYPES, LeafValues, Nodes, concatenate

_PATIENCE = 25  # rounds
_TOLERANCE = 3e-4  # the share by which the held-out loss must fall
# Averaging removes some of what each member overfits, so each goes on past its own best round.
_OVERRUN = 1.3
_MANY_COLUMNS, _DEVIATIONS = 100, 4
_WIDE_SHARE = 0.8  # of the progress, for the run on all of many columns


class _Run(NamedTuple):
    """A booster that has stopped."""

    settings: Mapping[str, Any]
    trees: Trees
    losses: Floats  # as in `Booster`


def fit_members(
    given: Mapping[str, Any],
    data: TrainingData,
    members: range,
    n_members: int,
    progress: Progress | None,
) -> Boosted:
    """`given` lacks the open settings. Several members stop early, and a single one does not."""
    threads = count_threads(given["n_jobs"])
    problem = prepare(given, data, threads, len(members))
    folds = stopping_folds(data, n_members) if n_members > 1 else []
    reports = _Reports(members, progress)
    stopping, fixed = (settings_for(problem, given, stops_early) for stops_early in (True, False))

    def run_member(member: int, fold: Fold | None, report: Progress) -> _Run:
        return _run(problem, stopping if fold else fixed, member, fold, report)

    def fit_member(member: int) -> Boosted:
        fold = problem.own_fold(folds[member]) if folds else None
        report = reports.of(member)
        if not fold or len(problem.table.sources) <= _MANY_COLUMNS:
            return _as_member(problem, run_member(member, fold, report), fold, n_members)
        run = run_member(member, fold, cast(Progress, stage(report, 0.0, _WIDE_SHARE)))
        if len(columns := _leading_columns(problem, run)):
            rest = cast(Progress, stage(report, _WIDE_SHARE, 1.0))
            narrow = _run(problem.with_only(columns), stopping, member, fold, rest)
            run = min(run, narrow, key=lambda own: own.losses[:, 1].min())
        report(1.0)
        return _as_member(problem, run, fold, n_members)

    def try_out(fold: Fold) -> _Run:
        return run_member(0, problem.own_fold(fold), lambda _: reports.of(members[0])(0.0))

    try:
        if folds and data.splitter.times is not None:
            # Late rows choose the number of rounds, and then every member learns all rows.
            # A change in the data stops one fold too soon, so the longer run counts.
            trial = max(in_threads(try_out, folds, threads), key=lambda run: len(run.losses))
            fixed, folds = {**trial.settings, "n_estimators": len(trial.losses)}, []
        return join_members(list(in_threads(fit_member, members, threads)))
    finally:
        reports.abandoned.set()


class _Reports:
    """Sums up the members' progress, and stops the others once one fails or is interrupted."""

    def __init__(self, members: range, progress: Progress | None) -> None:
        self.abandoned = Event()
        self._shares, self._progress, self._lock = dict.fromkeys(members, 0.0), progress, Lock()

    def of(self, member: int) -> Progress:
        def report(share: float) -> None:
            if self.abandoned.is_set():
                raise CancelledError
            with self._lock:
                self._shares[member] = max(self._shares[member], share)
                if self._progress:
                    self._progress(sum(self._shares.values()) / len(self._shares))

        return report


def _run(
    problem: Problem,
    settings: Mapping[str, Any],
    member: int,
    fold: Fold | None,
    report: Progress,
) -> _Run:
    """Boost for all rounds, or with a fold until its held-out loss stops falling."""
    rows, base = problem.start(fold)
    add_effects(problem, rows)  # so that the trees learn only the rest
    booster = Booster(problem, settings, member, rows)
    most = kept = int(settings["n_estimators"])
    due = min(most, _PATIENCE) if fold else most
    while booster.n_rounds < due:
        booster.advance(due - booster.n_rounds)
        if fold and booster.n_rounds == due:
            losses = booster.losses[:, 1]
            enough = losses.min() + abs(losses.min()) * _TOLERANCE + problem.loss.negligible
            best = 1 + int(np.argmax(losses <= enough))
            kept = min(most, math.floor(best * _OVERRUN))
            due = min(most, max(kept, best + _PATIENCE))
        share = (booster.n_rounds / most) ** (0.5 if fold else 1)
        report(1.0 if booster.n_rounds >= due else share)
    # The members share one base, so each makes up the difference to its own.
    return _Run(settings, booster.trees(kept, base - problem.base), booster.losses[:kept])


def _leading_columns(problem: Problem, run: _Run) -> Indices:
    """Of a wide table, the columns that were split far more often than the typical one.

    Among many columns of noise, some fit each small leaf by chance and crowd out the real ones.
    """
    sources, split = problem.table.sources, run.trees.nodes.column
    counts = np.bincount(split[split >= 0], minlength=sources.max() + 1)
    typical = np.median(counts[sources]) + 1
    return np.flatnonzero(counts > typical + _DEVIATIONS * np.sqrt(typical))


def _as_member(problem: Problem, run: _Run, fold: Fold | None, n_members: int) -> Boosted:
    """With the effects of many categories fitted anew, on what the trees have left."""
    parts, table = [run.trees], problem.table
    if problem.category_counts.max() >= BINS:
        rows, width = problem.start(fold)[0], len(run.trees.values) // len(run.trees.weights)
        scores = _predictor(problem, parts, run.losses, 1.0).walker.scores(problem.matrix, 1, None)
        scores = scores[table.origins, -len(problem.base) :] + problem.base
        rows.scores.reshape(-1, table.stride)[:, : table.n_rows] = scores.T
        parts += [as_tree(effect, width) for effect in add_effects(problem, rows)]
    # With fewer bits, the members' losses add up exactly, in whatever parts they are joined.
    fractions, exponents = np.frexp(run.losses * (problem.loss.unit / n_members))
    losses = np.ldexp(fractions.astype(np.float32).astype(float), exponents)
    return _predictor(problem, parts, losses, problem.loss.scale / n_members)


def _predictor(problem: Problem, parts: Sequence[Trees], losses: Floats, scale: float) -> Boosted:
    nodes = Nodes._make(concatenate((part.nodes for part in parts), NODE_TYPES))
    weights, outputs, values = concatenate(
        (part[1:] for part in parts), tuple(map(np.dtype, ("f8", "i2", "f8")))
    )
    loss = problem.loss
    unscored = loss.n_outputs - len(problem.base)
    counts = np.full(len(weights), len(values) // len(weights), np.int16)
    return Boosted(
        nodes,
        problem.category_counts,
        loss.n_outputs,
        values=LeafValues(counts, outputs + unscored, values * scale),
        base=np.r_[np.zeros(unscored), loss.offset + loss.scale * problem.base],
        leaf_weights=weights * problem.weight_unit,
        member_ends=np.array([len(nodes.rows) - len(nodes.threshold)]),
        losses=losses[:, 0].copy(),
        held_out_losses=losses[~np.isnan(losses[:, 1]), 1],
    )
