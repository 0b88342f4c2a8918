"""From what a user calls a model to a candidate that can be fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from hornbeam.core.errors import InputError, option, option_name, suggest
from hornbeam.core.provenance import TaskName
from hornbeam.core.schema import Label
from hornbeam.core.target import NumberTarget, Target
from hornbeam.core.wording import listed
from hornbeam.evaluation.decisions import rule_of
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.fitting.recipe import Recipe
from hornbeam.learners.base import Learner
from hornbeam.learners.kinds import LEARNERS, MODELS, kinds_named
from hornbeam.predictors.output import Calibration
from hornbeam.selection.auto import Auto
from hornbeam.selection.pruning import PrunedTree
from hornbeam.steps.base import StepSpec
from hornbeam.steps.specs import STEP_SPECS
from hornbeam.store.header import CalibrationEntry
from hornbeam.tables.values.cells import Categories

OwnCandidate = Pipeline | PrunedTree | Auto
# These say what a model must do, so `auto` tries only the kinds that have them.
_BINDING_SETTINGS = frozenset({"monotonic_cst", "loss"})


def is_own(model: Any) -> bool:
    return isinstance(model, str | Learner) or hasattr(model, "learner_type")


def model_name(model: Any) -> str:
    if not isinstance(model, str):
        return _learner_of(model).name if is_own(model) else type(model).__name__
    name = model.strip().lower().replace("-", "_")
    if name not in MODELS:
        raise InputError(
            f"The model must be one of {', '.join(MODELS)}, not {model!r}." + suggest(name, MODELS)
        )
    return name


def check_recipe(recipe: Recipe, models: Sequence[Any]) -> None:
    """Refuse what is wrong whatever the table holds, before it is read."""
    checked_metric(recipe.metric)
    step_specs(recipe)
    rule_of(recipe)
    own = [model for model in models if is_own(model)]
    known = {name for m in own for one in _possible_learners(m, recipe) for name in one.settings}
    for setting in recipe.settings:
        if setting not in known:
            names = " or ".join(map(model_name, models))
            raise InputError(
                f"The setting {option_name(setting)} does not apply to a {names} model."
            )


def with_implied_task(recipe: Recipe, models: Sequence[Any]) -> Recipe:
    """A model, a metric or a setting that serves one task alone settles the task."""
    tasks = [_tasks_of(model, recipe) for model in models]
    if recipe.metric is not None:
        tasks.append(
            {
                "regression"
                if checked_metric(recipe.metric) in NumberTarget.metrics
                else "classification"
            }
        )
    if rule_of(recipe) or recipe.positive is not None:
        tasks.append({"classification"})
    implied = [some for some in tasks if len(some) == 1]
    return recipe if recipe.task or not implied else replace(recipe, task=min(implied[0]))


def _possible_learners(model: Any, recipe: Recipe) -> list[Learner[Any]]:
    """Those of each task that allows the settings. If none does, it is the first task's error."""
    if not isinstance(model, str):
        return _learners(model, recipe, recipe.settings)
    learners, errors = [], []
    for task in dict.fromkeys(kind.task for kind in kinds_named(model_name(model))):
        try:
            learners += _learners(model, recipe, recipe.settings, task)
        except InputError as error:
            errors.append(error)
    taken = {name for one in learners for name in one.settings}
    if errors and not (learners and recipe.settings.keys() <= taken):
        raise errors[0]
    return learners


def _tasks_of(model: Any, recipe: Recipe) -> set[TaskName]:
    if isinstance(model, str):
        learners = _possible_learners(model, recipe)
        return {one.task for one in learners if recipe.settings.keys() <= one.settings.keys()}
    if is_own(model):
        return {_learner_of(model).task}
    from sklearn.base import is_regressor

    return {
        "regression"
        if hasattr(model, "__sklearn_tags__") and is_regressor(model)
        else "classification"
    }


def own_candidate(
    model: Any, recipe: Recipe, target: Target, complete: bool = False
) -> OwnCandidate:
    """With `complete`, a model gets the steps that it needs even after named ones."""
    settings = dict(recipe.settings)
    if isinstance(weights := settings.get("class_weight"), Mapping):
        settings["class_weight"] = _by_class(weights, target.classes)
    specs, name, metric = (
        step_specs(recipe),
        model_name(model),
        checked_metric(recipe.metric, target),
    )
    if rule_of(recipe, target).metric:  # the best probabilities also give the best cut-off
        metric = target.metrics[0]
    completed = complete or not specs or name == "auto"
    calibration = _calibration(recipe, name)
    pipelines = [
        Pipeline(one, specs, completed, calibration)
        for one in _learners(model, recipe, settings, target.task)
    ]
    for setting in settings if isinstance(model, str) else ():
        known = (kind.defaults() for kind in kinds_named(name))
        if any(setting in some for some in known) and not any(
            setting in one.learner.settings for one in pipelines
        ):
            raise InputError(f"The setting {option_name(setting)} does not apply to {target.task}.")
    if name == "auto":
        binding = {setting for setting in _BINDING_SETTINGS if settings.get(setting)}
        pipelines = [one for one in pipelines if binding <= one.learner.settings.keys()]
        return Auto(tuple(pipelines), metric, frozenset(settings))
    if name == "pruned_tree" and "ccp_alpha" not in settings:
        return PrunedTree(pipelines[0], metric)
    return pipelines[0]


def step_specs(recipe: Recipe) -> tuple[StepSpec, ...]:
    specs = tuple(
        step.spec() if hasattr(step, "spec") and not isinstance(step, type) else step
        for step in recipe.steps
    )
    for spec in specs:
        if type(spec) not in STEP_SPECS.values():
            raise InputError(
                f"A step must be made by one of {listed([f'hb.{s}(...)' for s in STEP_SPECS])}, "
                f"not {spec!r}. Only those can be stored in a model file."
            )
    return specs


def _calibration(recipe: Recipe, model: str) -> Calibration | None:
    if recipe.calibration is None:
        return None
    if model == "auto" or kinds_named(model)[0].link != "identity":
        raise InputError(f"A calibration applies to a tree or a forest, not to a {model} model.")
    try:
        return Calibration(
            **msgspec.structs.asdict(msgspec.convert(recipe.calibration, CalibrationEntry))
        )
    except msgspec.ValidationError as error:
        raise InputError(f"In the calibration: {error}.") from None


def _learners(
    model: Any, recipe: Recipe, settings: Mapping[str, Any], task: TaskName | None = None
) -> list[Learner[Any]]:
    if isinstance(model, str):
        learners = [kind() for kind in kinds_named(model_name(model), task)]
    else:
        learners = [_learner_of(model)]
    if not learners or task not in (None, learners[0].task):
        names = listed([kind.name for kind in LEARNERS if kind.task == task], joint="or")
        raise InputError(
            f"The task is {task}, which that {model_name(model)} model does not do. "
            f"Choose {names}, or name the task with {option('task')}."
        )
    general = {"random_state": recipe.seed, "n_jobs": recipe.n_jobs}
    given = {name: value for name, value in general.items() if value is not None} | dict(settings)
    return [
        one.having(**{name: given[name] for name in one.settings if name in given})
        for one in learners
    ]


def _learner_of(model: Any) -> Learner[Any]:
    if isinstance(model, type):
        raise InputError(f"Pass {model.__name__}(), not the class itself.")
    learner: Learner[Any] = model if isinstance(model, Learner) else model.learner()
    return learner


def _by_class(weights: Mapping[Any, float], classes: tuple[Label, ...]) -> dict[Label, float]:
    """Flags and recipes spell every label as text."""
    spellings = Categories([str(label) for label in classes])
    codes = {key: spellings.code(str(key)) if key not in classes else None for key in weights}
    return {
        key if (code := codes[key]) is None else classes[int(code)]: weights[key] for key in weights
    }
