"""The flags that make up a recipe, shared by the commands that fit models."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict
from typing import Annotated, Any

import typer

from hornbeam.api.recipe_files import read_recipe, step_from_dict
from hornbeam.cli.options import reads_tables, split_names
from hornbeam.core.errors import InputError
from hornbeam.fitting.recipe import SETTINGS, Recipe
from hornbeam.tables.options import ReadOptions


def flag(kind: Any, names: str, metavar: str | None, help: str) -> Any:
    return Annotated[kind | None, typer.Option(*names.split(), metavar=metavar, help=help)]


Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
]
Folds = Annotated[
    int | None, typer.Option("--folds", metavar="N", help="Cross-validation folds. Default: 5.")
]
TestSize = Annotated[
    float | None,
    typer.Option("--test-size", metavar="SHARE", help="Score on one split instead, such as 0.2."),
]
MODELS = "auto, tree, pruned-tree, forest or logistic"

_CHOICES = {
    "target": flag(str, "--target -t", "COLUMN", "The column to predict."),
    "features": flag(list[str], "--features", "COLUMNS", "Learn from these columns only."),
    "drop": flag(list[str], "--drop", "COLUMNS", "Leave these columns out."),
    "weights": flag(str, "--weights", "COLUMN", "The column that holds each row's weight."),
    "metric": flag(
        str, "--metric", "NAME", "accuracy (default), balanced-accuracy, f1, roc-auc or log-loss."
    ),
    "group_by": flag(str, "--group-by", "COLUMN", "Hold out whole groups, such as patients."),
    "order_by": flag(str, "--order-by", "COLUMN", "Hold out rows later than those learned from."),
    "seed": flag(int, "--seed", "N", "For all that is random. Default: 0."),
    "n_jobs": flag(int, "--threads", "N", "Default: all cores."),
    "recipe_file": flag(str, "--recipe", "FILE", "Take choices from a TOML file; flags override."),
}
# They run in this order.
_STEPS = {
    "group_median": flag(
        list[str], "--impute-group-median", "COLUMN:BY", "Fill by group, as in Age:Class,Sex."
    ),
    "most_frequent": flag(
        list[str], "--impute-most-frequent", "COLUMNS", "Fill with the commonest value."
    ),
    "mean": flag(bool, "--impute-mean", None, "Fill number columns with their means."),
    "dummies": flag(list[str], "--dummies", "COLUMNS", "Turn categories into 0/1 columns."),
    "standardize": flag(bool, "--standardize", None, "Scale numbers to mean 0, deviation 1."),
}
_SETTINGS = {
    "class_weight": ("WEIGHTS", "balanced, or a list such as yes=3,no=1."),
    "criterion": ("NAME", "Trees: gini (default) or entropy."),
    "max_depth": ("N", "Trees: the most levels of splits."),
    "min_samples_split": ("N", "Trees: the fewest rows in a node that is split."),
    "min_samples_leaf": ("N", "Trees: the fewest rows in a leaf."),
    "min_weight_fraction_leaf": ("SHARE", "Trees: the least weight in a leaf."),
    "max_features": ("N", "Trees: columns tried a split; a count, a share, sqrt, log2 or none."),
    "max_leaf_nodes": ("N", "Trees: the most leaves."),
    "min_impurity_decrease": ("X", "Trees: the least gain of a split."),
    "ccp_alpha": ("X", "Trees: the strength of pruning."),
    "ties": ("RULE", "Trees: class_order (default) or first_seen."),
    "n_estimators": ("N", "Forest: how many trees. Default: 100."),
    "bootstrap": ("BOOL", "Forest: false gives each tree every row."),
    "max_samples": ("N", "Forest: rows drawn for a tree; a count or a share."),
    "feature_sampling": ("WHEN", "Forest: draw columns for each split (default) or tree."),
    "voting": ("RULE", "Forest: soft (default) or hard."),
    "C": ("X", "Logistic: the inverse of the penalty. Default: 1."),
    "solver": ("NAME", "Logistic: auto (default), or gd for plain gradient descent."),
    "max_iter": ("N", "Logistic: the most iterations."),
    "tol": ("X", "Logistic: the tolerance of convergence."),
    "learning_rate": ("X", "Logistic: the step of gd."),
    "fit_intercept": ("BOOL", "Logistic: false fits no intercept."),
}
_FLAGS = {
    **_CHOICES,
    **_STEPS,
    **{name: flag(str, f"--{name.replace('_', '-')}", *_SETTINGS[name]) for name in SETTINGS},
}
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
    chosen |= {name: _setting(name, given[name]) for name in SETTINGS if name in given}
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
    if name == "class_weight" and "=" in text:
        pairs = (pair.rpartition("=") for pair in split_names([text]))
        return {label.strip(): _setting("", weight) for label, _, weight in pairs}
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    word = text.strip().lower().replace("-", "_")
    return _WORDS.get(word, word)
