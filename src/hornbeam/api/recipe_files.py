"""Recipes as TOML files, and as the JSON values in a model's provenance."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hornbeam.core.errors import InputError
from hornbeam.core.files import FilePath, write_atomically
from hornbeam.fitting.recipe import Recipe, field_names, require_known
from hornbeam.steps.specs import step_to_dict
from hornbeam.tables.options import ReadOptions

_NONE = "none"  # TOML has no null


_KINDS: dict[str, tuple[type, str]] = {
    "features": (list, "a list of names"),
    "drop": (list, "a list of names"),
    "seed": (int, "a whole number"),
    "n_jobs": (int, "a whole number"),
    "sample_rows": (int, "a whole number"),
    "settings": (Mapping, "a [settings] table"),
    "steps": (list, "[[steps]] tables"),
    "reading": (Mapping, "a [reading] table"),
}


def step_from_dict(entry: Mapping[str, Any]) -> Any:
    from hornbeam.steps.specs import STEP_SPECS

    arguments = dict(entry)
    name = str(arguments.pop("step", ""))
    require_known({name: None}, list(STEP_SPECS), "step")
    require_known(arguments, field_names(STEP_SPECS[name]), f"{name} parameter")
    return _converted(arguments, STEP_SPECS[name], f"the {name} step")


def _converted(entries: Mapping[str, Any], kind: type, where: str) -> Any:
    import msgspec

    try:
        return msgspec.convert(entries, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"In {where}: {str(error).replace('`$.', '`').rstrip('.')}.") from None


def recipe_from_dict(entries: Mapping[str, Any]) -> Recipe:
    """From the JSON or TOML form."""
    require_known(entries, field_names(Recipe), "recipe key")
    for key, value in entries.items():
        kind, spelled = _KINDS.get(key, (str, "text"))
        parts: Any = value if key == "steps" and isinstance(value, list) else ()
        if not isinstance(value, kind) or not all(isinstance(part, Mapping) for part in parts):
            raise InputError(f"In the recipe, {key} must be {spelled}, not {value!r}.")
    require_known(entries.get("reading", {}), field_names(ReadOptions), "reading option")
    steps = [step_from_dict(entry) for entry in entries.get("steps", ())]
    reading = _converted(entries.get("reading", {}), ReadOptions, "[reading]")
    return Recipe(**{**entries, "steps": steps, "reading": reading})


def recipe_to_dict(recipe: Recipe) -> dict[str, Any]:
    """The choices of a recipe that names its model and holds plans, without those left unset."""
    entries = vars(recipe) | {
        "seed": recipe.seed or 0,
        "n_jobs": None,
        "settings": {k: _NONE if v is None else v for k, v in recipe.settings.items()},
        "steps": [step_to_dict(spec) for spec in recipe.steps],
        "reading": {name: value for name, value in asdict(recipe.reading).items() if value},
    }
    return {name: value for name, value in entries.items() if value or name == "seed"}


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
