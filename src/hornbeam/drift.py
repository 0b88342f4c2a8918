"""Whether new rows are still like those that a model learned from."""

from dataclasses import dataclass
from traceback import walk_stack
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hornbeam.core.display import Result
from hornbeam.core.errors import InputError, warn
from hornbeam.core.schema import Feature, Floats, Indices, Matrix, features_by_column
from hornbeam.core.summary import ColumnSummary, some_rows, summarise_columns
from hornbeam.core.wording import listed, number_text, percent, quote

if TYPE_CHECKING:
    from hornbeam.model import Model

# Changes of a share of rows that `check` reports and that `predict` warns of, if beyond chance.
_SHIFT, _GROSS_SHIFT = 0.15, 0.35
_LEAST_RELIANCE = 0.005
_SCREENED_ROWS, _PROBED_ROWS = 400, 200
_FEWEST_SCREENED = 30


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    shift: float  # the largest change in the share of rows up to a value, in a category or missing
    reliance: float  # the column's share of what moves the model's answers
    moved: bool  # by more than chance and by enough to matter, in a column that the model uses
    change: str  # in words


@dataclass(frozen=True)
class Drift(Result):
    rows: int
    ok: bool
    noise: float  # the shift that chance alone could give with this many rows
    columns: tuple[ColumnDrift, ...]  # those that moved first, by shift times reliance


def check(model: "Model", encoded: Matrix) -> Drift:
    if model.summaries is None:
        raise InputError("The model has no summary of its training columns. Train it again.")
    if not len(encoded):
        raise InputError("The table has no rows to check.")
    return _drift(model, encoded, *model.shifts.count(encoded), _SHIFT)


class Tally(NamedTuple):
    counts: Indices  # as `Shifts.count` gives them
    rows: int
    example: Matrix


class Screen:
    """A quick look at each batch of rows that a model answers, for gross shifts alone."""

    def __init__(self, model: "Model") -> None:
        self.model = model
        self.tally: Tally | None = None

    def add(self, encoded: Matrix) -> None:
        if self.model.summaries and len(encoded) >= _FEWEST_SCREENED:
            sample = some_rows(encoded, _SCREENED_ROWS)
            self.join(Tally(*self.model.shifts.count(sample), sample))

    def join(self, more: Tally | None) -> None:
        if self.tally and more:
            more = Tally(
                self.tally.counts + more.counts, self.tally.rows + more.rows, self.tally.example
            )
        self.tally = more or self.tally

    def warn(self) -> None:
        if self.tally is None:
            return
        counts, rows, example = self.tally
        changes, noise = self.model.shifts.measure(counts, rows)
        if not (changes > np.maximum(noise, _GROSS_SHIFT)).any() or _rows_are_made_up():
            return
        drift = _drift(self.model, example, counts, rows, _GROSS_SHIFT)
        if moved := [f"{quote(one.column)} ({one.change})" for one in drift.columns if one.moved]:
            warn(f"These rows are unlike the training rows in {listed(moved, 4)}.")


def _rows_are_made_up() -> bool:
    """Whether scikit-learn's inspection tools are asking, which alter columns on purpose.

    Their rows cannot tell: a column set to zero for partial dependence is just like one that a
    broken job has filled with zeros.
    """
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(None))
    return any(module.startswith("sklearn.inspection") for module in modules)


def _drift(model: "Model", encoded: Matrix, counts: Indices, rows: int, least: float) -> Drift:
    features, summaries = model.schema.features, model.summaries or ()
    changes, noise = model.shifts.measure(counts, rows)
    reliance, now = _reliance(model, encoded), summarise_columns(encoded, features)
    columns: dict[str, ColumnDrift] = {}
    for place, feature in enumerate(features):
        shift, share = float(changes[place]), reliance[feature.source]
        moved = bool(shift > max(noise[place], least)) and share > _LEAST_RELIANCE / len(reliance)
        change = _change(feature, summaries[place], now[place], encoded[:, place], shift)
        columns.setdefault(feature.source, ColumnDrift(feature.source, shift, share, moved, change))
    ranked = sorted(columns.values(), key=lambda one: (not one.moved, -one.shift * one.reliance))
    return Drift(len(encoded), not ranked[0].moved, float(noise.min()), tuple(ranked))


def _reliance(model: "Model", encoded: Matrix) -> dict[str, float]:
    """How far answers move between two values of a column, each drawn as in training."""
    random, features = np.random.default_rng(0), model.schema.features
    size = max(20, min(_PROBED_ROWS, _PROBED_ROWS * 50 // len(features)))
    rows = np.ascontiguousarray(encoded[random.integers(len(encoded), size=size)])
    draws = np.array([_draws(summary, random, size) for summary in model.summaries or ()])
    # The training values also stand in for those that the model could not take.
    rows = np.where(np.isfinite(rows), rows, np.nan_to_num(draws[:, 0].T))
    both, moves = np.concatenate([rows, rows]), {}
    for name, places in features_by_column(features).items():
        changed = both.copy()
        drawn = draws[places].reshape(len(places), -1).T
        changed[:, places] = drawn if model.predictor.takes_missing else np.nan_to_num(drawn)
        first, second = np.split(model.probabilities(changed), 2)
        moves[name] = float(np.abs(first - second).mean())
    whole = sum(moves.values()) or 1
    return {name: move / whole for name, move in moves.items()}


def _draws(summary: ColumnSummary, random: np.random.Generator, size: int) -> Floats:
    """Two for each row. A value that the summary does not hold is the next one up."""
    if summary.edges:
        values = np.r_[summary.edges, summary.edges[-1] + (np.ptp(summary.edges) or 1), np.nan]
    else:
        values = np.r_[np.arange(len(summary.shares)), np.nan, np.nan]
    reached = np.array(summary.shares) if summary.edges else np.cumsum(summary.shares)
    ends = np.r_[reached, 1 - summary.missing_share]
    drawn: Floats = values[np.searchsorted(ends, random.random((2, size)))]
    return drawn


def _change(
    feature: Feature, before: ColumnSummary, now: ColumnSummary, values: Floats, shift: float
) -> str:
    if abs(now.missing_share - before.missing_share) >= shift / 2 or not before.shares:
        what = "missing" if feature.categories is None else "missing or unseen"
        return f"{percent(now.missing_share)} {what}, was {percent(before.missing_share)}"
    if feature.categories is not None:
        codes = np.flatnonzero(before.shares)
        shares = np.array([(values == code).mean() for code in codes])
        at = np.abs(shares - np.take(before.shares, codes)).argmax()
        name, was = feature.categories[codes[at]], before.shares[codes[at]]
        return f"{percent(shares[at])} are {quote(name)}, was {percent(was)}"
    if shift > _SHIFT and now.typical is not None and now.typical != before.typical:
        return f"median {number_text(now.typical)}, was {number_text(before.typical or 0)}"
    shares = np.array([(values <= edge).mean() for edge in before.edges])
    at = np.abs(shares - before.shares).argmax()
    edge, was = number_text(before.edges[at]), before.shares[at]
    return f"{percent(shares[at])} up to {edge}, was {percent(was)}"
