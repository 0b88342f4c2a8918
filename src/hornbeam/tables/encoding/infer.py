"""The schema of a training frame, and which of its columns a model should not learn from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.forks import survives_fork
from hornbeam.core.limits import MAX_CATEGORIES
from hornbeam.core.schema import Column, DatePart, Schema
from hornbeam.core.wording import quote
from hornbeam.tables.chunks import check_width
from hornbeam.tables.column_options import declared_missing
from hornbeam.tables.names import find_columns, require_distinct
from hornbeam.tables.values.series import (
    count_missing,
    datetimes_of,
    kind_of,
    require_kind,
    sample_evenly,
    texts_of,
)

_THINGS = (
    "account|case|claim|client|customer|employee|hospital|invoice|line|loan|member|order|"
    "participant|passenger|patient|phone|policy|record|respondent|row|sample|serial|student|"
    "subject|ticket|transaction|user"
)
_IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({_THINGS}|s|sl|sr) ?(id|number|num|no|nr|code|key)|"
    r"index|idx|key|no|nr|#|row|rownames?|record|serial|unnamed [01]|column 1|"
    r".*[^ -~](id|no)|(会員|顧客|管理|受付|注文|社員|整理|通し)?番号|連番"
)
_STORED_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")
_SENTENCE_WORDS = 7


class Choice(NamedTuple):
    schema: Schema
    left_out: dict[str, str]  # for each column, why


@survives_fork
def infer_schema(frame: pl.DataFrame) -> Schema:
    """Every column, with the kind that its type gives it."""
    check_width(frame.width)
    schema = Schema(tuple(map(_describe, frame.get_columns())))
    require_distinct([feature.name for feature in schema.features])
    return schema


@survives_fork
def choose_columns(
    frame: pl.DataFrame,
    target: str | None = None,
    features: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    missing: Sequence[str] = (),
    decimal: str | None = None,
    index: Sequence[str] = (),
) -> Choice:
    """Exactly `features`, in their order; or else all but the target, `drop` and the useless.

    `missing` and `decimal` are the reading's, kept so that prediction reads values alike.
    """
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
    declared = declared_missing(missing, frame.columns, strict=False)
    described = infer_schema(frame[names]).columns
    kept = (
        replace(
            column,
            missing=tuple(sorted(set(declared.get(column.name, ())))),
            decimal_comma=decimal == "," and column.kind == "number",
        )
        for column in described
    )
    return Choice(Schema(tuple(kept)), left_out)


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
    if kind == "date" or not _is_identifier(column):
        return None
    return "free text" if kind == "category" and _is_free_text(column) else "identifier"


def _is_free_text(column: pl.Series) -> bool:
    """Sentences, which are longer than names. Chinese and Japanese put no space between words."""
    texts = texts_of(sample_evenly(column, 200))
    words = texts.str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}|\s\p{L}")
    return bool(2 * (words + 1 >= _SENTENCE_WORDS).sum() > len(texts))


def _is_identifier(column: pl.Series) -> bool:
    """Text that hardly repeats. A number only by its name: measurements may all differ too."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.:\-]+", " ", column.name).strip().lower()
    named = len(words) < 200 and _IDENTIFIER_NAME.fullmatch(words)
    rows = len(column)
    if kind_of(column) == "number":
        if not named or (column.dtype.is_float() and (column.fill_nan(None) % 1 != 0).any()):
            return False
        if words == "column 1":
            return _counts_rows(column)
    distinct = column.n_unique()
    if named and words != "column 1":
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
    has_missing, empty = missing > 0, missing == len(column)
    if kind == "number" or empty:
        return Column(column.name, "number", has_missing=has_missing, empty=empty)
    if kind == "date":
        parts: tuple[DatePart, ...] = ("instant", "month", "day", "weekday")
        if datetimes_of(column).dt.hour().max():
            parts += ("hour",)
        return Column(column.name, kind, has_missing=has_missing, parts=parts)
    categories = texts_of(column.unique()).drop_nulls()
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"Column {quote(column.name)} has {len(categories):,} categories; "
            f"the limit is {MAX_CATEGORIES:,}."
        )
    return Column(column.name, kind, tuple(sorted(set(categories.to_list()))), has_missing)
