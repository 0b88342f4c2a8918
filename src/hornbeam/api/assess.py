"""How good a finished model is, judged on a labelled table."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

from hornbeam.api.options import ScoringOptions
from hornbeam.api.recipe_files import recipe_from_dict
from hornbeam.core.checks import list_keywords
from hornbeam.core.errors import InputError, warn
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Indices
from hornbeam.drift import check
from hornbeam.evaluation.cross_validation import scored_rows
from hornbeam.evaluation.decisions import rule_of
from hornbeam.evaluation.evaluate import evaluate_model
from hornbeam.evaluation.importance import Permutations, score_drops, summarise
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.overlap import without_training_rows
from hornbeam.evaluation.results import Importances
from hornbeam.evaluation.subgroups import with_subgroups
from hornbeam.fitting.executors import LOCAL
from hornbeam.fitting.reading import LabelledTable, read_labelled
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, task_for_model
from hornbeam.model import Model
from hornbeam.selection.leakage import find_leaks
from hornbeam.selection.run import TrainingRun
from hornbeam.selection.scoring import quick_permutations, quick_sweep, score_trained
from hornbeam.selection.training import fit_task


@list_keywords
def assess(
    model: Model,
    table: Any,
    *,
    target: str | None = None,
    sweep: bool = True,
    metric: str | None = None,
    by: str | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[ScoringOptions],
) -> TrainingRun:
    """A model's scores and importances on a labelled table, ready for `write_report`.

    The model's own training table is instead scored as `train` scored it; of a table that overlaps
    it, only the new rows are scored.

    `target` names the label's column, if the table calls it something else, and `by` a column
    whose subgroups are scored too. Any option of `read_table` is taken as well.
    """
    read = _read(model, table, Recipe.of(target=target, n_jobs=n_jobs, **options))
    task, recipe = _task(model, read, by)
    rows, swept, drift = task.rows, None, None
    if recipe is None:
        drift = check(model, rows.matrix) if model.summaries else None
        rows, basis = without_training_rows(model, task)
        evaluation, comparison = (
            evaluate_model(model, rows, quick_permutations(rows), basis, n_jobs),
            None,
        )
    else:
        again, selection = fit_task(task, recipe, LOCAL, progress, model)
        evaluation = score_trained(
            again, selection, rows, quick_permutations(rows), LOCAL, progress
        )
        comparison, measured = (
            selection.comparison,
            checked_metric(metric or recipe.metric, rows.target),
        )
        swept = quick_sweep(selection.pipeline, rows, measured, LOCAL) if sweep else None
    return TrainingRun(
        model,
        replace(rows, table=read.rows_at(cast(Indices, rows.positions)))
        if recipe is None
        else rows,
        {},
        task.unlabelled,
        with_subgroups(evaluation, task.by, metric),
        comparison,
        find_leaks(rows),
        swept,
        drift=drift,
        source=Path(table).name if isinstance(table, str | PathLike) and recipe is None else "",
    )


@list_keywords
def permutation_importance(
    model: Any,
    table: Any,
    *,
    target: str | None = None,
    metric: str | None = None,
    repeats: int = 5,
    n_jobs: int | None = None,
    **options: Unpack[ScoringOptions],
) -> Importances:
    """For each of a model's columns, how much worse it scores when that column is shuffled.

    `model` is a Model or a fitted Hornbeam estimator. `table` holds labelled rows that it did not
    learn from. The other arguments are those of `assess`.
    """
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise InputError(f"Expected a trained Hornbeam model, not {type(model).__name__}.")
    permutations = Permutations(
        checked_metric(metric or model.output.target.squared_error, model.output.target), repeats
    )
    read = _read(model, table, Recipe.of(target=target, n_jobs=n_jobs, **options))
    task, recipe = _task(model, read)
    rows = task.rows
    if recipe is None:
        rows = scored_rows(without_training_rows(model, task)[0])
        drops = score_drops(model, rows, permutations, n_jobs)
        return summarise([drops], rows.features, permutations.metric, len(rows))
    again, selection = fit_task(task, recipe, LOCAL, None, model)
    return cast(
        Importances, score_trained(again, selection, rows, permutations, LOCAL, None).importances
    )


def _read(model: Model, table: Any, given: Recipe) -> LabelledTable:
    choices = (
        given.settings,
        given.steps,
        given.features,
        given.drop,
        given.group_by,
        given.order_by,
        given.task,
        given.positive is not None,
        rule_of(given),
    )
    if any(choices):
        raise InputError(
            "A trained model keeps its own columns, steps, settings, cut-off and way of splitting."
        )
    return read_labelled(table, model, given)


def _task(model: Model, read: LabelledTable, by: str | None = None) -> tuple[Task, Recipe | None]:
    """The rows; and the recipe that made the model, if it was made from them."""
    given = read.recipe
    task = task_for_model(read, model, given, by)
    provenance, recorded = model.provenance, dict(model.provenance.recipe)
    fingerprint = recorded.pop("fingerprint", None)
    # A model that an estimator made has no fingerprint.
    if task.rows.fingerprint() != fingerprint and task.rows.digest() != provenance.data_hash:
        return task, None
    recorded.pop("group_by", None)  # `task_for_model` finds it in the provenance
    if "model" not in recorded:
        recorded |= {"model": provenance.learner, "settings": provenance.settings}
    recipe = recipe_from_dict(
        {**recorded, "seed": provenance.seed, "target": task.rows.target.name}
    )
    recipe = replace(
        recipe, weights=recipe.weights or given.weights, n_jobs=given.n_jobs, reading=given.reading
    )
    with warnings.catch_warnings(action="ignore"):  # they were given above
        task = task_for_model(read, model, recipe, by)
    warn("These are the model's own training rows, so some are held out as they were in training.")
    return task, recipe
