"""A model's intervals in the file."""

import numpy as np

from hornbeam.predictors.intervals import Intervals
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import require
from hornbeam.store.header import IntervalsEntry


def write_intervals(intervals: Intervals, arrays: ArrayWriter) -> IntervalsEntry:
    return IntervalsEntry(
        knots=arrays.add(intervals.knots),
        scales=arrays.add(intervals.scales),
        levels=arrays.add(intervals.levels),
        errors=arrays.add(intervals.errors),
        nonnegative=intervals.nonnegative,
    )


def read_intervals(entry: IntervalsEntry, arrays: ArrayReader) -> Intervals:
    n_knots, n_levels = max(1, entry.knots.length), max(1, entry.levels.length)
    knots = arrays.floats(entry.knots, "knots", n_knots)
    scales = arrays.floats(entry.scales, "scales", n_knots)
    levels = arrays.floats(entry.levels, "levels", n_levels)
    errors = arrays.floats(entry.errors, "errors", n_levels)
    require(
        np.isfinite(np.r_[knots, scales, errors]).all()
        and (scales >= 0).all()
        and ((levels > 0) & (levels < 1)).all()
        and all((part[1:] >= part[:-1]).all() for part in (knots, levels, errors)),
        "its intervals are out of order",
    )
    return Intervals(knots, scales, levels, errors, entry.nonnegative)
