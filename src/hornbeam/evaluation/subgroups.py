"""Scores for the rows that share a value of some column."""

from dataclasses import replace

import numpy as np
import polars as pl

from hornbeam.core.bands import quantile_bands
from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Indices
from hornbeam.core.wording import number_text
from hornbeam.evaluation.metrics import METRICS, checked_metric, class_scores, guesses, likely_range
from hornbeam.evaluation.results import Answers, Evaluation, Subgroup, Subgroups
from hornbeam.tables.values.series import kind_of, numbers_of, texts_of

_MOST_GROUPS = 20
_RESAMPLES, _MOST_RESAMPLED, _FEWEST_RESAMPLED = 200, 5000, 5


def with_subgroups(
    evaluation: Evaluation, column: pl.Series | None, metric: str | None
) -> Evaluation:
    """`column` has a value for each row of the user's table."""
    if column is None:
        return evaluation
    answers = evaluation.answers
    assert answers.rows is not None
    metric = checked_metric(metric or answers.target.plainest, answers.target)
    names, codes = _groups(column, answers.rows)
    groups = (
        _subgroup(name, answers.take(codes == code), metric)
        for code, name in enumerate(names)
        if code in codes
    )
    return replace(evaluation, subgroups=Subgroups(column.name, metric, tuple(groups)))


@survives_fork
def _groups(column: pl.Series, rows: Indices) -> tuple[list[str], Indices]:
    """The commonest values, or bands of many numbers."""
    column = column.gather(rows)
    if kind_of(column) == "number" and column.n_unique() > _MOST_GROUPS:
        codes, ends = quantile_bands(numbers_of(column).to_numpy())
        names = [" to ".join(dict.fromkeys(map(number_text, band))) for band in ends]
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
