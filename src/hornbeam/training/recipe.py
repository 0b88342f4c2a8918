"""Every choice that a run makes, apart from its table."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from hornbeam.errors import InputError, suggest
from hornbeam.files import FilePath, write_atomically
from hornbeam.tables.reading import Reading

SETTINGS = (
    "class_weight",
    "criterion",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_features",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "ccp_alpha",
    "ties",
    "n_estimators",
    "bootstrap",
    "max_samples",
    "feature_sampling",
    "voting",
    "C",
    "solver",
    "max_iter",
    "tol",
    "learning_rate",
    "fit_intercept",
)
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
_ALIASES = {"random_state": "seed", "sample_weight": "weights"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Recipe:
    target: str | None = None
    features: Sequence[str] | None = None
    drop: Sequence[str] = ()
    weights: Any = None  # a column's name, or a number for each row
    group_by: str | None = None
    order_by: str | None = None
    model: Any = "auto"  # a name, one of our estimators or a Learner
    metric: str = "accuracy"
    seed: int | None = None  # None is an estimator's own, or else 0
    n_jobs: int | None = None
    sample_rows: int | None = None  # for Parquet files on a cluster; None suits the workers
    settings: Mapping[str, Any] = field(default_factory=dict)  # named in SETTINGS
    steps: Sequence[Any] = ()  # transformers or their plans
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        for name in ("features", "drop"):
            if (names := getattr(self, name)) is not None:
                names = [names] if isinstance(names, str) else names
                object.__setattr__(self, name, tuple(map(str, names)))
        steps = self.steps or ()
        object.__setattr__(self, "steps", tuple(steps) if isinstance(steps, Iterable) else (steps,))
        require_known(self.settings, SETTINGS, "setting")

    @classmethod
    def of(cls, **options: Any) -> "Recipe":
        """From keywords, among which a model's settings and the reader's options stand loose."""
        options = {_ALIASES.get(name, name): value for name, value in options.items()}
        own, reading = field_names(cls), field_names(Reading)
        require_known(options, [*own, *SETTINGS, *reading], "option")

        def among(names: Sequence[str]) -> dict[str, Any]:
            return {name: value for name, value in options.items() if name in names}

        chosen = among(own)
        chosen["settings"] = {**chosen.get("settings", {}), **among(SETTINGS)}
        chosen["reading"] = replace(chosen.get("reading") or Reading(), **among(reading))
        return cls(**chosen)


def field_names(kind: Any) -> list[str]:
    return [one.name for one in fields(kind)]


def require_known(given: Mapping[str, Any], known: Sequence[str], what: str) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"There is no {what} named {name!r}.{suggest(name, known)}")


def step_to_dict(plan: Any) -> dict[str, Any]:
    """A step's plan as JSON or TOML values."""
    import numpy as np

    given = {name: getattr(plan, name) for name in field_names(plan)}
    plain = {name: np.array(v, object).tolist() for name, v in given.items() if v is not None}
    return {"step": plan.name, **plain}


def step_from_dict(entry: Mapping[str, Any]) -> Any:
    from hornbeam.steps.plans import PLANS

    arguments = dict(entry)
    name = str(arguments.pop("step", ""))
    require_known({name: None}, list(PLANS), "step")
    require_known(arguments, field_names(PLANS[name]), f"{name} parameter")
    return _converted(arguments, PLANS[name], f"the {name} step")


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
    require_known(entries.get("reading", {}), field_names(Reading), "reading option")
    steps = [step_from_dict(entry) for entry in entries.get("steps", ())]
    reading = _converted(entries.get("reading", {}), Reading, "[reading]")
    return Recipe(**{**entries, "steps": steps, "reading": reading})


def recipe_to_dict(recipe: Recipe) -> dict[str, Any]:
    """The choices of a recipe that names its model and holds plans, without those left unset."""
    entries = vars(recipe) | {
        "seed": recipe.seed or 0,
        "n_jobs": None,
        "settings": {k: _NONE if v is None else v for k, v in recipe.settings.items()},
        "steps": [step_to_dict(plan) for plan in recipe.steps],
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
