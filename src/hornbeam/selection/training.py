"""Choosing and fitting the model that a recipe asks for."""

from dataclasses import replace
from typing import Any, NamedTuple

from hornbeam.core.errors import InputError
from hornbeam.core.folds import Fold, TooFewRows
from hornbeam.core.progress import Progress, stage
from hornbeam.core.provenance import Provenance
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.results import Comparison
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, read_task
from hornbeam.learners.base import plain_setting
from hornbeam.model import Model
from hornbeam.selection.candidates import (
    OwnCandidate,
    check_recipe,
    is_own,
    model_name,
    own_candidate,
)
from hornbeam.steps.specs import step_to_dict

# Up to this size a choice sees every row, and is scored by making it anew in each fold.
_FEW_ROWS = 2_000
_FEW_CELLS = 400_000
TEST_SIZE = 0.2


class Trained(NamedTuple):
    model: Model
    candidate: OwnCandidate
    pipeline: Pipeline  # the candidate, or what it chose
    comparison: Comparison | None
    reserve: Fold | None  # its test rows took no part in the choice


def read_for_training(table: Any, recipe: Recipe) -> Task:
    if not is_own(recipe.model):
        raise InputError(
            f"Only Hornbeam's own models can be trained and saved, not {model_name(recipe.model)}. "
            "hb.evaluate and hb.compare take any classifier."
        )
    check_recipe(recipe, [recipe.model])
    return read_task(table, recipe)


def fit_task(
    task: Task,
    recipe: Recipe,
    executor: Executor,
    progress: Progress | None,
    made: Model | None = None,
) -> Trained:
    """`made` spares the last fit, if it is what that fit would give."""
    rows = task.rows
    candidate = own_candidate(recipe.model, recipe, rows.target)
    comparison = reserve = None
    if isinstance(candidate, Pipeline):
        pipeline = candidate
    else:
        reserve = _reserve(rows)
        seen = rows if reserve is None else rows.take(reserve.train)
        pipeline, comparison = candidate.choose(seen, executor, stage(progress, 0, 0.5))
        progress = stage(progress, 0.5, 1)
    provenance = _provenance(rows, recipe, pipeline)
    if made is None or made.provenance != provenance:
        made = pipeline.fit(rows, executor, progress, provenance)
    return Trained(made, candidate, pipeline, comparison, reserve)


def _reserve(rows: Dataset) -> Fold | None:
    if len(rows) <= _FEW_ROWS and rows.matrix.size <= _FEW_CELLS:
        return None
    try:
        return rows.folds(TEST_SIZE)[0]
    except TooFewRows:
        return None


def _provenance(rows: Dataset, recipe: Recipe, pipeline: Pipeline) -> Provenance:
    provenance = pipeline.learner.provenance(rows, rows.digest())
    recorded: dict[str, Any] = {
        "fingerprint": rows.fingerprint(),
        "steps": [step_to_dict(spec) for spec in pipeline.specs],
        "weights": recipe.weights if isinstance(recipe.weights, str) else None,
        "group_by": recipe.group_by,
        "order_by": recipe.order_by,
    }
    if (name := model_name(recipe.model)) != provenance.learner:
        given = {key: plain_setting(recipe.settings[key]) for key in sorted(recipe.settings)}
        recorded |= {
            "model": name,
            "metric": checked_metric(recipe.metric, rows.target),
            "settings": given,
        }
    return replace(provenance, recipe={name: value for name, value in recorded.items() if value})
