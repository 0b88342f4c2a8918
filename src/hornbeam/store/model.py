"""A whole model to and from a header and its data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.provenance import Provenance
from hornbeam.core.schema import Schema
from hornbeam.core.sketch import Sketch
from hornbeam.core.target import ClassTarget, NumberTarget, Target
from hornbeam.model import Model
from hornbeam.predictors.base import Predictor
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest, NumberForest
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.output import Calibration, Output
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.boosted import read_boosted, write_boosted
from hornbeam.store.checks import damaged, require, require_distinct
from hornbeam.store.columns import read_column, write_column
from hornbeam.store.forest import (
    read_forest,
    read_regression_forest,
    write_forest,
    write_regression_forest,
)
from hornbeam.store.header import (
    BoostedEntry,
    CalibrationEntry,
    ForestEntry,
    Header,
    LinearEntry,
    ProvenanceEntry,
    RegressionForestEntry,
    SketchEntry,
)
from hornbeam.store.intervals import read_intervals, write_intervals
from hornbeam.store.linear import read_linear, write_linear
from hornbeam.store.steps import read_steps, write_step
from hornbeam.store.summaries import read_summaries, write_summary

_LONGEST_FAULT = 200
_DEEPEST = 16
_WRITERS: dict[type, Callable[..., Any]] = {
    ClassForest: write_forest,
    NumberForest: write_regression_forest,
    Boosted: write_boosted,
    Linear: write_linear,
}
# With the kinds of model that make each.
_READERS: dict[type, tuple[Callable[..., tuple[Predictor, Output]], tuple[str, ...]]] = {
    ForestEntry: (read_forest, ("tree", "forest")),
    RegressionForestEntry: (read_regression_forest, ("tree", "forest")),
    BoostedEntry: (read_boosted, ("boosting",)),
    LinearEntry: (read_linear, ("logistic", "linear")),
}


def write_model(model: Model) -> tuple[bytes, memoryview]:
    if type(model.predictor) not in _WRITERS:
        kind = type(model.predictor).__name__
        raise InputError(f"A model file cannot hold a predictor of type {kind}.")
    arrays, calibration, sketch = ArrayWriter(), model.output.calibration, model.sketch
    intervals, column = model.output.intervals, getattr(model.output.target, "column", None)
    header = Header(
        target=model.target,
        classes=model.classes,
        columns=tuple(map(write_column, model.schema.columns)),
        steps=tuple(write_step(step, arrays) for step in model.steps),
        predictor=_WRITERS[type(model.predictor)](model.predictor, model.output, arrays),
        provenance=ProvenanceEntry(**vars(model.provenance)),
        calibration=CalibrationEntry(**vars(calibration)) if calibration else None,
        target_column=column and write_column(column),
        positive=model.output.positive and 1,
        threshold=model.output.threshold,
        summaries=tuple(map(write_summary, model.summaries or ())) or None,
        intervals=write_intervals(intervals, arrays) if intervals else None,
        sketch=SketchEntry(arrays.add(sketch.bits), sketch.probes, sketch.repeat_share)
        if sketch
        else None,
    )
    try:
        return msgspec.json.encode(header, enc_hook=_plain), memoryview(arrays.data)
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot save {error.object!r}, which is not valid Unicode.") from None


def read_model(text: bytes | memoryview, data: memoryview) -> Model:
    try:
        header = msgspec.json.decode(text, type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(f"in its header: {str(error)[:_LONGEST_FAULT]!r}") from None
    target = _read_target(header)
    require_distinct([column.name for column in header.columns], "column names")
    schema = Schema(tuple(map(read_column, header.columns)))

    arrays = ArrayReader(data)
    steps, features = read_steps(header.steps, arrays, schema.features)
    read, learners = _READERS[type(header.predictor)]
    predictor, output = read(header.predictor, arrays, features, target)
    if calibration := header.calibration:
        require(
            output.link == "identity" and bool(target.classes),
            "it calibrates scores that are not votes",
        )
        output = replace(output, calibration=Calibration(calibration.floor, calibration.power))
    if header.intervals:
        require(not target.classes, "it has intervals for classes")
        output = replace(output, intervals=read_intervals(header.intervals, arrays))
    misfit = "linear" if target.classes else "logistic"
    provenance = _read_provenance(header.provenance)
    require(
        provenance.learner in learners and provenance.learner != misfit,
        "its learner does not make its kind of predictor",
    )
    output, sketch = (
        replace(output, threshold=header.threshold),
        _read_sketch(header.sketch, arrays),
    )
    summaries = (
        None if header.summaries is None else read_summaries(header.summaries, schema.features)
    )
    return Model(schema, steps, predictor, output, provenance, sketch, summaries)


def _read_sketch(entry: SketchEntry | None, arrays: ArrayReader) -> Sketch | None:
    if entry is None:
        return None
    bits = arrays.integers(entry.bits, "bits", max(1, entry.bits.length), 0, 255)
    return Sketch(arrays.unpack(bits, np.uint8), entry.probes, entry.repeat_share)


def _read_target(header: Header) -> Target:
    name, classes = header.target, header.classes
    decides = header.positive is not None or header.threshold is not None
    require(len(classes) == 2 or not decides, "it has a positive class, but not two classes")
    if not classes:
        column = read_column(header.target_column) if header.target_column else None
        require(column is None or column.kind == "number", "its target is not a number")
        return NumberTarget(name, column)
    require_distinct(classes, "classes")
    require(len(set(map(type, classes))) == 1, "its classes are not all of one type")
    whole = (label for label in classes if isinstance(label, int))
    require(all(-(2**63) <= label < 2**64 for label in whole), "a class does not fit 64 bits")
    return ClassTarget(name, classes, header.positive)


def _read_provenance(entry: ProvenanceEntry) -> Provenance:
    require(_is_shallow([entry.settings, entry.recipe], _DEEPEST), "its provenance is too nested")
    return Provenance(**msgspec.structs.asdict(entry))


def _is_shallow(value: Any, levels: int) -> bool:
    if not isinstance(value, list | dict):
        return True
    parts = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_shallow(part, levels - 1) for part in parts)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic) and isinstance(item := value.item(), str | int | float):
        return item
    raise InputError(f"A model file holds text, numbers and booleans, not {value!r}.")
