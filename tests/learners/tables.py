"""Random tables that are full of ties, gaps and awkward numbers."""

from fractions import Fraction

import numpy as np

from hornbeam.core.schema import Feature
from hornbeam.core.target import ClassTarget, NumberTarget
from hornbeam.learners.data import TrainingData

EXTREMES = [-np.inf, -1.7e308, -1, -0.0, 0, 5e-324, 1, np.nextafter(1, 2), 1e308, 1.7e308, np.inf]


def dataset(matrix, labels, category_counts=None, weights=None):
    matrix, labels = np.asarray(matrix, float), np.asarray(labels)
    features = tuple(
        Feature(f"x{at}", f"x{at}", tuple(map(str, range(count))) or None)
        for at, count in enumerate(category_counts or [0] * matrix.shape[1])
    )
    weights = None if weights is None else np.array(weights, float)
    is_number = labels.dtype.kind == "f"
    target = NumberTarget("y") if is_number else ClassTarget("y", tuple(range(labels.max() + 1)))
    return TrainingData(matrix, features, labels, target, weights)


def random_table(random, n_rows, n_columns):
    """A matrix, labels that follow it from not at all to closely, and the category counts."""
    columns, counts = [], []
    for _ in range(n_columns):
        kind = random.choice(["few", "many", "fine", "clumped", "extreme", "category", "copy"])
        count = int(random.choice([2, 3, 7, 30])) if kind == "category" else 0
        column = {
            "few": random.integers(0, random.integers(1, 20), n_rows),
            "many": random.integers(0, n_rows // 2 + 1, n_rows),
            "clumped": random.normal(size=n_rows) * (random.random(n_rows) < 0.3),
            "extreme": random.choice(EXTREMES, n_rows),
            "category": random.integers(0, count or 1, n_rows),
            "copy": -columns[-1] if columns else np.arange(n_rows),
        }.get(kind, random.normal(size=n_rows))
        gaps = random.random(n_rows) < random.choice([0, 0, 0.05, 0.5])
        columns.append(np.where(gaps, np.nan, column))
        counts.append(count)
    matrix = np.column_stack(columns)
    n_classes = random.choice([2, 2, 3, 7])
    ranks = matrix.argsort(axis=0, kind="stable").argsort(axis=0) / n_rows
    labels = (ranks @ random.random(n_columns) * n_classes).astype(int) % n_classes
    noise = random.choice(n_classes, n_rows, p=random.dirichlet([2] * n_classes))
    labels = np.where(random.random(n_rows) < random.choice([0.03, 0.3, 1]), noise, labels)
    return matrix, np.unique(labels, return_inverse=True)[1], counts


def random_weights(random, n_rows):
    """As exact fractions, which the library only sees rounded."""
    choices = [
        [1],
        [1],
        [0, 1, 2, 3],
        [Fraction(1, 10), Fraction(2, 10), Fraction(3, 10)],
        [Fraction(1, 3 * 10**200)],
        [10**12, 3 * 10**12],
        [Fraction(n, 97) for n in range(200)],
    ][random.integers(7)]
    return [Fraction(choices[at]) for at in [-1, *random.integers(len(choices), size=n_rows - 1)]]
