"""A linear model's coefficients in the original columns and units."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Floats, Label
from hornbeam.core.wording import printable
from hornbeam.explain.origins import dummy_levels, in_own_units, subject
from hornbeam.explain.wording import category_name, signed_text
from hornbeam.model import Model
from hornbeam.predictors.linear import ABSENT, Linear

_SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Term:
    column: str
    category: str | None  # for a dummy: this category, compared with `reference`
    reference: str | None
    per_day: bool  # for a date; any other number counts per unit
    coefficient: float
    odds_ratio: float | None  # None where the model predicts a number
    strength: float  # comparable between terms: on the fitted scale, or for a dummy's own spread
    share: float | None  # for a dummy, of the training rows that have its category

    @property
    def change(self) -> str:
        """The change in the column that the coefficient is for."""
        if self.category is None or self.reference is None:
            return "+1 day" if self.per_day else "+1"
        return f"{category_name(self.category)} vs {category_name(self.reference)}"


@dataclass(frozen=True)
class Odds:
    """The log of the odds of `label` against `against` is the intercept plus the terms."""

    label: Label
    against: Label
    intercept: float
    terms: tuple[Term, ...]
    header: ClassVar = ("column", "change", "coefficient", "odds ratio")

    @property
    def title(self) -> str:
        return f"Odds of {printable(self.label)} against {printable(self.against)}"

    def table(self) -> list[tuple[str, ...]]:
        """Each term's column, change, coefficient and odds ratio, as text."""
        return [
            (printable(term.column), term.change, f"{term.coefficient:+.4g}", _ratio_text(term))
            for term in self.terms
        ]


@dataclass(frozen=True)
class Equation:
    """The predicted number is the intercept plus the terms."""

    target: str
    intercept: float
    terms: tuple[Term, ...]
    header: ClassVar = ("column", "change", "coefficient")

    @property
    def title(self) -> str:
        return f"What each change adds to {printable(self.target)}"

    def table(self) -> list[tuple[str, ...]]:
        """Each term's column, change and coefficient, as text."""
        return [
            (printable(term.column), term.change, signed_text(term.coefficient))
            for term in self.terms
        ]


def coefficients(model: Model) -> list[Odds] | list[Equation]:
    """The positive class against the other, or else each class against the first.

    Only such differences of softmax scores are odds.
    """
    linear = model.predictor
    if not isinstance(linear, Linear):
        raise InputError(f"A {model.provenance.learner} model has rules, not coefficients.")
    if not model.classes:
        return [
            Equation(
                model.target, *_terms(model, linear, linear.coefficients[0], linear.intercepts[0])
            )
        ]
    first, *others = np.flatnonzero(linear.intercepts > ABSENT).tolist()
    if others and model.output.positive == first:
        first, others = others[0], [first]
    slopes, intercepts = (each - each[first] for each in (linear.coefficients, linear.intercepts))
    return [
        Odds(
            model.classes[label],
            model.classes[first],
            *_terms(model, linear, slopes[label], intercepts[label]),
        )
        for label in others
    ]


def _terms(
    model: Model, linear: Linear, fitted: Floats, intercept: float
) -> tuple[float, tuple[Term, ...]]:
    """One score's intercept and terms, with any standardising undone."""
    features, levels = model.features, dummy_levels(model.steps, model.schema.features)
    slopes = fitted / [feature.scale for feature in features]

    def term(at: int) -> Term:
        feature, slope, strength = features[at], float(slopes[at]), float(fitted[at])
        name, category, per_day = subject(feature), feature.indicates, feature.part == "instant"
        slope *= _SECONDS_A_DAY if per_day else 1
        reference = share = None
        if category is not None:
            reference = levels[name][0]
            share = min(max(in_own_units(feature, float(linear.means[at])), 0.0), 1.0)
            strength = slope * math.sqrt(share * (1 - share))
        with np.errstate(over="ignore"):
            ratio = float(np.exp(slope)) if model.classes else None
        return Term(name, category, reference, per_day, slope, ratio, strength, share)

    places = {name: place for place, name in enumerate(model.schema.names)}
    order = sorted(range(len(features)), key=lambda at: places[features[at].source])
    offset = slopes @ [feature.offset for feature in features]
    return float(intercept - offset), tuple(map(term, order))


def _ratio_text(term: Term) -> str:
    """Near 1, with enough digits to show the effect."""
    size = abs(term.coefficient)
    digits = min(15, 3 - int(np.floor(np.log10(size)))) if 0 < size < 0.1 else 4
    return f"{term.odds_ratio:.{digits}g}"
