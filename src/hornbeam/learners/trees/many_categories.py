"""Keeping trees from overfitting columns of many categories.

Some set of thousands of categories always fits the training rows, whatever their labels.
"""

import math

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.kernels.growing.categories import MANY_CATEGORIES
from hornbeam.kernels.growing.state import SortedRows

_FEWEST_ROWS = 3


def regularise_many_categories(table: SortedRows, weights_are_repeats: bool) -> None:
    """Treat their rare categories as unseen, and flag a column that alone is no better than chance.

    A table of one column is left as it is: there is nothing to crowd out.
    """
    many = np.flatnonzero(table.ranked.category_counts > MANY_CATEGORIES)
    if not len(many) or table.ranked.n_columns == 1:
        return
    repeats = (
        table.weights[: table.ranked.n_rows]
        if weights_are_repeats
        else np.ones(table.ranked.n_rows)
    )
    for column in many:
        codes = table.ranked.codes[table.ranked.starts[column] :].view(
            f"u{1 << table.ranked.shifts[column]}"
        )
        codes, missing = codes[: table.ranked.n_rows], table.ranked.category_counts[column]
        groups = np.minimum(codes, missing, dtype=np.intp)
        rare = (np.bincount(groups, repeats) < _FEWEST_ROWS)[groups]
        codes[rare], groups[rare] = np.iinfo(codes.dtype).max, missing
        table.uninformative[column] = not _is_informative(groups, repeats, table)


def _is_informative(codes: Indices, repeats: Floats, table: SortedRows) -> bool:
    """Whether knowing the category removes more impurity than with shuffled labels.

    The share removed by chance is close to a beta variable; it must be beaten by three of its
    standard deviations.
    """
    sizes, n_rows = np.bincount(codes, repeats).astype(float), repeats.sum()
    if len(table.targets):
        impurity, removed = _variances(codes, repeats, sizes, table.targets[: len(codes)])
        freedom = 1.0
    else:
        purity, purity_apart = _purities(codes, repeats, sizes, table.class_ends)
        impurity, removed, freedom = 1 - purity, purity_apart - purity, max(1, 1 / purity - 1)
    by_chance = (np.count_nonzero(sizes) - 1) / max(1, n_rows - 1)
    deviation = math.sqrt(2 * by_chance * (1 - by_chance) / n_rows / freedom)
    return bool(removed > impurity * (by_chance + 3 * deviation) + 1e-12)


def _purities(
    codes: Indices, repeats: Floats, sizes: Floats, class_ends: Indices
) -> tuple[float, float]:
    """One less the Gini impurity: of all rows, and of each category's on average."""
    n_rows, purity, purity_apart = repeats.sum(), 0.0, 0.0
    for own, weights in zip(
        np.split(codes, class_ends), np.split(repeats, class_ends), strict=True
    ):
        counts = np.bincount(own, weights)
        purity += (weights.sum() / n_rows) ** 2
        purity_apart += (counts**2 / np.maximum(sizes[: len(counts)], 1)).sum() / n_rows
    return purity, purity_apart


def _variances(
    codes: Indices, repeats: Floats, sizes: Floats, targets: Floats
) -> tuple[float, float]:
    """The variance of all rows and that between categories, with targets scaled to a range of 1."""
    scaled = (targets - targets[0]) / (targets[-1] - targets[0] or 1.0)
    scaled -= np.average(scaled, weights=repeats)
    between = (np.bincount(codes, repeats * scaled) ** 2 / np.maximum(sizes, 1)).sum()
    return float(np.average(scaled**2, weights=repeats)), between / repeats.sum()
