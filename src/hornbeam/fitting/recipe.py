"""Every choice that a run makes, apart from its table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, get_args

from hornbeam.core.checks import require, require_known
from hornbeam.core.provenance import TaskName
from hornbeam.learners.settings import SETTINGS
from hornbeam.tables.options import ReadOptions

_ALIASES = {"random_state": "seed", "sample_weight": "weights", "monotonic": "monotonic_cst"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Recipe:
    target: str | None = None
    task: TaskName | None = None  # None tells it from the target
    features: Sequence[str] | None = None
    drop: Sequence[str] = ()
    weights: Any = None  # a column's name, or a number for each row
    group_by: str | None = None
    order_by: str | None = None
    model: Any = "auto"  # a name, one of our estimators or a Learner
    metric: str | None = None  # None is the target's default
    positive: str | bool | int | float | None = None  # of two classes; None is the rarer
    costs: Mapping[str, float] | None = None  # of a "miss" and of a "false_alarm"
    flag_share: float | None = None
    threshold: float | None = None
    seed: int | None = None  # None is an estimator's own, or else 0
    n_jobs: int | None = None
    sample_rows: int | None = None  # for Parquet files on a cluster; None suits the workers
    settings: Mapping[str, Any] = field(default_factory=dict)  # named in SETTINGS
    calibration: Mapping[str, float] | None = None  # a `Calibration`, as `auto` found it
    steps: Sequence[Any] = ()  # transformers or their specs
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        for name in ("features", "drop"):
            if (names := getattr(self, name)) is not None:
                names = [names] if isinstance(names, str) else names
                object.__setattr__(self, name, tuple(map(str, names)))
        steps = self.steps or ()
        object.__setattr__(self, "steps", tuple(steps) if isinstance(steps, Iterable) else (steps,))
        require_known(self.settings, SETTINGS, "setting")
        holds = self.task in (None, *get_args(TaskName))
        require("task", self.task, holds, "classification or regression")

    @classmethod
    def of(cls, **options: Any) -> "Recipe":
        """From keywords, among which a model's settings and the reader's options stand loose."""
        options = {_ALIASES.get(name, name): value for name, value in options.items()}
        own, reading = field_names(cls), field_names(ReadOptions)
        require_known(options, [*own, *SETTINGS, *reading], "option")

        def among(names: Collection[str]) -> dict[str, Any]:
            return {name: value for name, value in options.items() if name in names}

        chosen = among(own)
        chosen["settings"] = {**chosen.get("settings", {}), **among(SETTINGS)}
        chosen["reading"] = replace(chosen.get("reading") or ReadOptions(), **among(reading))
        return cls(**chosen)


def field_names(kind: Any) -> list[str]:
    return [one.name for one in fields(kind)]
