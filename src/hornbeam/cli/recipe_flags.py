"""The flags that make up a recipe, shared by the commands that fit models."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict
from typing import Annotated, Any

from hornbeam.api.recipe_files import read_recipe, step_from_dict
from hornbeam.cli import headings
from hornbeam.cli.options import flag, optional, reads_tables, split_names
from hornbeam.core.errors import InputError, flag_for
from hornbeam.core.wording import listed
from hornbeam.fitting.recipe import Recipe
from hornbeam.learners.kinds import LEARNERS, MODELS
from hornbeam.learners.settings import SETTINGS
from hornbeam.tables.options import ReadOptions

Scheduler = Annotated[
    str | None, flag("--scheduler ADDRESS", "Fit on this Dask cluster.", headings.RUNNING)
]
Folds = Annotated[int | None, flag("--folds N", "Cross-validation folds. Default: 5.")]
TestSize = Annotated[float | None, flag("--test-size SHARE", "Score on one split, such as 0.2.")]
MODEL_NAMES = listed([name.replace("_", "-") for name in MODELS], joint="or")
HeldOut = Annotated[
    str | None, flag("--held-out FILE", "Write each scored row's answer here.", headings.SCORING)
]
ModelName = Annotated[str | None, flag("--model -m NAME", f"{MODEL_NAMES}. Default: auto.")]

_column = functools.partial(optional, heading=headings.COLUMNS)
_deciding = functools.partial(optional, heading=headings.DECIDING)
_scoring = functools.partial(optional, heading=headings.SCORING)
_running = functools.partial(optional, heading=headings.RUNNING)
_step = functools.partial(optional, heading=headings.STEPS)

_CHOICES = {
    "target": optional(str, "--target -t COLUMN", "The column to predict."),
    "task": _column(str, "--task NAME", "classification or regression. Default: as the target is."),
    "features": _column(list[str], "--features COLUMNS", "Learn from these columns only."),
    "drop": _column(list[str], "--drop COLUMNS", "Leave these columns out."),
    "weights": _column(str, "--weights COLUMN", "The column that holds each row's weight."),
    "metric": _scoring(
        str,
        "--metric NAME",
        "log-loss (default), accuracy, balanced-accuracy, f1, roc-auc, average-precision or brier; "
        "for a number, rmse (default), mae or r2.",
    ),
    "positive": _deciding(str, "--positive CLASS", "Of two, the one to find. Default: the rarer."),
    "costs": _deciding(str, "--costs COSTS", "Set the cut-off by costs: miss=5,false-alarm=1."),
    "flag_share": _deciding(
        float, "--flag-share SHARE", "Set the cut-off to flag that share of rows."
    ),
    "threshold": _deciding(
        float, "--threshold X", "Answer the positive class from this probability."
    ),
    "group_by": _scoring(
        str, "--group-by COLUMN", "Hold out whole groups, such as patients; or none."
    ),
    "order_by": _scoring(str, "--order-by COLUMN", "Hold out rows later than those learned from."),
    "seed": _running(int, "--seed N", "For all that is random. Default: 0."),
    "n_jobs": _running(int, "--threads N", "Default: all cores."),
    "recipe_file": _running(str, "--recipe FILE", "Take choices from a TOML file; flags override."),
}
# They run in this order.
_STEPS = {
    "group_median": _step(
        list[str], "--impute-group-median COLUMN:BY", "Fill by group, as in Age:Class,Sex."
    ),
    "most_frequent": _step(
        list[str], "--impute-most-frequent COLUMNS", "Fill with the commonest value."
    ),
    "mean": _step(bool, "--impute-mean", "Fill number columns with their means."),
    "dummies": _step(list[str], "--dummies COLUMNS", "Turn categories into 0/1 columns."),
    "standardize": _step(bool, "--standardize", "Scale numbers to mean 0, deviation 1."),
}


def _setting_flag(name: str) -> Any:
    """Its help names the kinds of model that have the setting, and their defaults."""
    own: dict[str, str] = {}
    for kind in LEARNERS:
        if name in (defaults := kind.defaults()):
            own.setdefault(kind.name, str(defaults[name]).lower())
    default = min(own.values())
    if len(set(own.values())) > 1:
        default = ", ".join(f"{value} for {kind}" for kind, value in own.items())
    help = f"For {listed(list(own))}: {SETTINGS[name].help}. Default: {default}."
    return optional(str, f"{flag_for(name.removesuffix('_cst'))} VALUE", help, headings.SETTINGS)


_FLAGS = {**_CHOICES, **_STEPS, **{name: _setting_flag(name) for name in SETTINGS}}
_WORDS = {"none": None, "unlimited": None, "true": True, "false": False}


def takes_recipe(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these flags and the reading flags, gathered in its `recipe` parameter."""

    @functools.wraps(command)
    def with_flags(*, reading: ReadOptions, **arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in _FLAGS}
        given = {name: value for name, value in flags.items() if value not in (None, [])}
        if "recipe_file" in signature.parameters:
            arguments["recipe_file"] = flags["recipe_file"]
        command(**arguments, recipe=_recipe(given, reading))

    signature = inspect.signature(command, eval_str=True)
    own = [one for name, one in signature.parameters.items() if not name.startswith("recipe")]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _FLAGS.items()
    ]
    # The target comes right after the table in --help.
    keywords = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in own]
    with_flags.__signature__ = signature.replace(parameters=[added[0], *keywords, *added[1:]])  # type: ignore[attr-defined]
    return reads_tables(with_flags)


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
    """A Dask client, or None."""
    if scheduler is None:
        return nullcontext()
    from hornbeam.cluster import connect

    return connect(scheduler)


def _recipe(given: dict[str, Any], reading: ReadOptions) -> Recipe:
    base = read_recipe(given["recipe_file"]) if "recipe_file" in given else Recipe()
    chosen = {name: given[name] for name in given if name in _CHOICES and name != "recipe_file"}
    chosen |= {name: split_names(chosen[name]) for name in ("features", "drop") if name in chosen}
    chosen |= {name: _setting(name, given[name]) for name in (*SETTINGS, "costs") if name in given}
    chosen |= {name: value for name, value in asdict(reading).items() if value}
    if steps := _steps(given):
        chosen["steps"] = [step_from_dict(step) for step in steps]
    return Recipe.of(**vars(base) | chosen)


def _steps(given: dict[str, Any]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    for text in given.get("group_median", ()):
        column, _, by = text.partition(":")
        if not split_names([by]):
            raise InputError(
                f"--impute-group-median takes COLUMN:BY, such as Age:Sex; not {text!r}."
            )
        steps.append(
            {"step": "GroupMedianImputer", "column": column.strip(), "by": split_names([by])}
        )
    for column in split_names(given.get("most_frequent")):
        steps.append({"step": "MostFrequentImputer", "column": column})
    if given.get("mean"):
        steps.append({"step": "MeanImputer"})
    if columns := split_names(given.get("dummies")):
        steps.append({"step": "DummyEncoder", "columns": columns})
    if given.get("standardize"):
        steps.append({"step": "Standardizer"})
    return steps


def _setting(name: str, text: str) -> Any:
    """Text becomes a number or a truth value where it spells one. The learner checks the rest."""
    if name in ("class_weight", "monotonic_cst", "costs") and "=" in text:
        pairs = (pair.rpartition("=") for pair in split_names([text]))
        return {label.strip(): _setting("", weight) for label, _, weight in pairs}
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    word = text.strip().lower().replace("-", "_")
    return _WORDS.get(word, word)
