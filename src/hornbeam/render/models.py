"""A model as a whole: what it is, what it does to a table first, and its trees."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hornbeam.core.wording import counted, listed, printable
from hornbeam.explain.origins import own_value, steps_with_inputs
from hornbeam.explain.outline import Outline
from hornbeam.explain.wording import value_text
from hornbeam.learners.kinds import LEARNERS, kinds_named
from hornbeam.model import Model
from hornbeam.predictors.structure import Ensemble, TreeStructure
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale

TITLES = {kind.name: kind.title for kind in LEARNERS}


@dataclass(frozen=True)
class SizeRange:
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
    leaves: SizeRange
    depth: SizeRange

    def __str__(self) -> str:
        return f"{counted(self.trees, 'tree')}; leaves: {self.leaves}; depth: {self.depth}"


def headline(model: Model) -> str:
    made = model.provenance
    return (
        f"A {TITLES[made.learner]} that predicts {printable(model.target)} "
        f"({model.output.target.describe()}) from "
        f"{counted(len(model.schema.columns), 'column')}, trained on {counted(made.rows, 'row')}."
    )


def model_text(model: Model) -> str:
    """Its kind and size, and the settings that are not that kind's defaults."""
    (kind,) = kinds_named(model.provenance.learner, model.output.target.task)
    settings, size = model.provenance.settings, ""
    if isinstance(trees := model.predictor, Ensemble):
        size = f" of {counted(len(trees), 'tree')}"
        if len(trees) == 1:
            depth = len(TreeStructure(trees.nodes, trees.categorical).levels) - 1
            size = f" of {counted(len(trees.nodes.rows), 'leaf', 'leaves')} and depth {depth}"
    usual = kind.defaults() | {"n_estimators": settings.get("n_estimators")}
    unusual = settings_text({name: x for name, x in settings.items() if x != usual.get(name)})
    calibrated = "calibrated " * bool(model.output.calibration)
    return f"a {calibrated}{kind.title}{size}" + f" ({unusual})" * bool(unusual)


def constraint_notes(model: Model) -> list[str]:
    signs, positive = model.provenance.settings.get("monotonic_cst"), model.output.positive
    subject = "prediction" if positive is None else f"probability of {model.classes[positive]}"
    return [
        printable(f"The {subject} never {'falls' if sign == 1 else 'rises'} as {name} rises.")
        for name, sign in (signs.items() if isinstance(signs, Mapping) else ())
        if sign and name in model.schema.names
    ]


def settings_text(settings: Mapping[str, object]) -> str:
    return printable(", ".join(f"{key}={value}" for key, value in settings.items()))


def shape_of(model: Model) -> Shape | None:
    """None for a model without trees."""
    if not isinstance(trees := model.predictor, Ensemble):
        return None
    each = (
        TreeStructure(trees.nodes_of(at, at + 1), trees.categorical) for at in range(len(trees))
    )
    sizes = np.array([((len(tree) + 1) // 2, len(tree.levels) - 1) for tree in each])
    ranges = (SizeRange(int(x.min()), round(np.median(x)), int(x.max())) for x in sizes.T)
    return Shape(len(trees), *ranges)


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
                notes.append(f"Missing values are filled: {listed(list(fills))}.")
        elif isinstance(step, GroupFill):
            by = listed([inputs[column].name for column in step.by])
            notes.append(f"A missing {inputs[step.column].name} gets the median of the same {by}.")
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


def outline_text(outline: Outline, *, counts: bool = False) -> str:
    """With `counts`, each leaf also shows its training rows, and their purity or spread."""
    lines = []
    for branch in outline:
        if branch.condition:
            lines.append("  " * (branch.depth - 1) + branch.condition.text())
        if branch.is_end:
            lines.append("  " * branch.depth + branch.end_text(counts=counts))
    return "\n".join(lines)
