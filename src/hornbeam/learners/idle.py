"""Finding the columns of many categories that, alone, say nothing about the label.

Some set of thousands of categories always fits the training rows, so trees would learn it by heart.
"""

import math

import numpy as np

from hornbeam.kernels.categories import MANY_CATEGORIES
from hornbeam.kernels.state import Ranked
from hornbeam.schema import Floats, Indices, Matrix


def doubt_idle_columns(matrix: Matrix, ranked: Ranked, weights_are_repeats: bool) -> None:
    """Mark them as doubted, unless there is no other column."""
    many = np.flatnonzero(ranked.category_counts > MANY_CATEGORIES)
    if not len(many):
        return
    repeats = ranked.weights[: ranked.n_rows] if weights_are_repeats else np.ones(ranked.n_rows)
    codes = (np.nan_to_num(matrix[ranked.origins, column] + 1).astype(np.intp) for column in many)
    idle = many[[not _beats_chance(own, repeats, ranked.class_ends) for own in codes]]
    if len(idle) < ranked.n_columns:
        ranked.doubted[idle] = True


def _beats_chance(codes: Indices, repeats: Floats, class_ends: Indices) -> bool:
    """Whether knowing the category removes more Gini impurity than with shuffled labels.

    The share removed by chance is close to a beta variable; it must be beaten by three of its
    standard deviations.
    """
    sizes, n_rows = np.bincount(codes, repeats), repeats.sum()
    purity = purity_apart = 0.0
    for own, weights in zip(
        np.split(codes, class_ends), np.split(repeats, class_ends), strict=True
    ):
        counts = np.bincount(own, weights)
        purity += (weights.sum() / n_rows) ** 2
        purity_apart += (counts**2 / np.maximum(sizes[: len(counts)], 1)).sum() / n_rows
    chance = (np.count_nonzero(sizes) - 1) / max(1, n_rows - 1)
    spread = math.sqrt(2 * chance * (1 - chance) / n_rows / max(1, 1 / purity - 1))
    return bool(purity_apart - purity > (1 - purity) * (chance + 3 * spread) + 1e-12)
