"""The keywords of the public functions, typed so that editors complete and check them."""

from collections.abc import Mapping, Sequence
from typing import Any

from hornbeam.core.provenance import TaskName
from hornbeam.learners.settings import AllSettings
from hornbeam.tables.options import ReadKeywords


class ScoringOptions(ReadKeywords, total=False):
    weights: Any
    seed: int | None


class TrainingOptions(ScoringOptions, AllSettings, total=False):
    features: Sequence[str] | None
    drop: Sequence[str]
    steps: Sequence[Any]
    task: TaskName | None
    metric: str | None
    positive: str | float | None
    costs: Mapping[str, float] | None
    flag_share: float | None
    threshold: float | None
    group_by: str | None
    order_by: str | None
    sample_rows: int | None
    calibration: Mapping[str, float] | None
