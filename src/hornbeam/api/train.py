"""From a table to a model."""

from typing import Any

from hornbeam.api.partitioned import in_one_piece, run_on_samples
from hornbeam.core.errors import warn
from hornbeam.core.progress import Progress, stage
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.folds import Unscorable
from hornbeam.fitting.recipe import Recipe
from hornbeam.model import Model
from hornbeam.selection.candidates import model_name
from hornbeam.selection.leakage import MOST_NAMED, find_leaks
from hornbeam.selection.run import TrainingRun
from hornbeam.selection.scoring import quick_permutations, quick_sweep, score_trained
from hornbeam.selection.training import fit_task, read_for_training


def train(
    table: Any,
    target: str,
    *,
    model: Any = "auto",
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """A model fitted on every labelled row of a file, a data frame or a list of records.

    `model` is "auto", "tree", "pruned_tree", "forest", "logistic" or a Hornbeam estimator.
    `client` is a Dask client. `progress` is called with the share of the work that is done.

    Options:
        features, drop: the only columns to learn from; columns to leave out.
        steps: preprocessing steps, such as `[MeanImputer()]`.
        weights: a column's name, or a number for each row.
        metric: what an automatic choice seeks; "accuracy" unless given.
        group_by, order_by: a column whose groups, or whose order, held-out rows must respect.
        sample_rows: with a client and Parquet files, the most rows that one tree learns from.
        seed, n_jobs, any setting of the model (`max_depth=3`), any option of `read_table`.
    """
    recipe = Recipe.of(target=target, model=model, **options)
    if (whole := in_one_piece(table, recipe, client)) is None:
        return run_on_samples(table, recipe, client, progress).model
    task = read_for_training(whole, recipe)
    if model_name(model) == "auto":
        for leak in find_leaks(task.rows)[:MOST_NAMED]:
            warn(str(leak))
    return fit_task(task, recipe, executor_for(client), progress).model


def executor_for(client: Any) -> Executor:
    if client is None:
        return LOCAL
    from hornbeam.cluster import DaskExecutor

    return DaskExecutor(client)


def train_and_score(
    table: Any,
    target: str,
    *,
    sweep: bool = False,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> TrainingRun:
    """The model that `train` gives, with scores and importances from held-out rows.

    With `sweep`, also the scores of a tree by depth or of a forest by size.
    """
    return run_recipe(table, Recipe.of(target=target, **options), sweep, client, progress)


def run_recipe(
    table: Any, recipe: Recipe, sweep: bool, client: Any, progress: Progress | None
) -> TrainingRun:
    if (whole := in_one_piece(table, recipe, client)) is None:
        return run_on_samples(table, recipe, client, progress)
    task, executor = read_for_training(whole, recipe), executor_for(client)
    rows, metric = task.rows, checked_metric(recipe.metric)
    trained = fit_task(task, recipe, executor, stage(progress, 0, 0.7))
    evaluation = None
    try:
        permutations = quick_permutations(metric, rows)
        evaluation = score_trained(trained, rows, permutations, executor, stage(progress, 0.7, 1))
    except Unscorable as error:
        warn(f"The model is not scored. {error}")
    return TrainingRun(
        trained.model,
        rows,
        task.left_out,
        task.unlabelled,
        evaluation,
        trained.comparison,
        find_leaks(rows),
        quick_sweep(trained.pipeline, rows, metric, executor) if sweep and evaluation else None,
    )
