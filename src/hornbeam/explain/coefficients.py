"""A logistic regression's coefficients in the original columns and units."""

from dataclasses import dataclass

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Label
from hornbeam.core.wording import printable
from hornbeam.explain.origins import dummy_levels, subject
from hornbeam.explain.wording import category_name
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
    odds_ratio: float
    strength: float  # the coefficient on the scale that the model was fitted on

    @property
    def change(self) -> str:
        """The change in the column that multiplies the odds by the ratio."""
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

    def table(self) -> list[tuple[str, str, str, str]]:
        """Each term's column, change, coefficient and odds ratio, as text."""
        return [
            (printable(term.column), term.change, f"{term.coefficient:+.4g}", _ratio_text(term))
            for term in self.terms
        ]


def coefficients(model: Model) -> list[Odds]:
    """Each class against the first. Only such differences of softmax scores are odds."""
    linear = model.predictor
    if not isinstance(linear, Linear):
        raise InputError(f"A {model.provenance.learner} has rules, not coefficients.")
    features = model.features
    first, *others = np.flatnonzero(linear.intercepts > ABSENT).tolist()
    fitted = linear.coefficients - linear.coefficients[first]
    slopes = fitted / [feature.scale for feature in features]
    intercepts = (
        linear.intercepts - linear.intercepts[first] - slopes @ [f.offset for f in features]
    )
    per_day = [feature.part == "instant" for feature in features]
    slopes[:, per_day] *= _SECONDS_A_DAY
    with np.errstate(over="ignore"):
        ratios = np.exp(slopes)

    levels = dummy_levels(model.steps, model.schema.features)
    places = {name: place for place, name in enumerate(model.schema.names)}
    order = sorted(range(len(features)), key=lambda i: places[features[i].source])

    def term(label: int, i: int) -> Term:
        name, category = subject(features[i]), features[i].indicates
        reference = None if category is None else levels[name][0]
        sizes = (float(each[label, i]) for each in (slopes, ratios, fitted))
        return Term(name, category, reference, per_day[i], *sizes)

    return [
        Odds(
            model.classes[label],
            model.classes[first],
            float(intercepts[label]),
            tuple(term(label, i) for i in order),
        )
        for label in others
    ]


def _ratio_text(term: Term) -> str:
    """Near 1, with enough digits to show the effect."""
    size = abs(term.coefficient)
    digits = min(15, 3 - int(np.floor(np.log10(size)))) if 0 < size < 0.1 else 4
    return f"{term.odds_ratio:.{digits}g}"
