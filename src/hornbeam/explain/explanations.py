"""Why a model answered as it did for some rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from hornbeam.core.display import Displayable
from hornbeam.core.errors import InputError, option_name, suggest
from hornbeam.core.json_values import as_json
from hornbeam.core.schema import Floats, Indices, Label, Matrix
from hornbeam.core.wording import number_text, percent, printable
from hornbeam.explain.origins import own_value, subject
from hornbeam.explain.outline import Outline, outline_of
from hornbeam.explain.shapley import Scale, explainer_of
from hornbeam.explain.wording import digits_to_show, signed_text, value_text
from hornbeam.model import Model
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.structure import Ensemble
from hornbeam.tables.values.cells import Categories

_NOTES = {
    "vote share": "The probability is calibrated from the share of the votes, so the two differ.",
    "log": "These add up to the natural log of the prediction.",
}


class Contribution(NamedTuple):
    column: str
    value: str | float | None  # the row's own; None if it is missing or unseen in training
    contribution: float


@dataclass(frozen=True)
class Explanation(Displayable):
    """One row. `baseline` and the contributions add up to `output`, which `measure` names."""

    label: Label  # the class or the number
    probabilities: dict[Label, float]
    toward: Label | None  # None for a number
    scale: Scale
    baseline: float
    output: float
    contributions: tuple[Contribution, ...]  # the largest first
    tree: int | None  # among several, the tree that `path` goes through
    path: tuple[str, ...] | None
    target: str

    def to_json(self) -> dict[str, Any]:
        """The explanation as JSON values. An infinite cell becomes text, since null is missing."""
        parts = [
            part._replace(value=str(part.value)) if part.value in (math.inf, -math.inf) else part
            for part in self.contributions
        ]
        own = {name: value for name, value in vars(self).items() if name != "target"}
        plain: dict[str, Any] = as_json(own | {"contributions": [p._asdict() for p in parts]})
        return plain

    @property
    def measure(self) -> str:
        return measure_text(self.scale, self.target if self.toward is None else self.toward)

    def amount_text(self, amount: float, *, signed: bool = False) -> str:
        """A contribution if `signed`, and else the baseline or the output."""
        if self.scale != "value":
            return f"{amount:{'+' * signed}z.3f}"
        spread = sum(abs(part.contribution) for part in self.contributions)
        return (
            signed_text(amount) if signed else number_text(amount, digits_to_show(amount, spread))
        )

    @property
    def note(self) -> str:
        """How the output becomes the answer, where a reader might take one for the other."""
        return _NOTES.get(self.scale, "")

    @property
    def verdict(self) -> str:
        if self.scale == "value":
            return self.amount_text(self.output)
        if self.toward is None:
            return number_text(float(self.label))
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
        # One tree among many is not the model's reason, so its path is shown only on request.
        is_alone = isinstance(model.predictor, Forest) and len(model.predictor) == 1
        self._tree = tree or 0
        self._outline = outline_of(model, tree or 0) if is_alone or tree is not None else None
        self._shown_tree = None if is_alone else tree
        self.scale = self._explainer.scale
        self.baselines = self._explainer.baselines.copy()  # for each class, or for the number
        self._asked = model.output.positive if model.classes else 0
        if toward is not None:
            self._asked = _position(toward, model)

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
        return list(map(self._model.output.target.decode_one, self._chosen))

    @property
    def toward(self) -> list[Label | None]:
        """For each row, the class that `contributions` speak of; None for a number."""
        return [self.classes[label] if self.classes else None for label in self._toward]

    @property
    def measure(self) -> str:
        """What the contributions add up to."""
        if not self.classes:
            return measure_text(self.scale, self._model.target)
        return measure_text(
            self.scale, "each row's answer" if self._asked is None else self.classes[self._asked]
        )

    @property
    def baseline(self) -> Floats:
        """For each row, the model's mean output for that class."""
        return self.baselines[self._toward]

    @cached_property
    def contributions(self) -> Floats:
        """Rows by `columns`."""
        if len(self.baselines) <= 2:
            return self.by_class[np.arange(len(self)), :, self._toward]
        result = np.zeros((len(self), len(self.columns)))
        for label in np.unique(self._toward):
            rows, one = self._toward == label, range(label, label + 1)
            result[rows] = self._explainer.contributions(self._matrix[rows], one, self._n_jobs)[0].T
        return result

    @cached_property
    def by_class(self) -> Floats:
        """Rows by `columns` by `classes`: the contributions to every class, or to the number."""
        # Probabilities, or two log-odds, have a fixed sum: the other classes settle the first.
        is_settled = self.scale in ("probability", "vote share", "log-odds")
        labels = range(is_settled, len(self.baselines))
        found = self._explainer.contributions(self._matrix, labels, self._n_jobs)
        return (np.concatenate([0 - found.sum(0, keepdims=True), found]) if is_settled else found).T

    def summary(self) -> dict[str, float]:
        """Each column's mean absolute contribution, the largest first."""
        return mean_sizes(self.columns, np.abs(self.contributions).sum(axis=0), len(self))

    def to_shap(self) -> Any:
        """As a `shap.Explanation`. With more than two classes and none named, it has them all."""
        import shap

        rows = [list(self._values(row).values()) for row in range(len(self))]
        every_class = self._asked is None
        return shap.Explanation(
            values=self.by_class if every_class else self.contributions,
            base_values=np.tile(self.baselines, (len(self), 1)) if every_class else self.baseline,
            data=self._encoded[:, self._shown_features],
            display_data=np.array(rows, object).reshape(len(self), len(self.columns)),
            feature_names=list(self.columns),
            output_names=list(map(str, self.classes)) if every_class else None,
        )

    def __len__(self) -> int:
        return len(self._encoded)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Explanation:
        amounts, toward = self.contributions[row].tolist(), self._toward[row]
        values = self._values(row)
        parts = map(Contribution, self.columns, values.values(), amounts)
        baseline = float(self.baselines[toward])
        output = baseline + sum(amounts)
        if self.scale in ("probability", "value"):  # to the last digit
            output = float(self.probabilities[row, toward] if self.classes else self._chosen[row])
        return Explanation(
            label=self._model.output.target.decode_one(self._chosen[row]),
            probabilities=dict(zip(self.classes, self.probabilities[row].tolist(), strict=True)),
            toward=self.classes[toward] if self.classes else None,
            scale=self.scale,
            baseline=baseline,
            output=output,
            contributions=tuple(sorted(parts, key=lambda part: -abs(part.contribution))),
            tree=self._shown_tree,
            path=self._path(self._outline, row, values) if self._outline else None,
            target=self._model.target,
        )

    def to_json(self) -> list[dict[str, Any]]:
        return [explanation.to_json() for explanation in self]

    def __repr__(self) -> str:
        return f"<hornbeam.Explanations: {len(self):,} rows by {len(self.columns):,} columns>"

    @cached_property
    def _shown_features(self) -> list[int]:
        """For each column, the feature that stands for it: of a date's, the instant."""
        places: dict[str, int] = {}
        for place, feature in enumerate(self._model.schema.features):
            if feature.source not in places or feature.part == "instant":
                places[feature.source] = place
        return list(places.values())

    def _values(self, row: int) -> dict[str, str | float | None]:
        features, cells = self._model.schema.features, self._encoded[row].tolist()
        return {
            features[at].source: own_value(features[at], cells[at]) for at in self._shown_features
        }

    @cached_property
    def _leaves(self) -> Indices:
        return cast(Ensemble, self._model.predictor).leaves(self._matrix)[:, self._tree]

    def _path(self, outline: Outline, row: int, values: Mapping[str, object]) -> tuple[str, ...]:
        node, leaf, steps = 0, self._leaves[row], []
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
        return tuple(steps)


def mean_sizes(columns: Sequence[str], sums: Floats, n_rows: int) -> dict[str, float]:
    """From each column's sum of absolute contributions, the means from the largest down."""
    if not n_rows:
        raise InputError("The table has no rows to explain.")
    return {columns[at]: float(sums[at] / n_rows) for at in np.argsort(-sums, kind="stable")}


def measure_text(scale: Scale, name: Label) -> str:
    return printable(name if scale == "value" else f"{scale} of {name}")


def threshold_text(model: Model) -> str:
    """Why an answer may not be the likelier class. Empty for a model without a cut-off."""
    threshold, positive = model.output.threshold, model.output.positive
    if threshold is None or positive is None:
        return ""
    label = printable(model.classes[positive])
    return f"The answer is {label} if its probability is {percent(threshold, 1)} or more."


def explain(
    model: Model, table: Any, toward: Label | None = None, tree: int | None = None
) -> Explanations:
    if hasattr(table, "keys") and getattr(table, "ndim", None) == 1:  # one row of a pandas frame
        table = dict(table)
    is_record = isinstance(table, Mapping) and not any(map(np.ndim, table.values()))
    encoded = model.records.encode([table]) if is_record else model.encode(table)
    return Explanations(model, encoded, toward, tree)


def _position(label: Label, model: Model) -> int:
    """A class by its label, or by the label's text as a command line gives it."""
    if not (classes := model.classes):
        raise InputError(f"{option_name('toward')} names a class, but the model predicts a number.")
    names = [str(each) for each in classes]
    if label in classes:
        return classes.index(label)
    if (code := Categories(names).code(label)) is not None and not math.isnan(code):
        return int(code)
    raise InputError(f"The model has no class {label!r}." + suggest(str(label), names))
