"""Row and class weights."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from hornbeam.core.errors import InputError, option_name, suggest
from hornbeam.core.schema import Floats
from hornbeam.learners.data import TrainingData
from hornbeam.learners.settings import ClassWeight


def checked_weights(weights: ArrayLike, count: int, name: str = "sample_weight") -> Floats:
    """`count` finite weights, none negative and not all zero. One number stands for all."""
    try:
        values = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if values.ndim == 0:
        values = np.full(count, values)
    if values.shape != (count,):
        raise InputError(f"{name} has shape {values.shape}, but {count} weights are needed.")
    bad = np.flatnonzero(~np.isfinite(values) | (values < 0))
    if len(bad):
        raise InputError(
            f"{name} must be finite and not negative, but holds {values[bad[0]]} "
            f"at position {bad[0]}."
        )
    if not values.any():
        raise InputError(f"Every weight in {name} is zero; at least one must be above zero.")
    return values


def class_factors(class_weight: ClassWeight, data: TrainingData) -> Floats:
    """What each class's rows are multiplied by. "balanced" counts a row as its weight."""
    n_classes = len(data.classes)
    if class_weight is None:
        return np.ones(n_classes)
    if isinstance(class_weight, Mapping):
        for label in class_weight:
            if label not in data.classes and any(c not in class_weight for c in data.classes):
                raise InputError(
                    f"{option_name('class_weight')} names {label!r}, which is not a class."
                    + suggest(str(label), map(str, data.classes))
                )
        factors = [class_weight.get(label, 1.0) for label in data.classes]
        return checked_weights(factors, n_classes, option_name("class_weight"))
    totals = np.bincount(data.labels, data.weights, n_classes).astype(np.float64)
    present = totals > 0
    totals[present] = totals.sum() / (present.sum() * totals[present])
    return totals


def row_weights(factors: Floats, data: TrainingData) -> Floats:
    """Each row's own weight times the factor of its class."""
    weights = factors[data.labels]
    if data.weights is None and factors.all():
        return weights
    own = 1.0 if data.weights is None else data.weights
    return checked_weights(weights * own, len(weights), "sample_weight times class_weight")
