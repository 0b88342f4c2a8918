"""Evaluating, comparing and sweeping on a user's table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack, cast

from hornbeam.api.assess import assess
from hornbeam.api.options import TrainingOptions
from hornbeam.api.train import executor_for
from hornbeam.api.trained import compare_trained
from hornbeam.core.checks import list_keywords
from hornbeam.core.errors import InputError
from hornbeam.core.folds import DEFAULT_FOLDS, GivenFolds
from hornbeam.core.progress import Progress, stage
from hornbeam.evaluation.comparison import rank
from hornbeam.evaluation.cross_validation import cross_validate
from hornbeam.evaluation.decisions import rule_of
from hornbeam.evaluation.evaluate import decided, evaluate_candidate
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.results import Comparison, Evaluation, Sweep
from hornbeam.evaluation.subgroups import with_subgroups
from hornbeam.evaluation.sweep import sweep_setting
from hornbeam.fitting.external import ExternalClassifier, selects_columns
from hornbeam.fitting.pipeline import Candidate, Pipeline
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import Task, read_task
from hornbeam.learners.settings import ClassWeight
from hornbeam.model import Model
from hornbeam.selection.auto import Auto
from hornbeam.selection.candidates import (
    check_recipe,
    is_own,
    model_name,
    own_candidate,
    step_specs,
    with_implied_task,
)
from hornbeam.selection.scoring import DEPTHS, quick_permutations


@list_keywords
def evaluate(
    table: Any,
    target: str | None = None,
    *,
    model: Any = "auto",
    folds: int | GivenFolds = DEFAULT_FOLDS,
    test_size: float | None = None,
    importances: bool = False,
    by: str | None = None,
    raw: bool = False,
    client: Any = None,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> Evaluation:
    """One model's scores by cross-validation, or on one split if `test_size` is given.

    `model` is what `train` takes or anything with `fit` and `predict`. A trained Model is scored
    on the whole table as it is. `folds` is a count, or (train, test) pairs of row positions. With
    `raw`, another library's classifier gets the table's columns instead of numbers. `by` names a
    column whose subgroups are scored too. `options` are those of `train`.
    """
    recipe = Recipe.of(target=target, **options)
    if isinstance(model, Model):
        if test_size is not None or folds != DEFAULT_FOLDS:
            raise InputError("A trained model is scored on the whole table, so it takes no split.")
        run = assess(
            model, table, target=target, sweep=False, by=by, progress=progress, **cast(Any, options)
        )
        return cast(Evaluation, run.evaluation)
    task, [candidate] = _prepare(table, recipe, [model], raw, by)
    rows, splits = task.split(folds, test_size)
    permutations = quick_permutations(rows) if importances else None
    rule, executor = rule_of(recipe, rows.target), executor_for(client)
    found = evaluate_candidate(
        model_name(model), candidate, rows, splits, permutations, rule, executor, progress
    )
    return with_subgroups(found, task.by, recipe.metric)


@list_keywords
def compare(
    table: Any,
    target: str | None = None,
    models: Mapping[str, Any] | Iterable[Any] | None = None,
    *,
    folds: int | GivenFolds = DEFAULT_FOLDS,
    test_size: float | None = None,
    raw: bool = False,
    client: Any = None,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> Comparison:
    """Models ranked by their scores on the same folds. See `evaluate` for the arguments.

    `models` is a list, or a dict by name; by default one of each of our kinds. A setting among
    the options goes to each of our models that has it. Trained Models are instead scored as they
    are, on the rows that none of them learned from.
    """
    recipe, named = (
        Recipe.of(target=target, **options),
        _by_name(["auto"] if models is None else models),
    )
    if any(isinstance(model, Model) for model in named.values()):
        if test_size is not None or folds != DEFAULT_FOLDS:
            raise InputError("Trained models are scored on the whole table, so they take no split.")
        return compare_trained(table, named, recipe)
    task, candidates = _prepare(table, recipe, list(named.values()), raw)
    if models is None:
        kinds = (one.learner.name for one in cast(Auto, candidates[0]).pipelines)
        named = _by_name("pruned_tree" if name == "tree" else name for name in kinds)
        shared = replace(recipe, task=task.rows.target.task)
        candidates = [own_candidate(name, shared, task.rows.target, True) for name in named]
    rows, splits = task.split(folds, test_size)
    gives_labels_only = any(
        not is_own(m) and not hasattr(m, "predict_proba") for m in named.values()
    )
    metric = checked_metric(
        recipe.metric or (rows.target.plainest if gives_labels_only else None), rows.target
    )
    executor = executor_for(client)
    results, rows, rule = {}, rows.for_many_fits(), rule_of(recipe, rows.target)
    for place, (name, candidate) in enumerate(zip(named, candidates, strict=True)):
        part = stage(progress, place / len(named), (place + 1) / len(named))
        results[name] = decided(
            cross_validate(candidate, rows, splits, metric, None, executor, part), rule
        )
    found = rank(results, splits, metric, rows.splitter)
    return replace(found, method=f"{found.method}, with cut-offs {rule}") if rule else found


@list_keywords
def sweep(
    table: Any,
    target: str,
    *,
    depths: Iterable[int | None] | None = None,
    trees: Iterable[int] | None = None,
    class_weights: Sequence[ClassWeight] | None = None,
    model: Any = None,
    folds: int | GivenFolds = DEFAULT_FOLDS,
    test_size: float | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Unpack[TrainingOptions],
) -> Sweep:
    """Training and test scores by depth (None is unlimited) or by the number of trees.

    `model` is a tree for depths and a forest for trees, unless it names a forest or boosting.
    Unless the model has a class weight, depths are tried both unweighted and balanced. See
    `evaluate` for the other arguments.
    """
    if depths is not None and trees is not None:
        raise InputError("Sweep either depths or trees, not both at once.")
    setting: Literal["max_depth", "n_estimators"] = "max_depth" if trees is None else "n_estimators"
    values = list(trees if trees is not None else DEPTHS if depths is None else depths)
    model = ("tree" if trees is None else "forest") if model is None else model
    recipe = Recipe.of(target=target, **options)
    if rule_of(recipe):
        raise InputError("A sweep scores the likeliest class, so it takes no cut-off.")
    task, [pipeline] = _prepare(table, recipe, [model])
    if not isinstance(pipeline, Pipeline):
        raise InputError(
            f"A sweep takes a Hornbeam tree, forest or boosting, not {model_name(model)}."
        )
    if class_weights is None:
        own = pipeline.learner.settings.get("class_weight")
        class_weights = (
            [own] if own or trees is not None or not task.rows.classes else [None, "balanced"]
        )
    rows, splits = task.split(folds, test_size)
    metric, executor = (
        checked_metric(recipe.metric or rows.target.plainest, rows.target),
        executor_for(client),
    )
    return sweep_setting(
        pipeline, rows, splits, setting, values, class_weights, metric, executor, progress
    )


def _prepare(
    table: Any, recipe: Recipe, models: list[Any], raw: bool = False, by: str | None = None
) -> tuple[Task, list[Candidate]]:
    for model in models:
        if not is_own(model) and not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise InputError(
                f"A {type(model).__name__} cannot be fitted on each fold. Give a model's name, or "
                "an estimator with fit and predict."
            )
    check_recipe(recipe, models)
    gets_table = [not is_own(model) and (raw or selects_columns(model)) for model in models]
    task = read_task(table, with_implied_task(recipe, models), any(gets_table), by)
    return task, [
        own_candidate(model, recipe, task.rows.target)
        if is_own(model)
        else ExternalClassifier(model, step_specs(recipe), wants, as_pandas=hasattr(table, "iloc"))
        for model, wants in zip(models, gets_table, strict=True)
    ]


def _by_name(models: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    else:
        named = {}
        for place, model in enumerate([models] if isinstance(models, str) else models, 1):
            name = model.provenance.learner if isinstance(model, Model) else model_name(model)
            named[f"{name} ({place})" if name in named else name] = model
    if not named:
        raise InputError("There is no model to compare.")
    return named
