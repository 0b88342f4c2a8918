"""A model as a whole: what it is, what it does to a table first, and its trees."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from hornbeam.errors import InputError
from hornbeam.explain.origins import dummy_levels, own_value, steps_with_inputs
from hornbeam.explain.outline import Outline
from hornbeam.explain.wording import counted, listed, printable, value_text
from hornbeam.model import Model
from hornbeam.predictors.forest import Forest
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale

KINDS = {"tree": "decision tree", "forest": "random forest", "logistic": "logistic regression"}


@dataclass(frozen=True)
class Spread:
    least: int
    median: int
    most: int

    def __str__(self) -> str:
        if self.least == self.most:
            return f"{self.least:,}"
        return f"{self.least:,} to {self.most:,} (median {self.median:,})"


@dataclass(frozen=True)
class Shape:
    trees: int
    leaves: Spread
    depth: Spread

    def __str__(self) -> str:
        return f"{counted(self.trees, 'tree')}; leaves: {self.leaves}; depth: {self.depth}"


def headline(model: Model) -> str:
    made = model.provenance
    return (
        f"A {KINDS[made.learner]} that predicts {printable(model.target)} "
        f"({counted(len(model.classes), 'class', 'classes')}) from "
        f"{counted(len(model.schema.columns), 'column')}, trained on {counted(made.rows, 'row')}."
    )


def settings_text(settings: Mapping[str, object]) -> str:
    return printable(", ".join(f"{key}={value}" for key, value in settings.items()))


def shape_of(forest: Forest) -> Shape:
    sizes = np.array([((len(tree) + 1) // 2, len(tree.levels) - 1) for tree in forest])
    spreads = (Spread(int(x.min()), round(np.median(x)), int(x.max())) for x in sizes.T)
    return Shape(len(forest), *spreads)


def outline_of(
    model: Model, tree: int = 0, max_depth: int | None = None, fold: bool = False
) -> Outline:
    forest = model.predictor
    if not isinstance(forest, Forest):
        raise InputError("A logistic regression has coefficients, not a tree.")
    if not (isinstance(tree, Integral) and 0 <= tree < len(forest)):
        raise InputError(
            f"There is no tree {tree}: the model has {counted(len(forest), 'tree')}, "
            "numbered from 0."
        )
    levels = dummy_levels(model.steps, model.schema.features)
    return Outline(
        forest.tree(tree), model.features, model.classes, levels, max_depth=max_depth, fold=fold
    )


def step_notes(model: Model) -> list[str]:
    """What happens to a row before the predictor sees it, a sentence at a time."""
    notes = []
    for step, inputs in steps_with_inputs(model.steps, model.schema.features):
        if isinstance(step, Fill):
            fills = dict.fromkeys(
                f"{printable(feature.name)} with {value_text(own_value(feature, value), 4)}"
                if feature.indicates is None
                else f"{printable(feature.source)} with a mix of its categories"
                for feature, value in zip(inputs, step.values.tolist(), strict=True)
                if feature.has_missing and not np.isnan(value)
            )
            if fills:
                notes.append(f"Gaps are filled: {listed(list(fills))}.")
        elif isinstance(step, GroupFill):
            by = listed([inputs[column].name for column in step.by])
            notes.append(f"Gaps in {inputs[step.column].name} get the median of the same {by}.")
        elif isinstance(step, Dummies) and len(step.columns):
            names = listed([inputs[column].name for column in step.columns])
            notes.append(f"Categories become yes/no columns: {names}.")
            notes += [
                f"Only {len(levels)} of the categories of {inputs[column].name} are told apart; "
                "the rest count as missing."
                for column, levels in step.levels_by_column.items()
                if len(levels) < len(inputs[column].categories or ())
            ]
        elif isinstance(step, Rescale):
            notes.append("Numbers are standardised inside the model, and shown in their own units.")
    return [printable(note) for note in notes]
