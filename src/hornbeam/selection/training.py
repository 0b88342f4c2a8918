"""Choosing and fitting the model that a recipe asks for."""

from dataclasses import replace
from typing import Any

from hornbeam.core.errors import InputError
from hornbeam.core.folds import Unscorable
from hornbeam.core.progress import Progress, stage
from hornbeam.core.provenance import Provenance
from hornbeam.core.summary import summarise_columns
from hornbeam.evaluation.decisions import Rule, rule_of
from hornbeam.evaluation.intervals import fit_intervals
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.overlap import sketch_of
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, read_task
from hornbeam.learners.base import plain_setting
from hornbeam.learners.settings import SETTINGS
from hornbeam.model import Model
from hornbeam.selection.candidates import (
    check_recipe,
    is_own,
    model_name,
    own_candidate,
    with_implied_task,
)
from hornbeam.selection.judge import Selection
from hornbeam.selection.scoring import held_out_results
from hornbeam.steps.base import fit_steps
from hornbeam.steps.specs import step_to_dict


def read_for_training(table: Any, recipe: Recipe) -> Task:
    if not is_own(recipe.model):
        raise InputError(
            f"Only Hornbeam's own models can be trained and saved, not {model_name(recipe.model)}. "
            "hb.evaluate and hb.compare take any classifier."
        )
    check_recipe(recipe, [recipe.model])
    return read_task(table, with_implied_task(recipe, [recipe.model]))


def fit_task(
    task: Task,
    recipe: Recipe,
    executor: Executor,
    progress: Progress | None,
    made: Model | None = None,
) -> tuple[Model, Selection]:
    """`made` spares the last fit, if it is what that fit would give."""
    rows = task.rows
    candidate = own_candidate(recipe.model, recipe, rows.target)
    if isinstance(candidate, Pipeline):
        selection = Selection(candidate)
    else:
        selection = candidate.choose(rows, executor, stage(progress, 0, 0.9))
        progress = stage(progress, 0.9, 1)
    provenance = _provenance(task, recipe, selection.pipeline)
    if made is None or made.provenance != provenance:
        made = selection.model or selection.pipeline.fit(rows, executor, progress)
        made = _finished(made, selection, rows, rule_of(recipe, rows.target), executor)
    summaries = summarise_columns(rows.matrix, rows.features)
    return replace(
        made, provenance=provenance, sketch=sketch_of(task), summaries=summaries
    ), selection


def _finished(
    model: Model, selection: Selection, rows: Dataset, rule: Rule, executor: Executor
) -> Model:
    """With what only held-out answers can tell: a cut-off, or intervals."""
    output = replace(model.output, threshold=rule.threshold)
    if rule.threshold is None and (rule or not rows.classes):
        try:
            answers = Answers.join(
                selection.own_answers or _held_out(model, selection.pipeline, rows, executor)
            )
        except Unscorable as error:
            if rule:
                raise InputError(f"No cut-off can be chosen. {error}") from None
            return model
        if rule:
            output = replace(output, threshold=rule.choose(answers))
        else:
            output = replace(output, intervals=fit_intervals(answers, rows.labels))
    return replace(model, output=output)


def _held_out(model: Model, pipeline: Pipeline, rows: Dataset, executor: Executor) -> list[Answers]:
    return [
        result.test
        for result in held_out_results(model, pipeline, rows, None, False, executor, None)[0]
    ]


def _provenance(task: Task, recipe: Recipe, pipeline: Pipeline) -> Provenance:
    rows = task.rows
    provenance = pipeline.learner.provenance(rows, rows.digest())
    recorded: dict[str, Any] = {
        "fingerprint": rows.fingerprint(),
        "steps": [step_to_dict(spec) for spec in pipeline.specs],
        "weights": recipe.weights if isinstance(recipe.weights, str) else None,
        "group_by": task.group_by,
        "calibration": recipe.calibration and dict(recipe.calibration),
        "order_by": recipe.order_by,
        "costs": recipe.costs and {str(name): float(cost) for name, cost in recipe.costs.items()},
        "flag_share": recipe.flag_share,
        "threshold": recipe.threshold,
        "metric": rule_of(recipe, rows.target).metric,
    }
    if (name := model_name(recipe.model)) != provenance.learner:
        given = {key: plain_setting(recipe.settings[key]) for key in sorted(recipe.settings)}
        recorded |= {
            "model": name,
            "metric": checked_metric(recipe.metric, rows.target),
            "settings": given,
        }
    return replace(
        provenance, recipe={name: value for name, value in recorded.items() if value or value == 0}
    )


def pinned(recipe: Recipe, task: Task, pipeline: Pipeline, threshold: float | None) -> Recipe:
    """A recipe that gives the chosen model again, with no choice left to make."""
    learner, defaults = pipeline.learner, pipeline.learner.defaults()
    settings = {k: v for k, v in learner.settings.items() if k in SETTINGS and v != defaults[k]}
    # Named steps replace the default ones, so those that followed them must be named too.
    specs, rows = list(pipeline.specs), task.rows
    if specs and pipeline.with_default_steps:
        specs += learner.default_steps(fit_steps(specs, rows.matrix, rows.features)[2])
    calibration = vars(pipeline.calibration) if pipeline.calibration else None
    return replace(
        recipe,
        model=learner.name,
        settings=settings,
        steps=specs,
        calibration=calibration,
        threshold=threshold,
        flag_share=None,
    )
