"""All that a training run found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hornbeam.core.display import Result
from hornbeam.drift import Drift
from hornbeam.evaluation.results import Comparison, Evaluation, Sweep
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.recipe import Recipe
from hornbeam.model import Model


@dataclass(frozen=True)
class Leak(Result):
    """A column that predicts the target almost alone, and so may be a copy of the answer."""

    column: str
    accuracy: float
    of: str = "held-out rows"

    def __str__(self) -> str:
        return (
            f"Column {self.column!r} alone predicts {self.accuracy:.1%} of {self.of}. "
            "Exclude it if it will not be known when you predict."
        )


@dataclass(frozen=True, eq=False)
class TrainingRun(Result):
    model: Model = field(repr=False)  # fitted on every labelled row
    data: Dataset = field(repr=False)  # those rows, encoded by the model's schema
    left_out: Mapping[str, str]  # column: why
    unlabelled_rows: int
    evaluation: Evaluation | None  # None if it cannot be scored, as with too few rows
    comparison: Comparison | None = None  # what an automatic choice rested on
    leaks: tuple[Leak, ...] = ()
    sweep: Sweep | None = None  # only on request
    recipe: Recipe | None = field(default=None, repr=False)  # with the choice pinned
    drift: Drift | None = None  # where the rows are not those that the model learned from
    source: str = ""  # the name of that other table's file

    def to_dict(self) -> dict[str, Any]:
        model = self.model
        return {
            "model": model.provenance.learner,
            "settings": dict(model.provenance.settings),
            "target": model.target,
            "task": model.output.target.task,
            "classes": list(model.classes),
            "rows": model.provenance.rows,
            "columns": list(model.schema.names),
            **super().to_dict(),
        }
