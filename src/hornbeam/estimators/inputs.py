"""scikit-learn's X and y as a schema, a matrix and label codes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_TARGET
from hornbeam.core.schema import Column, Floats, Indices, Matrix, Schema
from hornbeam.tables.values.missing import unmasked

_SMALL_LABELS = 1 << 16


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and not isinstance(table, np.ndarray)


def is_matched_by_name(table: Any, names: Sequence[str], has_feature_names: bool) -> bool:
    """`names` are training's. scikit-learn takes 0, 1 and 2 for no names, but they count."""
    if not is_frame(table):
        return False
    if has_feature_names or names[0] == "x0":
        return has_feature_names
    return not set(map(str, getattr(table, "column_names", table.columns))).isdisjoint(names)


def as_array(table: Any) -> NDArray[Any]:
    """A 2-D array of floats, or of objects if it holds text."""
    if type(table) is np.ndarray and table.ndim == 2 and table.size and table.dtype.kind in "biuf":
        return np.asarray(table, np.float64)
    table = unmasked(table) if isinstance(table, np.ma.MaskedArray) else table
    array: NDArray[Any] = check_array(table, dtype=None, ensure_all_finite=False)
    try:
        return array.astype(np.float64)
    except ValueError:
        return np.asarray(table, dtype=object)


def learn_schema(table: Any, takes_missing: bool) -> tuple[Schema, Matrix]:
    if not is_frame(table):
        table = as_array(table)
        if table.dtype == np.float64:
            has_missing = takes_missing and np.isnan(table.min())
            missing = np.isnan(table).any(axis=0) if has_missing else np.zeros(table.shape[1], bool)
            return _numbered_schema(missing.tobytes()), table
    from hornbeam.tables.encoding.encode import encode_frame
    from hornbeam.tables.encoding.infer import infer_from_types

    schema, frame = infer_from_types(table)
    return schema, encode_frame(schema, frame)


@lru_cache(8)
def _numbered_schema(missing: bytes) -> Schema:
    columns = (
        Column(f"x{at}", "number", has_missing=bool(flag)) for at, flag in enumerate(missing)
    )
    return Schema(tuple(columns))


def _one_column(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise InputError("The estimator requires y to be passed, but the target y is None.")
    labels: NDArray[Any] = y.to_numpy() if hasattr(y, "to_numpy") else y
    labels = unmasked(labels) if isinstance(labels, np.ndarray) else labels
    if not (type(labels) is np.ndarray and labels.ndim == 1):
        labels = column_or_1d(labels, warn=True)
    if len(labels) != n_rows:
        raise InputError(f"X and y have inconsistent numbers of samples: {n_rows}, {len(labels)}.")
    return labels


def learn_numbers(y: Any, n_rows: int) -> Floats:
    labels = _one_column(y, n_rows)
    try:
        numbers = np.ascontiguousarray(labels.astype(np.float64, copy=False))
    except (TypeError, ValueError):
        raise InputError("A regressor needs numbers in y.") from None
    if not (np.abs(numbers) <= MAX_TARGET).all():
        raise InputError(f"y contains NaN, infinity or a number beyond {MAX_TARGET:g}.")
    return numbers


def learn_classes(y: Any, n_rows: int) -> tuple[NDArray[Any], Indices]:
    """The sorted classes, with the labels' own type, and each row's position among them."""
    labels = _one_column(y, n_rows)
    if labels.dtype.kind in "biu" and n_rows and 0 <= labels.min() <= labels.max() < _SMALL_LABELS:
        numbers = labels.astype(np.intp, copy=False)
        present = np.bincount(numbers) > 0
        codes = numbers if present.all() else (np.cumsum(present) - 1)[numbers]
        return np.flatnonzero(present).astype(labels.dtype), codes
    if labels.dtype == object:
        return _object_classes(labels.tolist())
    classes, codes = np.unique(labels, return_inverse=True)
    if labels.dtype.kind == "f":
        if not np.isfinite(classes).all():
            raise InputError("y contains NaN or infinity. Leave out the rows that have no label.")
        if (classes % 1).any():
            check_classification_targets(labels)
    return classes, codes


def _object_classes(labels: list[Any]) -> tuple[NDArray[Any], Indices]:
    distinct = set(labels)
    is_text = all(isinstance(label, str) for label in distinct)
    if not is_text:
        typed = np.array(labels)
        if typed.dtype.kind not in "biuf":
            raise InputError(
                "Unknown label type: y must be all text or all numbers, with no label missing."
            )
        return learn_classes(typed, len(labels))
    positions = {label: at for at, label in enumerate(sorted(distinct))}
    codes = np.fromiter(map(positions.__getitem__, labels), np.intp, len(labels))
    return np.array(list(positions), dtype=object), codes
