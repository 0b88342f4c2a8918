"""Fitting intervals to held-out errors, by normalised conformal prediction."""

from dataclasses import replace

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.evaluation.results import Answers
from hornbeam.predictors.intervals import Intervals

_MOST_KNOTS, _KNOT_ROWS = 12, 100
_MOST_ERRORS = 400
_TAIL = 25  # errors at each end, which are all kept
_LEAST_SCALE = 0.02  # of the mean error


def fit_intervals(answers: Answers, values: Floats) -> Intervals:
    """Each row counts alike, since coverage is a share of rows.

    `values` are all of the target's known values, which say whether it can be negative.
    """
    order = np.argsort(answers.predicted, kind="stable")
    predicted, errors = answers.predicted[order], (answers.labels - answers.predicted)[order]
    count = min(_MOST_KNOTS, max(1, len(order) // _KNOT_ROWS))
    # Rows with one prediction, as in a tree's leaf, stay in one band.
    starts = np.unique(
        np.searchsorted(predicted, predicted[np.arange(count) * len(order) // count])
    )
    sizes = np.diff(starts, append=len(order))
    scales = np.add.reduceat(np.abs(errors), starts) / sizes
    typical = np.abs(errors).mean() or 1.0
    knots, scales = predicted[starts + sizes // 2], np.maximum(scales, _LEAST_SCALE * typical)
    intervals = Intervals(knots, scales, knots, knots, bool(values.min() >= 0))
    scaled = np.sort(errors / intervals.scale(predicted))
    places = np.arange(len(scaled))
    evenly = np.linspace(0, len(scaled) - 1, _MOST_ERRORS).astype(np.intp)
    kept = np.unique(np.r_[places[:_TAIL], evenly, places[-_TAIL:]])
    # A new error is equally likely to fall in any of the gaps between those seen.
    return replace(intervals, levels=(kept + 1) / (len(scaled) + 1), errors=scaled[kept])
