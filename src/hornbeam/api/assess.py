"""How good a finished model is, judged on a labelled table."""

import warnings
from dataclasses import replace
from typing import Any

from hornbeam.api.recipe_files import recipe_from_dict
from hornbeam.core.errors import InputError, warn
from hornbeam.core.progress import Progress
from hornbeam.evaluation.evaluate import evaluate_model, model_importances
from hornbeam.evaluation.importance import Permutations
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.results import Importances
from hornbeam.fitting.executors import LOCAL
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, task_for_model
from hornbeam.model import Model
from hornbeam.selection.leakage import find_leaks
from hornbeam.selection.run import TrainingRun
from hornbeam.selection.scoring import quick_permutations, quick_sweep, score_trained
from hornbeam.selection.training import fit_task
from hornbeam.tables.read import read_table


def assess(
    model: Model,
    table: Any,
    *,
    sweep: bool = True,
    metric: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> TrainingRun:
    """Its scores on the table. Its own training table is instead scored as `train` scored it."""
    task, recipe = _read(model, table, Recipe.of(**options))
    rows, measured = task.rows, checked_metric(metric or (recipe or Recipe()).metric)
    run = TrainingRun(model, rows, {}, task.unlabelled, None, leaks=find_leaks(rows))
    if recipe is None:
        return replace(
            run, evaluation=evaluate_model(model, rows, quick_permutations(measured, rows))
        )
    trained = fit_task(task, recipe, LOCAL, progress, model)
    evaluation = score_trained(trained, rows, quick_permutations(measured, rows), LOCAL, progress)
    swept = quick_sweep(trained.pipeline, rows, measured, LOCAL) if sweep else None
    return replace(run, evaluation=evaluation, comparison=trained.comparison, sweep=swept)


def permutation_importance(
    model: Any, table: Any, *, metric: str = "accuracy", repeats: int = 5, **options: Any
) -> Importances:
    """For each of a model's columns, how much worse it scores when that column is shuffled.

    `model` is a Model or a fitted Hornbeam estimator. `table` holds labelled rows that it did not
    learn from. Options: target, weights, seed, n_jobs, and those of `read_table`.
    """
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise InputError(f"Expected a trained Hornbeam model, not {type(model).__name__}.")
    given, permutations = Recipe.of(**options), Permutations(checked_metric(metric), repeats)
    task, recipe = _read(model, table, given)
    if recipe is None:
        return model_importances(model, task.rows, permutations, given.n_jobs)
    trained = fit_task(task, recipe, LOCAL, None, model)
    evaluation = score_trained(trained, task.rows, permutations, LOCAL, None)
    assert evaluation.importances is not None
    return evaluation.importances


def _read(model: Model, table: Any, given: Recipe) -> tuple[Task, Recipe | None]:
    """The rows; and the recipe that made the model, if it was made from them."""
    choices = (
        given.settings,
        given.steps,
        given.features,
        given.drop,
        given.group_by,
        given.order_by,
    )
    if any(choices):
        raise InputError(
            "A trained model keeps its own columns, steps, settings and way of splitting."
        )
    frame = read_table(table, given.reading, schema=model.schema)
    task = task_for_model(frame, model, given)
    provenance, recorded = model.provenance, dict(model.provenance.recipe)
    fingerprint = recorded.pop("fingerprint", None)
    # A model that an estimator made has no fingerprint.
    if task.rows.fingerprint() != fingerprint and task.rows.digest() != provenance.data_hash:
        return task, None
    if "model" not in recorded:
        recorded |= {"model": provenance.learner, "settings": provenance.settings}
    recipe = recipe_from_dict({**recorded, "seed": provenance.seed, "target": task.target})
    recipe = replace(
        recipe, weights=recipe.weights or given.weights, n_jobs=given.n_jobs, reading=given.reading
    )
    with warnings.catch_warnings(action="ignore"):  # they were given above
        task = task_for_model(frame, model, recipe)
    warn("These are the model's own training rows, so some are held out as they were in training.")
    return task, recipe
