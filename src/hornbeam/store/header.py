"""The header, field by field, as docs/model-file.md describes it.

The names in the file are a promise: where a field is renamed, `name=` keeps the stored one.
A field that version 1 lacked has a default, under which such a file answers as it always did.
"""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from hornbeam.core.limits import MAX_CLASSES, MAX_COLUMNS
from hornbeam.store.columns import ColumnEntry
from hornbeam.store.entries import Array, Count, Entry

Share: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]


class FillEntry(Entry, tag="fill"):
    values: Array


class GroupFillEntry(Entry, tag="group_fill"):
    feature: Count
    by: Array
    groups: Array
    values: Array
    overall: float


class DummiesEntry(Entry, tag="dummies"):
    features: Array
    level_counts: Array
    levels: Array


class RescaleEntry(Entry, tag="rescale"):
    offsets: Array
    scales: Array


StepEntry: TypeAlias = FillEntry | GroupFillEntry | DummiesEntry | RescaleEntry


class LinearEntry(Entry, tag="linear"):
    coefficients: Array
    intercepts: Array
    feature_means: Array
    losses: Array
    penalty: float | None = None


class TreesEntry(Entry):
    node_feature: Array
    split_value: Array
    split_missing_left: Array
    left_categories: Array
    leaf_rows: Array


class BoostedEntry(TreesEntry, tag="boosted"):
    leaf_entries: Array
    entry_output: Array
    entry_value: Array
    base: Array
    leaf_weight: Array
    member_ends: Array
    losses: Array
    held_out_losses: Array
    link: Literal["identity", "softmax", "exp"]


class ForestEntry(TreesEntry, tag="forest"):
    criterion: Literal["gini", "entropy"]
    voting: Literal["soft", "hard"]
    ties: Literal["class_order", "first_seen"]
    node_class: Array
    leaf_votes: Array
    vote_class: Array
    vote_weight: Array


class RegressionForestEntry(TreesEntry, tag="regression_forest"):
    leaf_weight: Array
    leaf_mean: Array
    leaf_variance: Array


class CalibrationEntry(Entry):
    floor: Annotated[float, msgspec.Meta(ge=1e-9, le=1)]
    power: Annotated[float, msgspec.Meta(ge=1e-3, le=30)]


class IntervalsEntry(Entry):
    knots: Array
    scales: Array
    levels: Array
    errors: Array
    nonnegative: bool


class SummaryEntry(Entry):
    rows: Annotated[int, msgspec.Meta(ge=1, le=2**31)]
    missing_share: Share
    edges: tuple[float, ...]
    shares: tuple[Share, ...]
    unseen_share: Share
    outer_range: tuple[float, float] | None


class SketchEntry(Entry):
    bits: Array
    probes: Annotated[int, msgspec.Meta(ge=1, le=8)]
    repeat_share: Share


class ProvenanceEntry(Entry):
    learner: str
    settings: dict[str, Any]
    seed: int
    data_hash: str
    rows: Count
    columns: Count
    version: str = msgspec.field(name="hornbeam_version")
    recipe: dict[str, Any]


class Header(Entry):
    target: str
    classes: Annotated[
        tuple[str | bool | int | float, ...], msgspec.Meta(max_length=MAX_CLASSES)
    ]  # none if the target is a number
    columns: Annotated[tuple[ColumnEntry, ...], msgspec.Meta(min_length=1, max_length=MAX_COLUMNS)]
    steps: tuple[StepEntry, ...]
    predictor: ForestEntry | RegressionForestEntry | BoostedEntry | LinearEntry
    provenance: ProvenanceEntry
    calibration: CalibrationEntry | None = None
    target_column: ColumnEntry | None = None  # of a number
    positive: Literal[0, 1] | None = None
    threshold: Share | None = None
    summaries: tuple[SummaryEntry, ...] | None = None
    intervals: IntervalsEntry | None = None
    sketch: SketchEntry | None = None
