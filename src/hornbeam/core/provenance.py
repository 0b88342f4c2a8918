"""How a model was made. It holds no training row, time or path, so reruns give the same bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

VERSION = "0.2.0"

TaskName: TypeAlias = Literal["classification", "regression"]


@dataclass(frozen=True)
class Provenance:
    learner: str  # the kind of model, by name
    settings: Mapping[str, Any]  # the learner's, as JSON values
    seed: int
    data_hash: str
    rows: int
    columns: int
    version: str = VERSION
    # What else `train` was asked for, as JSON values under the names of a recipe's keys.
    recipe: Mapping[str, Any] = field(default_factory=dict)
