"""The steps that a model gets when none are named. Trees need none."""

from hornbeam.core.schema import Feature
from hornbeam.steps.base import StepSpec
from hornbeam.steps.specs import DummyEncoding, MeanImputation, Standardization

# Dummies are dense, so their number decides the time and memory of a fit.
_DUMMY_BUDGET = 400
_MOST_CATEGORIES = 64
_FEWEST_CATEGORIES = 8


def logistic_steps(features: tuple[Feature, ...]) -> tuple[StepSpec, ...]:
    """Numbers on one scale, categories as dummies, and no missing values.

    Filling comes last, so a missing, unseen or rare category gets each dummy's mean: the average
    effect of its column. Dummies stay 0/1, as scaling would lift the penalty from rare ones.
    """
    sizes = [len(feature.categories) for feature in features if feature.categories is not None]
    if not sizes:
        return Standardization(), MeanImputation()
    most = _MOST_CATEGORIES
    while most > _FEWEST_CATEGORIES and sum(min(size, most) for size in sizes) > _DUMMY_BUDGET:
        most -= 1
    return Standardization(), DummyEncoding(max_categories=most), MeanImputation()
