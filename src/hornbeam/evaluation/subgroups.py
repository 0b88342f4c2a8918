"""Scores for the rows that share a value of some column."""

import numpy as np
import polars as pl

from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Indices
from hornbeam.core.wording import number_text
from hornbeam.evaluation.metrics import METRICS, class_scores, guesses, likely_range
from hornbeam.evaluation.results import Answers, Subgroup, Subgroups
from hornbeam.tables.values.series import kind_of, numbers_of, texts_of

_MOST_GROUPS, _BANDS = 20, 5
_RESAMPLES, _MOST_RESAMPLED, _FEWEST_RESAMPLED = 200, 5000, 5


def subgroups_of(answers: Answers, column: pl.Series, metric: str) -> Subgroups:
    """`column` has a value for each row of the user's table."""
    assert answers.rows is not None
    names, codes = _groups(column, answers.rows)
    groups = (
        _subgroup(name, answers.take(codes == code), metric)
        for code, name in enumerate(names)
        if code in codes
    )
    return Subgroups(column.name, metric, tuple(groups))


@survives_fork
def _groups(column: pl.Series, rows: Indices) -> tuple[list[str], Indices]:
    """The commonest values, or bands of many numbers."""
    column = column.gather(rows)
    if kind_of(column) == "number" and column.n_unique() > _MOST_GROUPS:
        values = numbers_of(column).to_numpy()
        tops = np.unique(np.nanquantile(values, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
        codes = np.searchsorted(tops, values)
        bands = (values[codes == code] for code in range(len(tops)))
        names = [f"{number_text(band.min())} to {number_text(band.max())}" for band in bands]
        return [*names, "(missing)"], codes
    texts = texts_of(column).fill_null("(missing)").to_numpy().astype(str)
    distinct, codes, counts = np.unique(texts, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    names = [*distinct[order[:_MOST_GROUPS]].tolist(), f"({len(order) - _MOST_GROUPS:,} others)"]
    return names, np.minimum(np.argsort(order), _MOST_GROUPS)[codes]


def _subgroup(name: str, answers: Answers, metric: str) -> Subgroup:
    measure, rows, positive = METRICS[metric], len(answers.labels), answers.target.positive
    score, low, high = measure(answers), None, None
    if metric == "accuracy" and np.isfinite(score):
        weights = answers.row_weights
        low, high = likely_range(score, weights.sum() ** 2 / (weights @ weights))
    elif rows >= _FEWEST_RESAMPLED:
        # Smaller resamples of a large group vary more, by a known factor.
        size, random = min(rows, _MOST_RESAMPLED), np.random.default_rng(0)
        again = [measure(answers.take(random.integers(rows, size=size))) for _ in range(_RESAMPLES)]
        if np.isfinite(again).all():
            reach = (np.quantile(again, [0.025, 0.975]) - score) * np.sqrt(size / rows)
            low, high = (score + reach).tolist()
    recall = None if positive is None else class_scores(answers)[positive].recall
    return Subgroup(name, rows, score, low, high, measure(guesses(answers)), recall)
