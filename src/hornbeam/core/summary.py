"""What a model keeps of each training column, and how far new rows have moved from that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hornbeam.core.schema import Feature, Floats, Indices, Matrix

_FEWEST_ROWS = 10  # behind any share or quantile, so that none tells of a single row
_MOST_BINS, _MOST_CATEGORIES = 20, 12
_MOST_ROWS = 20_000
_CELLS_AT_ONCE = 1 << 22
_FALSE_ALARMS = 1e-4  # for a whole table


@dataclass(frozen=True)
class ColumnSummary:
    """Shares are of all rows, those with a missing value too."""

    name: str
    rows: int
    missing_share: float
    # For numbers: inner quantiles, and the share of rows up to each. For categories: no edges,
    # and the share of each code up to the last common one, with 0 for a rare one.
    edges: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()
    unseen_share: float = 0.0  # of new rows, expected to have a category that training lacked
    outer_range: tuple[float, float] | None = None  # the tenth least and tenth greatest number

    @property
    def typical(self) -> float | None:
        """The median, or the code of the commonest category."""
        if not self.edges:
            return float(np.argmax(self.shares)) if self.shares else None
        middle = np.searchsorted(self.shares, (1 - self.missing_share) / 2 - 1e-9)
        return self.edges[min(int(middle), len(self.edges) - 1)]

    @property
    def usual_range(self) -> tuple[float, float] | None:
        return (self.edges[0], self.edges[-1]) if self.edges else None

    def is_rare(self, code: int) -> bool:
        """Whether a category is known to have had fewer than ten rows."""
        is_complete = sum(map(bool, self.shares)) < _MOST_CATEGORIES
        return is_complete and not any(self.shares[code : code + 1])

    def is_far(self, value: float) -> bool:
        """Whether a number lies farther outside the `outer_range` than that range is wide."""
        if self.outer_range is None:
            return False
        low, high = self.outer_range
        # Of few values, the tenth from each end is near the middle, so more room is allowed.
        room = max(1, 10 * _FEWEST_ROWS / (self.rows * (1 - self.missing_share) or 1))
        return max(low - value, value - high) > room * (high - low)


def summarise_columns(matrix: Matrix, features: Sequence[Feature]) -> tuple[ColumnSummary, ...]:
    columns = np.sort(some_rows(matrix, _MOST_ROWS).T)
    return tuple(map(_summary, columns, features))


def _summary(ordered: Floats, feature: Feature) -> ColumnSummary:
    rows, values = len(ordered), ordered[: np.searchsorted(ordered, np.nan)]
    known = feature.name, rows, 1 - len(values) / rows
    if feature.categories is not None:
        counts = np.bincount(values.astype(np.intp))
        # Good and Turing: new values come as often as values have been seen just once.
        unseen = np.count_nonzero(counts == 1) / rows
        counts[np.argsort(-counts, kind="stable")[_MOST_CATEGORIES:]] = 0
        shares = np.trim_zeros(np.where(counts >= _FEWEST_ROWS, counts / rows, 0), "b")
        return ColumnSummary(*known, (), tuple(shares.tolist()), float(unseen))
    bins = min(_MOST_BINS, len(values) // _FEWEST_ROWS)
    edges = values[np.arange(1, bins) * len(values) // max(1, bins)]
    edges = np.unique(_blurred(edges[np.isfinite(edges)], values))
    shares = np.searchsorted(values, edges, "right") / rows
    finite, outer_range = values[np.isfinite(values)], None
    if len(finite) >= 3 * _FEWEST_ROWS:
        low, high = _blurred(finite[[_FEWEST_ROWS - 1, -_FEWEST_ROWS]], values).tolist()
        outer_range = low, high
    return ColumnSummary(
        *known, tuple(edges.tolist()), tuple(shares.tolist()), outer_range=outer_range
    )


def _blurred(quantiles: Floats, values: Floats) -> Floats:
    """A value that few rows have is rounded, so that it is no row's own. Both are sorted."""
    if not len(quantiles):
        return quantiles
    repeats = np.searchsorted(values, quantiles, "right") - np.searchsorted(values, quantiles)
    width = quantiles[-1] / 2 - quantiles[0] / 2 or abs(quantiles[0]) or 1
    decimals = min(max(2 - math.floor(math.log10(width) + 0.3), -300), 300)
    # Upward, so that a quantile still has its share of the rows at or below it.
    rounded = [round(each + 0.4999 * 10.0**-decimals, decimals) for each in quantiles.tolist()]
    return np.where(repeats >= _FEWEST_ROWS, quantiles, rounded)


def some_rows(matrix: Matrix, most: int) -> Matrix:
    if len(matrix) <= most:
        return matrix
    return matrix[np.sort(np.random.default_rng(0).choice(len(matrix), most, replace=False))]


class Shifts:
    """Compares rows with the summaries, by the share of rows in each stored range or category.

    New rows always have new dates, so of a date only the missing share is compared.
    """

    def __init__(self, summaries: Sequence[ColumnSummary], features: Sequence[Feature]) -> None:
        ranges = [
            (place, -math.inf, math.inf, 1 - summary.missing_share)
            for place, summary in enumerate(summaries)
        ]
        for place, (summary, feature) in enumerate(zip(summaries, features, strict=True)):
            for at, share in enumerate(() if feature.part else summary.shares):
                if summary.edges:
                    ranges.append((place, -math.inf, summary.edges[at], share))
                elif share:
                    ranges.append((place, at, at, share))
        self.places, self.lows, self.highs, self.shares = map(np.array, zip(*ranges, strict=True))
        self.summaries = summaries
        self.unseen_shares = np.array([summary.unseen_share for summary in summaries])

    def count(self, matrix: Matrix) -> tuple[Indices, int]:
        """How many of a sample of the rows are in each range, and the size of the sample."""
        matrix, counts = some_rows(matrix, _MOST_ROWS), np.zeros(len(self.places), np.int64)
        block = max(1, _CELLS_AT_ONCE // len(self.places))
        for start in range(0, len(matrix), block):
            values = matrix[start : start + block].take(self.places, axis=1)
            counts += ((self.lows <= values) & (values <= self.highs)).sum(axis=0)
        return counts, len(matrix)

    def measure(self, counts: Indices, rows: int) -> tuple[Floats, Floats]:
        """Each feature's largest change of a share, and how much of it chance could explain."""
        changes = np.zeros(len(self.summaries))
        np.maximum.at(changes, self.places, np.abs(counts / rows - self.shares))
        # Hoeffding's bound holds at any number of rows.
        surprise = math.log(2 * len(self.places) / _FALSE_ALARMS)
        noise = math.sqrt(surprise / 2 * (1 / rows + 1 / self.summaries[0].rows))
        return changes, noise + self.unseen_shares
