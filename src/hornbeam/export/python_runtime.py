"""A model exported by Hornbeam. It needs only Python's standard library.

A record is a dict from column name to value, with None for a missing value:

    predict_one(record)     -> .label and .probabilities, a dict by class; or a number's .value
    predict(records)        -> a label or a number for each record
    predict_proba(records)  -> a list for each record, in the order of MODEL.classes

MODEL, at the end of this file, holds the columns and all that was learned.
"""

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple


class Prediction(NamedTuple):
    label: Any
    probabilities: dict[Any, float]  # empty for a number

    @property
    def value(self) -> Any:
        return self.label


class Trees(NamedTuple):
    """A split is [feature, threshold or codes that go left, missing goes left, right child], and
    its left child follows it. A leaf is the number of its vote: [label, [output, value]...]."""

    base: list[float]  # for each output
    divisor: int
    trees: list[Any]  # [nodes, votes] for each

    def scores(self, features: Sequence[float]) -> tuple[list[float], list[int]]:
        totals, labels = [0.0] * len(self.base), []
        for nodes, votes in self.trees:
            place = 0
            while not isinstance(node := nodes[place], int):
                feature, test, missing_left, right = node
                value = features[feature]
                if math.isnan(value):
                    left = missing_left
                else:
                    left = value in test if isinstance(test, list) else value <= test
                place = place + 1 if left else right
            label, *amounts = votes[node]
            labels.append(label)
            for output, amount in amounts:
                totals[output] += amount
        return [self.base[k] + total / self.divisor for k, total in enumerate(totals)], labels


class Linear(NamedTuple):
    coefficients: list[list[float]]  # outputs by features
    intercepts: list[float]
    sources: list[str]  # the column that each feature comes from

    def scores(self, features: Sequence[float]) -> tuple[list[float], list[int]]:
        for place, value in enumerate(features):
            if not math.isfinite(value):
                raise ValueError(
                    f"Column {self.sources[place]!r} has a missing, unseen or infinite value, "
                    "which this model cannot take."
                )
        scores = [
            sum(weight * features[place] for place, weight in enumerate(row)) + self.intercepts[k]
            for k, row in enumerate(self.coefficients)
        ]
        if not all(map(math.isfinite, scores)):
            raise ValueError("The record's numbers are too large for this model.")
        return scores, []


class Output(NamedTuple):
    link: str
    tolerance: float  # probabilities within this share of the highest are tied with it
    ties: str  # with "first_seen", the earliest tree's vote settles a tie
    calibration: tuple[float, float] | None  # a floor to add to each share, and a power
    positive: int | None  # of two classes, the one that is answered from `threshold` up
    threshold: float | None

    def number(self, score: float) -> float:
        return math.exp(score) if self.link == "exp" else score

    def answer(self, scores: list[float], votes: list[int]) -> tuple[int, list[float]]:
        if self.link == "softmax":
            highest = max(scores)
            scores = _shares([math.exp(score - highest) for score in scores])
        highest = max(scores)
        scores = [highest if each >= highest * (1 - self.tolerance) else each for each in scores]
        candidates = [*(votes if self.ties == "first_seen" else ()), *range(len(scores))]
        chosen = next(each for each in candidates if scores[each] == highest)
        if self.calibration:
            floor, power = self.calibration
            scores = _shares([(score + floor) ** power for score in scores])
        if self.threshold is not None and self.positive is not None:
            chosen = self.positive if scores[self.positive] >= self.threshold else 1 - self.positive
        return chosen, scores


def _shares(odds: list[float]) -> list[float]:
    whole = sum(odds)
    return [each / whole for each in odds]


class Model(NamedTuple):
    columns: dict[str, str]  # each one's kind
    categories: dict[str, tuple[dict[str, int], dict[str, int]]]  # codes: exact, then folded
    missing: dict[str, list[str]]  # for each other column, the texts that mean no value
    classes: list[Any]  # none if it predicts a number
    features: Callable[[dict[str, float]], list[float]]
    predictor: Any  # Trees or Linear
    output: Output
    # For dates in a time zone: when its clocks change, and its offsets before and after each.
    zones: Mapping[str, tuple[Sequence[int], Sequence[int]]]


MODEL: Model = None  # type: ignore[assignment]  # set at the end of an exported file


def predict_one(record: Mapping[str, Any]) -> Prediction:
    row = {name: _read(record, name, kind) for name, kind in MODEL.columns.items()}
    scores, votes = MODEL.predictor.scores(MODEL.features(row))
    if not MODEL.classes:
        return Prediction(MODEL.output.number(*scores), {})
    chosen, shares = MODEL.output.answer(scores, votes)
    by_class = {label: shares[place] for place, label in enumerate(MODEL.classes)}
    return Prediction(MODEL.classes[chosen], by_class)


def predict(records: Iterable[Mapping[str, Any]]) -> list[Any]:
    return [predict_one(record).label for record in records]


def predict_proba(records: Iterable[Mapping[str, Any]]) -> list[list[float]]:
    if not MODEL.classes:
        raise ValueError("The model predicts a number, not probabilities.")
    return [list(predict_one(record).probabilities.values()) for record in records]


def _read(record: Mapping[str, Any], name: str, kind: str) -> float:
    if name not in record:
        raise ValueError(f"The record has no column {name!r}. Give None for a missing value.")
    value = record[name]
    if value is None or type(value).__name__ == "NAType" or value != value:
        return math.nan
    if kind == "category":
        return _code(value, *MODEL.categories[name])
    if isinstance(value, str) and _fold(value) in MODEL.missing[name]:
        return math.nan
    try:
        if isinstance(value, str) and "_" in value:  # which `float` would pass over
            raise ValueError(value)
        if kind == "time":
            return _seconds_of_day(value)
        return float(value) if kind == "number" else _seconds(value, name)
    except (TypeError, ValueError, OverflowError):
        wanted = {"number": "a number", "time": "a time"}.get(kind, "a date as year-month-day")
        raise ValueError(f"Column {name!r}: {value!r} is not {wanted}.") from None


def _code(value: Any, exact: dict[str, int], folded: dict[str, int]) -> float:
    text = str(value)
    if isinstance(value, float) and value.is_integer():
        text = str(int(value))
    for spelling in (text, text.strip()):
        if spelling in exact:
            return exact[spelling]
    return folded.get(_fold(text), math.nan)


def _seconds(value: date | str, name: str) -> float:
    moment = datetime.fromisoformat(str(value).strip())
    seconds = (moment.replace(tzinfo=None) - datetime(1970, 1, 1)) // timedelta(seconds=1)
    if name in MODEL.zones and (offset := moment.utcoffset()) is not None:
        changes, offsets = MODEL.zones[name]
        seconds -= offset // timedelta(seconds=1)
        seconds += offsets[bisect_right(changes, seconds)]
    return float(seconds)


def _seconds_of_day(value: time | str) -> float:
    hours, rest = str(value).strip().split(":", 1)
    clock = time.fromisoformat(f"{hours:0>2}:{rest}")
    return float(clock.hour * 3600 + clock.minute * 60 + clock.second)


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
