"""From a table to a model."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.evaluation.candidates import Fitted, Pipeline
from hornbeam.evaluation.results import Comparison
from hornbeam.evaluation.rows import Rows
from hornbeam.evaluation.scores import checked_metric
from hornbeam.evaluation.splits import Fold, TooFewRows
from hornbeam.evaluation.trials import stage
from hornbeam.evaluation.workers import HERE, Workers
from hornbeam.learners.base import Progress, plain_setting
from hornbeam.model import Model
from hornbeam.provenance import Provenance
from hornbeam.training.giveaways import MOST_NAMED, find_giveaways
from hornbeam.training.models import Own, check_recipe, is_own, model_name, own_candidate
from hornbeam.training.partitioned import in_one_piece, run_on_samples
from hornbeam.training.recipe import Recipe, step_to_dict
from hornbeam.training.task import Task, read_task

# Up to this size a choice sees every row, and is scored by making it anew in each fold.
_FEW_ROWS = 2_000
_FEW_CELLS = 400_000
TEST_SIZE = 0.2


class Trained(NamedTuple):
    model: Model
    candidate: Own
    pipeline: Pipeline  # the candidate, or what it chose
    fitted: Fitted
    comparison: Comparison | None
    reserve: Fold | None  # its test rows took no part in the choice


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
        for giveaway in find_giveaways(task.rows)[:MOST_NAMED]:
            warnings.warn(str(giveaway), HornbeamWarning, stacklevel=2)
    return fit_task(task, recipe, workers_on(client), progress).model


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
    workers: Workers,
    progress: Progress | None,
    made: Model | None = None,
) -> Trained:
    """`made` spares the last fit, if it is what that fit would give."""
    rows = task.rows
    candidate = own_candidate(recipe.model, recipe, rows.classes)
    comparison = reserve = None
    if isinstance(candidate, Pipeline):
        pipeline = candidate
    else:
        reserve = _reserve(rows)
        seen = rows if reserve is None else rows.take(reserve.train)
        pipeline, comparison = candidate.choose(seen, workers, stage(progress, 0, 0.5))
        progress = stage(progress, 0.5, 1)
    provenance = _provenance(rows, recipe, pipeline)
    if made is not None and made.provenance == provenance:
        fitted = Fitted(made.steps, made.predictor, made.features)
    else:
        fitted = pipeline.fit(rows, workers, progress)
    model = Model(
        task.schema, fitted.steps, fitted.predictor, task.target, rows.classes, provenance
    )
    return Trained(model, candidate, pipeline, fitted, comparison, reserve)


def workers_on(client: Any) -> Workers:
    if client is None:
        return HERE
    from hornbeam.cluster import ClusterWorkers

    return ClusterWorkers(client)


def _reserve(rows: Rows) -> Fold | None:
    if len(rows) <= _FEW_ROWS and rows.matrix.size <= _FEW_CELLS:
        return None
    try:
        return rows.folds(TEST_SIZE)[0]
    except TooFewRows:
        return None


def _provenance(rows: Rows, recipe: Recipe, pipeline: Pipeline) -> Provenance:
    provenance = pipeline.learner.provenance(rows)
    recorded: dict[str, Any] = {
        "fingerprint": rows.fingerprint(),
        "steps": [step_to_dict(plan) for plan in pipeline.plans],
        "weights": recipe.weights if isinstance(recipe.weights, str) else None,
        "group_by": recipe.group_by,
        "order_by": recipe.order_by,
    }
    if (name := model_name(recipe.model)) != provenance.learner:
        given = {key: plain_setting(recipe.settings[key]) for key in sorted(recipe.settings)}
        recorded |= {"model": name, "metric": checked_metric(recipe.metric), "settings": given}
    return replace(provenance, recipe={name: value for name, value in recorded.items() if value})
