"""Why a model answered as it did for some rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from hornbeam.core.display import Displayable
from hornbeam.core.errors import InputError, suggest
from hornbeam.core.json_values import as_json
from hornbeam.core.schema import Floats, Indices, Label, Matrix
from hornbeam.core.wording import percent, printable
from hornbeam.explain.origins import own_value, subject
from hornbeam.explain.outline import Outline, outline_of
from hornbeam.explain.shapley import Scale, explainer_of
from hornbeam.explain.wording import value_text
from hornbeam.model import Model
from hornbeam.predictors.forest import ClassForest, Forest
from hornbeam.tables.values.cells import Categories


class Contribution(NamedTuple):
    column: str
    value: str | float | None  # the row's own; None if it is missing or unseen in training
    contribution: float


@dataclass(frozen=True)
class Explanation(Displayable):
    """One row. `baseline` and the contributions add up to `output`, the model's for `toward`."""

    label: Label
    probabilities: dict[Label, float]
    toward: Label
    scale: Scale
    baseline: float
    output: float
    contributions: tuple[Contribution, ...]  # the largest first
    tree: int | None  # in a forest, the tree that `path` goes through
    path: tuple[str, ...] | None

    def to_json(self) -> dict[str, Any]:
        """The explanation as JSON values. An infinite cell becomes text, since null is missing."""
        parts = [
            part._replace(value=str(part.value)) if part.value in (math.inf, -math.inf) else part
            for part in self.contributions
        ]
        plain: dict[str, Any] = as_json(
            vars(self) | {"contributions": [p._asdict() for p in parts]}
        )
        return plain

    @property
    def verdict(self) -> str:
        return f"{printable(self.label)} ({percent(self.probabilities[self.label], 1)})"

    @property
    def path_title(self) -> str:
        return "Path" if self.tree is None else f"Path in tree {self.tree}"

    def table(self, most: int = 10) -> list[tuple[str, str, float]]:
        """The `most` largest contributions as column, value and amount, then the rest as one."""
        if len(self.contributions) == most + 1:
            most += 1
        rows = [
            (printable(column), value_text(value), amount)
            for column, value, amount in self.contributions[:most]
        ]
        if rest := self.contributions[most:]:
            rows.append((f"{len(rest):,} other columns", "", sum(each[2] for each in rest)))
        return rows


class Explanations(Displayable):
    """Many rows: arrays for all of them, and an `Explanation` for each by index.

    The arrays are computed when first asked for.
    """

    def __init__(
        self,
        model: Model,
        encoded: Matrix,
        toward: Label | None = None,
        tree: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        encoded = np.array(encoded)  # the caller's array may change before it is used
        self.columns, self.classes = model.schema.names, model.classes
        self._model, self._encoded, self._n_jobs = model, encoded, n_jobs
        self._matrix = model.prepare(encoded)
        self._explainer = explainer_of(model)
        self._tree = tree
        self._outlines = {} if tree is None else {tree: outline_of(model, tree)}
        self.scale = self._explainer.scale
        self.baselines = self._explainer.baselines.copy()  # for each class
        self._asked = None if toward is None else _position(toward, model.classes)

    @cached_property
    def _answers(self) -> tuple[Indices, Floats]:
        return self._model.answer(self._encoded, self._n_jobs)

    @property
    def probabilities(self) -> Floats:
        return self._answers[1]

    @property
    def _chosen(self) -> Indices:
        return self._answers[0]

    @cached_property
    def _toward(self) -> Indices:
        return self._chosen if self._asked is None else np.full(len(self), self._asked)

    @property
    def labels(self) -> list[Label]:
        return [self.classes[label] for label in self._chosen]

    @property
    def toward(self) -> list[Label]:
        """For each row, the class that `contributions` speak of."""
        return [self.classes[label] for label in self._toward]

    @property
    def baseline(self) -> Floats:
        """For each row, the model's mean output for that class."""
        return self.baselines[self._toward]

    @cached_property
    def contributions(self) -> Floats:
        """Rows by `columns`."""
        if len(self.classes) == 2:
            return self.by_class[np.arange(len(self)), :, self._toward]
        result = np.zeros((len(self), len(self.columns)))
        for label in np.unique(self._toward):
            rows, one = self._toward == label, range(label, label + 1)
            result[rows] = self._explainer.contributions(self._matrix[rows], one, self._n_jobs)[0].T
        return result

    @cached_property
    def by_class(self) -> Floats:
        """Rows by `columns` by `classes`: the contributions to every class."""
        # Probabilities, or two log-odds, have a fixed sum: the other classes settle the first.
        is_settled = self.scale != "score"
        labels = range(is_settled, len(self.classes))
        found = self._explainer.contributions(self._matrix, labels, self._n_jobs)
        return (np.concatenate([0 - found.sum(0, keepdims=True), found]) if is_settled else found).T

    def __len__(self) -> int:
        return len(self._encoded)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Explanation:
        amounts, toward = self.contributions[row].tolist(), self._toward[row]
        values = self._values(row)
        parts = map(Contribution, self.columns, values.values(), amounts)
        tree, path = self._path(row, values)
        baseline = float(self.baselines[toward])
        is_share = self.scale == "probability"
        return Explanation(
            label=self.classes[self._chosen[row]],
            probabilities=dict(zip(self.classes, self.probabilities[row].tolist(), strict=True)),
            toward=self.classes[toward],
            scale=self.scale,
            baseline=baseline,
            output=float(self.probabilities[row, toward]) if is_share else baseline + sum(amounts),
            contributions=tuple(sorted(parts, key=lambda part: -abs(part.contribution))),
            tree=tree,
            path=path,
        )

    def to_json(self) -> list[dict[str, Any]]:
        return [explanation.to_json() for explanation in self]

    def __repr__(self) -> str:
        return f"<hornbeam.Explanations: {len(self):,} rows by {len(self.columns):,} columns>"

    def _values(self, row: int) -> dict[str, str | float | None]:
        values: dict[str, str | float | None] = {}
        cells = self._encoded[row].tolist()
        for feature, cell in zip(self._model.schema.features, cells, strict=True):
            if feature.source not in values or feature.part == "instant":
                values[feature.source] = own_value(feature, cell)
        return values

    @cached_property
    def _leaves(self) -> Indices:
        return cast(Forest, self._model.predictor).leaves(self._matrix)

    def _outline(self, tree: int) -> Outline:
        if tree not in self._outlines:
            self._outlines[tree] = outline_of(self._model, tree)
        return self._outlines[tree]

    def _path(
        self, row: int, values: Mapping[str, object]
    ) -> tuple[int | None, tuple[str, ...] | None]:
        """Through the tree that was asked for, or else the first that agrees with the answer."""
        forest = self._model.predictor
        if not isinstance(forest, ClassForest):
            return None, None
        leaves, index = self._leaves[row], self._tree
        if index is None:
            votes = (forest.tree(at).label[leaf] for at, leaf in enumerate(leaves))
            index = next((i for i, vote in enumerate(votes) if vote == self._chosen[row]), 0)
        outline, leaf = self._outline(index), leaves[index]
        node, steps = 0, []
        while node != leaf:
            column, right = outline.tree.column[node], int(outline.tree.right[node])
            feature, cell = self._model.features[column], float(self._matrix[row, column])
            step = outline.conditions.sides(node, cell)[int(leaf >= right)].text()
            if values[feature.source] is None and not math.isnan(cell):
                filled = (
                    "" if feature.indicates else f" with {value_text(own_value(feature, cell), 4)}"
                )
                step += f" ({printable(subject(feature))} is missing, and was filled{filled})"
            elif math.isnan(cell) and not step.endswith("missing"):
                step += " (missing values go this way)"
            steps.append(step)
            node = right if leaf >= right else node + 1
        return index if len(forest) > 1 else None, tuple(steps)


def explain(
    model: Model, table: Any, toward: Label | None = None, tree: int | None = None
) -> Explanations:
    if hasattr(table, "keys") and getattr(table, "ndim", None) == 1:  # one row of a pandas frame
        table = dict(table)
    is_record = isinstance(table, Mapping) and not any(map(np.ndim, table.values()))
    encoded = model.records.encode([table]) if is_record else model.encode(table)
    return Explanations(model, encoded, toward, tree)


def _position(label: Label, classes: tuple[Label, ...]) -> int:
    """A class by its label, or by the label's text as a command line gives it."""
    names = [str(each) for each in classes]
    if label in classes:
        return classes.index(label)
    if (code := Categories(names).code(label)) is not None and not math.isnan(code):
        return int(code)
    raise InputError(f"The model has no class {label!r}." + suggest(str(label), names))
