"""All that a training run found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hornbeam.core.provenance import Provenance
from hornbeam.core.wording import counted, listed, printable
from hornbeam.evaluation.results import Comparison, Evaluation, Result, Sweep
from hornbeam.learners.data import TrainingData
from hornbeam.model import Model
from hornbeam.selection.candidates import LEARNERS

_MOST_NAMES = 40


@dataclass(frozen=True)
class Leak(Result):
    """A column that predicts the target almost alone, and so may be a copy of the answer."""

    column: str
    accuracy: float

    def __str__(self) -> str:
        return (
            f"Column {self.column!r} alone predicts {self.accuracy:.1%} of held-out rows. "
            "Exclude it if it will not be known when you predict."
        )


@dataclass(frozen=True, eq=False)
class TrainingRun(Result):
    model: Model = field(repr=False)  # fitted on every labelled row
    data: TrainingData = field(repr=False)  # those rows, encoded by the model's schema
    left_out: Mapping[str, str]  # column: why
    unlabelled_rows: int
    evaluation: Evaluation | None  # None if it cannot be scored, as with too few rows
    comparison: Comparison | None = None  # what an automatic choice rested on
    leaks: tuple[Leak, ...] = ()
    sweep: Sweep | None = None  # only on request

    def to_dict(self) -> dict[str, Any]:
        model = self.model
        return {
            "model": model.provenance.learner,
            "settings": dict(model.provenance.settings),
            "target": model.target,
            "classes": list(model.classes),
            "rows": model.provenance.rows,
            "columns": list(model.schema.names),
            **super().to_dict(),
        }

    def __str__(self) -> str:
        model, provenance = self.model, self.model.provenance
        names = model.schema.names
        lines = [
            f"Trained {describe(provenance)} on {provenance.rows:,} rows to predict "
            f"{model.target} ({len(model.classes):,} classes).",
            f"Used {counted(len(names), 'column')}: {listed(names, _MOST_NAMES)}",
        ]
        if self.left_out:
            reasons = [f"{name} ({why})" for name, why in self.left_out.items()]
            lines.append(f"Left out {len(reasons):,}: {listed(reasons, _MOST_NAMES)}")
        if self.unlabelled_rows:
            lines.append(f"Left out {counted(self.unlabelled_rows, 'row')} without a label.")
        parts = ["\n".join(map(printable, lines)), self.comparison, self.evaluation, self.sweep]
        return "\n\n".join(str(part) for part in parts if part)


def describe(provenance: Provenance) -> str:
    settings = provenance.settings
    if provenance.learner == "logistic":
        noun = "logistic regression"
    elif provenance.learner == "forest":
        noun = f"a forest of {counted(settings['n_estimators'], 'tree')}"
    else:
        noun = "a tree"
    usual = vars(LEARNERS[provenance.learner][0]())
    unusual = [
        f"{name}={value}"
        for name, value in settings.items()
        if value != usual.get(name) and name != "n_estimators"
    ]
    return f"{noun} ({', '.join(unusual)})" if unusual else noun
