"""From a table to a model."""

from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from hornbeam.api.first_run import compiling_in_parallel
from hornbeam.api.options import TrainingOptions
from hornbeam.core.checks import list_keywords
from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.folds import Unscorable
from hornbeam.core.progress import Progress, stage
from hornbeam.core.wording import listed, quote
from hornbeam.evaluation.evaluate import better_than_chance
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.results import NO_BETTER_THAN_GUESSING
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.recipe import Recipe
from hornbeam.model import Model
from hornbeam.selection.candidates import model_name
from hornbeam.selection.leakage import MOST_NAMED, find_leaks
from hornbeam.selection.run import TrainingRun
from hornbeam.selection.scoring import quick_permutations, quick_sweep, score_trained
from hornbeam.selection.training import fit_task, pinned, read_for_training


@list_keywords
def train(
    table: Any,
    target: str,
    *,
    model: Any = "auto",
    client: Any = None,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> Model:
    """A model fitted on every labelled row of a file, a data frame or a list of records.

    `model` is "auto", "tree", "pruned_tree", "forest", "boosting", "logistic" (classes), "linear"
    (numbers) or a Hornbeam estimator.
    `client` is a Dask client. `progress` is called with the share of the work that is done.

    The options are:

    - `features`, `drop`: the only columns to learn from; columns to leave out.
    - `steps`: preprocessing steps, such as `[MeanImputer()]`.
    - `weights`: a column's name, or a number for each row.
    - `task`: "classification" or "regression"; by default it is inferred from the target.
    - `metric`: what an automatic choice optimises; "log_loss" or "rmse" unless given.
    - `positive`: of two classes, the one that scores refer to; by default the rarer.
    - `costs`, `flag_share`, `threshold`: set the probability from which the answer is that class,
      as in `costs={"miss": 5, "false_alarm": 1}`.
    - `group_by`, `order_by`: a column whose groups, or whose order, held-out rows must respect.
      `group_by="none"` stops the search for copied rows and repeated keys.
    - `sample_rows`: with a client and Parquet files, the most rows that one tree learns from.
    - `seed`, `n_jobs`, any setting of the model (`max_depth=3`), any option of `read_table`.
    """
    recipe = Recipe.of(target=target, model=model, **options)
    if (whole := _in_one_piece(table, recipe, client)) is None:
        return _run_on_samples(table, recipe, client, progress).model
    task = read_for_training(whole, recipe)
    if task.useless:
        reasons = [f"{quote(name)} ({why})" for name, why in task.useless.items()]
        warn(
            f"Left out {listed(reasons)}. To use such a column, name it with {option('features')}."
        )
    if model_name(model) == "auto":
        for leak in find_leaks(task.rows)[:MOST_NAMED]:
            warn(str(leak))
    with compiling_in_parallel(recipe, task.rows.target.task):
        trained, selection = fit_task(task, recipe, executor_for(client), progress)
    if selection.answers and not better_than_chance(selection.answers, task.rows.splitter):
        warn(NO_BETTER_THAN_GUESSING)
    return trained


def executor_for(client: Any) -> Executor:
    if client is None:
        return LOCAL
    from hornbeam.cluster import DaskExecutor

    return DaskExecutor(client)


@list_keywords
def train_and_score(
    table: Any,
    target: str,
    *,
    model: Any = "auto",
    sweep: bool = False,
    client: Any = None,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> TrainingRun:
    """The model that `train` gives, with scores and importances from held-out rows.

    With `sweep`, also the scores of a tree by depth or of a forest by size. The other arguments
    are those of `train`.
    """
    return run_recipe(
        table, Recipe.of(target=target, model=model, **options), sweep, client, progress
    )


def run_recipe(
    table: Any, recipe: Recipe, sweep: bool, client: Any, progress: Progress | None
) -> TrainingRun:
    if (whole := _in_one_piece(table, recipe, client)) is None:
        return _run_on_samples(table, recipe, client, progress)
    task, executor = read_for_training(whole, recipe), executor_for(client)
    rows, metric = task.rows, checked_metric(recipe.metric, task.rows.target)
    with compiling_in_parallel(recipe, rows.target.task):
        model, selection = fit_task(task, recipe, executor, stage(progress, 0, 0.7))
    evaluation = None
    try:
        permutations = quick_permutations(rows)
        evaluation = score_trained(
            model, selection, rows, permutations, executor, stage(progress, 0.7, 1)
        )
    except Unscorable as error:
        warn(f"The model is not scored. {error}")
    return TrainingRun(
        model,
        rows,
        task.left_out,
        task.unlabelled,
        evaluation,
        selection.comparison,
        find_leaks(rows),
        quick_sweep(selection.pipeline, rows, metric, executor) if sweep and evaluation else None,
        pinned(recipe, task, selection.pipeline, model.output.threshold),
    )


def _in_one_piece(table: Any, recipe: Recipe, client: Any) -> Any:
    """The table for an ordinary fit; None if it is partitioned, and too large for one."""
    is_path = isinstance(table, str | PathLike)
    if recipe.sample_rows is None and not (is_path and Path(table).expanduser().is_dir()):
        return table
    if client is None or not is_path:
        raise InputError(
            f"A folder of Parquet files, or {option('sample_rows')}, is for training from files on "
            f"a Dask cluster. Give their path, and {option('client')}."
        )
    from hornbeam.cluster import DaskExecutor, whole_table

    return whole_table(table, recipe, DaskExecutor(client))


def _run_on_samples(
    table: Any, recipe: Recipe, client: Any, progress: Progress | None
) -> TrainingRun:
    from hornbeam.cluster import DaskExecutor, train_on_samples

    return train_on_samples(table, recipe, DaskExecutor(client), progress)
