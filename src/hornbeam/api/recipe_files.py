"""Recipes as TOML files, and as the JSON values in a model's provenance."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec

from hornbeam.core.checks import require_known
from hornbeam.core.errors import InputError
from hornbeam.core.files import FilePath, write_atomically
from hornbeam.fitting.recipe import Recipe, field_names
from hornbeam.tables.options import ReadOptions

_NONE = "none"  # TOML has no null


def step_from_dict(entry: Mapping[str, Any]) -> Any:
    from hornbeam.steps.specs import STEP_SPECS

    arguments = dict(entry)
    name = str(arguments.pop("step", ""))
    require_known([name], STEP_SPECS, "step")
    require_known(arguments, field_names(STEP_SPECS[name]), f"{name} parameter")
    return _converted(arguments, STEP_SPECS[name], f"the {name} step")


def _converted(entries: Mapping[str, Any], kind: type, where: str) -> Any:
    try:
        return msgspec.convert(entries, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"In {where}: {str(error).replace('`$.', '`').rstrip('.')}.") from None


def recipe_from_dict(entries: Mapping[str, Any]) -> Recipe:
    """From the JSON or TOML form."""
    require_known(entries, field_names(Recipe), "recipe key")
    # In a file, these hold only names and plain values.
    plain = [("model", str, ""), ("weights", str, ""), ("steps", list[dict[str, Any]], [])]
    _converted(entries, msgspec.defstruct("Recipe", plain), "the recipe")
    recipe: Recipe = _converted(entries, Recipe, "the recipe")
    require_known(entries.get("reading", {}), field_names(ReadOptions), "reading option")
    return replace(recipe, steps=list(map(step_from_dict, recipe.steps)))


def recipe_to_dict(recipe: Recipe) -> dict[str, Any]:
    """For a recipe that names its model and holds step specs. Unset choices are left out."""
    from hornbeam.steps.specs import step_to_dict

    entries = vars(recipe) | {
        "seed": recipe.seed or 0,
        "metric": recipe.metric,
        "n_jobs": None,
        "settings": {k: _NONE if v is None else v for k, v in recipe.settings.items()},
        "steps": [step_to_dict(spec) for spec in recipe.steps],
        "reading": {name: value for name, value in asdict(recipe.reading).items() if value},
    }
    return {name: value for name, value in entries.items() if value or value == 0}


def read_recipe(path: FilePath) -> Recipe:
    try:
        entries = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"The recipe {path} is not TOML in UTF-8: {error}.") from None
    recipe = recipe_from_dict(entries)
    settings = {name: None if value == _NONE else value for name, value in recipe.settings.items()}
    return replace(recipe, settings=settings)


def write_recipe(recipe: Recipe, path: FilePath) -> None:
    import tomli_w

    with write_atomically(path) as file:
        tomli_w.dump(recipe_to_dict(recipe), file)
