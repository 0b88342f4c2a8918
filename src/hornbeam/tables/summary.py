"""How a table was understood, as plain values."""

from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.target import NumberTarget
from hornbeam.tables.column_options import ColumnOptions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.encoding.infer import why_useless
from hornbeam.tables.encoding.labels import holds_quantities, infer_labels, number_labels
from hornbeam.tables.names import find_column, unescaped
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.read import read_whole
from hornbeam.tables.values.series import count_missing, kind_of, texts_of

_COMMONEST = 5


def summarise(source: Any, options: ReadOptions, target: str | None = None) -> dict[str, Any]:
    """Faults in rows and columns are listed under "problems", so that the rest can be seen."""
    diagnostics = Diagnostics(problems=[])
    frame = read_whole(source, ColumnOptions(options, target=target), diagnostics)
    classes = None
    if target is not None:
        try:
            target = find_column(target, frame.columns, "target column")
            classes = _classes(frame[target])
        except InputError as error:
            diagnostics.refuse(error.marked)
    return {
        "format": diagnostics.format,
        "compression": diagnostics.compression,
        "encoding": diagnostics.encoding,
        "separator": diagnostics.separator,
        "sheet": diagnostics.sheet,
        "header": diagnostics.header,
        "skipped": diagnostics.skipped,
        "decimal_marks": _chosen(options.decimal, diagnostics.decimals),
        "date_orders": _chosen(options.date_order, diagnostics.date_orders),
        "rows": frame.height,
        "columns": [_column(column, target, diagnostics) for column in frame],
        "target": classes,
        "problems": diagnostics.problems,
    }


def _chosen(flag: str | None, by_column: dict[str, str]) -> list[str]:
    return [flag] if flag else sorted(set(by_column.values()))


def _column(column: pl.Series, target: str | None, diagnostics: Diagnostics) -> dict[str, Any]:
    kind = kind_of(column)
    present = (column.fill_nan(None) if column.dtype.is_float() else column).drop_nulls()
    commonest = {}
    if kind == "category":
        counts = texts_of(present).alias("value").value_counts()
        top = counts.sort("count", "value", descending=[True, False]).head(_COMMONEST)
        commonest = dict(top.iter_rows())
    useless = why_useless(column, diagnostics.stored_index)
    ranged = kind in ("number", "date", "time") and len(present)
    return {
        "name": unescaped(column.name),
        "kind": kind,
        "missing": count_missing(column),
        "distinct": present.n_unique() if kind else len(present),
        "left_out": "target" if column.name == target else useless,
        "range": [present.min(), present.max()] if ranged else None,
        "commonest": commonest,
    }


def _classes(column: pl.Series) -> dict[str, Any]:
    if holds_quantities(column):
        unlabelled = number_labels(column, NumberTarget(column.name)).unlabelled
        return {"name": column.name, "classes": [], "unlabelled": unlabelled}
    labels = infer_labels(column)
    counts = zip(labels.target.classes, np.bincount(labels.codes).tolist(), strict=True)
    return {
        "name": column.name,
        "classes": [{"label": label, "rows": rows} for label, rows in counts],
        "unlabelled": labels.unlabelled,
    }
