"""The schema of a training frame, and which of its columns a model should not learn from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.forks import survives_fork
from hornbeam.core.limits import MAX_CATEGORIES
from hornbeam.core.schema import Column, DatePart, Schema
from hornbeam.core.wording import quote
from hornbeam.tables.chunks import check_width, with_escaped_names
from hornbeam.tables.column_options import ColumnOptions, declared_missing
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.encoding.choices import ReadingChoices
from hornbeam.tables.formats.frames import as_frame
from hornbeam.tables.formats.zoned import is_zoned_text
from hornbeam.tables.names import find_columns, is_identifier_name, require_distinct, unescaped
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.read import read_whole
from hornbeam.tables.values.numbers import number_with_unit
from hornbeam.tables.values.series import (
    count_missing,
    datetimes_of,
    kind_of,
    require_kind,
    sample_evenly,
    texts_of,
)

_STORED_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")
_SENTENCE_WORDS = 7
_NO_OPTIONS = ReadOptions()


class Choice(NamedTuple):
    schema: Schema
    left_out: dict[str, str]  # for each column, why


@survives_fork
def infer_schema(
    frame: pl.DataFrame, options: ReadOptions = _NO_OPTIONS, diagnostics: Diagnostics | None = None
) -> Schema:
    """Every column, with the kind that its type gives it.

    `options` and `diagnostics` are the reading's, kept so that prediction reads values alike.
    """
    check_width(frame.width)
    frame, choices = (
        with_escaped_names(frame),
        ReadingChoices(options, diagnostics or Diagnostics()),
    )
    declared = declared_missing(options.missing, frame.columns, strict=False)
    columns = []
    for values in frame.get_columns():
        column, found = _describe(values), choices.diagnostics.missing_words.get(values.name, ())
        missing = tuple(sorted({*declared.get(values.name, ()), *found}))
        columns.append(replace(column, missing=missing, reading=choices.of(values, column)))
    schema = Schema(tuple(columns))
    require_distinct([feature.name for feature in schema.features])
    return schema


@survives_fork
def infer_from_types(table: Any) -> tuple[Schema, pl.DataFrame]:
    """The schema and frame of a table whose text is all categories, but for dates with offsets."""
    frame, diagnostics = as_frame(table), Diagnostics()
    if zoned := [column.name for column in frame.get_columns() if is_zoned_text(column)]:
        dates = read_whole(frame[zoned], ColumnOptions(ReadOptions(dates=zoned)), diagnostics)
        frame = frame.with_columns(dates)
    return infer_schema(frame, diagnostics=diagnostics), frame


@survives_fork
def choose_columns(
    frame: pl.DataFrame,
    target: str | None = None,
    features: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    options: ReadOptions = _NO_OPTIONS,
    diagnostics: Diagnostics | None = None,
) -> Choice:
    """Exactly `features`, in their order; or else all but the target, `drop` and the useless."""
    frame, index = with_escaped_names(frame), diagnostics.stored_index if diagnostics else ()
    barred = set(find_columns([*drop, *([] if target is None else [target])], frame.columns))
    left_out = {}
    if features is not None:
        names = find_columns(list(dict.fromkeys(features)), frame.columns)
        if clash := barred.intersection(names):
            raise InputError(
                f"{quote(min(clash))} cannot be a feature: it is the target, or is set aside."
            )
    else:
        columns = [column for column in frame.get_columns() if column.name not in barred]
        left_out = {c.name: reason for c in columns if (reason := why_useless(c, index))}
        names = [column.name for column in columns if column.name not in left_out]
        if len(names) > 1 and names[0] == frame.columns[0] and _counts_rows(frame[names[0]]):
            warn(
                f"Column {quote(names[0])} counts the rows. If it is only an identifier, "
                f"leave it out with {option('drop', names[0])}."
            )
    if not names:
        reasons = "; ".join(f"{quote(name)}: {why}" for name, why in list(left_out.items())[:5])
        mend = f" ({reasons}). To use one anyway, name it with {option('features')}"
        raise InputError(f"No column is left to learn from{mend if left_out else ''}.")
    left_out = {unescaped(name): reason for name, reason in left_out.items()}
    return Choice(infer_schema(frame[names], options, diagnostics), left_out)


def why_useless(column: pl.Series, index: Sequence[str] = ()) -> str | None:
    """`index` names the columns that were a frame's index before it was stored."""
    if column.name in index or _STORED_INDEX.fullmatch(column.name):
        return "stored index"
    kind, missing = kind_of(column), count_missing(column)
    if kind is None:
        return "lists or objects"
    if missing == len(column):
        return "empty"
    if not missing and column.head(64).n_unique() == 1 and column.n_unique() == 1:
        return "constant"
    if kind in ("date", "time") or not _is_identifier(column):
        return None
    if kind == "category" and number_with_unit(texts_of(column)):
        return "numbers with units or flags"
    return "free text" if kind == "category" and _is_free_text(column) else "identifier"


def _is_free_text(column: pl.Series) -> bool:
    """Sentences, which are longer than names. Chinese and Japanese put no space between words."""
    texts = texts_of(sample_evenly(column, 200))
    words = texts.str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}|\s\p{L}")
    return bool(2 * (words + 1 >= _SENTENCE_WORDS).sum() > len(texts))


def _is_identifier(column: pl.Series) -> bool:
    """Text that hardly repeats. A number only by its name: measurements may all differ too."""
    named, rows = is_identifier_name(column.name), len(column)
    if kind_of(column) == "number":
        if column.name == "column_1":
            return _counts_rows(column)
        if not named or (column.dtype.is_float() and (column.fill_nan(None) % 1 != 0).any()):
            return False
    distinct = column.n_unique()
    if named:
        return distinct == rows > 2 or distinct > max(20, rows / 3)
    return distinct == rows >= 10 or distinct > max(20, rows * 0.7)


def _counts_rows(column: pl.Series) -> bool:
    return (
        column.dtype.is_integer()
        and len(column) >= 10
        and column[0] in (0, 1)
        and bool((column.diff().slice(1).eq_missing(1)).all())
    )


def _describe(column: pl.Series) -> Column:
    kind, missing = require_kind(column), count_missing(column)
    name, has_missing, empty = unescaped(column.name), missing > 0, missing == len(column)
    if kind == "number" or empty:
        return Column(name, "number", has_missing=has_missing, empty=empty)
    if kind == "time":
        return Column(name, kind, has_missing=has_missing, parts=("time",))
    if kind == "date":
        parts: tuple[DatePart, ...] = ("instant", "month", "day", "weekday")
        if datetimes_of(column).dt.hour().max():
            parts += ("hour",)
        return Column(name, kind, has_missing=has_missing, parts=parts)
    categories = texts_of(column.unique()).drop_nulls()
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"Column {quote(column.name)} has {len(categories):,} categories; "
            f"the limit is {MAX_CATEGORIES:,}."
        )
    return Column(name, kind, tuple(sorted(set(categories.to_list()))), has_missing)
