"""Giving each column its kind: the one that a model or a flag names, or that its cells show."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from hornbeam.core.errors import option
from hornbeam.core.schema import Column, Kind
from hornbeam.core.wording import listed, quote
from hornbeam.tables.chunks import Chunk
from hornbeam.tables.column_options import ColumnActions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.options import DATE_ORDERS, ReadOptions
from hornbeam.tables.values.categories import distinct_texts, tidy_categories
from hornbeam.tables.values.cells import TRUTHS, declared_numbers, is_number
from hornbeam.tables.values.dates import parse_date
from hornbeam.tables.values.datetimes import (
    as_days,
    date_examples,
    parse_datetimes,
    plain_datetimes,
)
from hornbeam.tables.values.missing import is_missing_number
from hornbeam.tables.values.notation import Notation
from hornbeam.tables.values.numbers import (
    are_codes,
    number_examples,
    parse_numbers,
    plain_numbers,
    without_missing,
)
from hornbeam.tables.values.series import kind_of, sample_evenly, texts_of

_SAMPLE = 40
_WITH_UNIT = re.compile(r"\s*-?[0-9][0-9.,]{0,20}(?: [^\s0-9]{1,8}|[a-zµ°℃]{1,3}|[^ -~]{1,2})\s*")


class _Values(NamedTuple):
    """A column of numbers or dates."""

    kind: Kind
    cells: pl.Series  # text, unless it was plain enough to be typed at once
    examples: list[str]  # for settling its notation


class ColumnTyper:
    """Types the chunks of one table. A decimal mark or date order, once shown, holds for all."""

    def __init__(
        self, actions: ColumnActions, options: ReadOptions, diagnostics: Diagnostics
    ) -> None:
        self.actions, self.options, self.diagnostics = actions, options, diagnostics
        self.notation = Notation(options, diagnostics)

    def frame(self, chunk: Chunk) -> pl.DataFrame:
        self.lines, actions = chunk.lines, self.actions
        columns = {c.name: c for c in chunk.frame.get_columns() if c.name in actions.names}
        values: dict[str, _Values] = {}
        words: list[str] = []
        for name in columns:
            if name in actions.untouched:
                continue
            column = columns[name] = _blanked(columns[name], actions.missing.get(name, ()))
            kind, dtype = actions.kinds.get(name), type(column.dtype)
            if kind == "category":
                if name not in actions.known and dtype not in (pl.Categorical, pl.Enum):
                    words.append(name)
            elif dtype is pl.String or (kind and kind != kind_of(column)):
                if found := self._values(texts_of(column), kind):
                    values[name] = found
                else:
                    words.append(name)
        # Parsed last, because a column of ambiguous numbers or dates follows the others.
        for name, (kind, texts, examples) in values.items():
            typed = self._parse(kind, texts, examples) if texts.dtype == pl.String else texts
            if typed.null_count() == texts.null_count() or self._refuse_strays(texts, typed):
                columns[name] = _blanked(typed, actions.missing.get(name, ()))
            else:
                words.append(name)
        columns |= self._categories([columns[name] for name in words])
        if (
            not (values or words or actions.missing or actions.kinds)
            and len(columns) == chunk.frame.width
        ):
            return chunk.frame
        return pl.DataFrame({actions.names[name]: column for name, column in columns.items()})

    def _values(self, texts: pl.Series, kind: Kind | None) -> _Values | None:
        """None for a column of categories."""
        guessed = kind is None
        if kind is None and (kind := _likely_kind(texts)) is None:
            return None
        plain = plain_numbers(texts) if kind == "number" else plain_datetimes(texts)
        if plain is not None and plain.dtype != pl.Float64:
            return _Values(kind, plain, [])
        texts = without_missing(texts, self.options.not_missing)
        if kind == "number" and guessed and are_codes(texts):
            return None
        examples = date_examples(texts) if kind == "date" else number_examples(texts)
        self.notation.observe(texts.name, kind, examples)
        return _Values(kind, texts, examples)

    def _parse(self, kind: Kind, texts: pl.Series, examples: list[str]) -> pl.Series:
        known = self.actions.known.get(texts.name)
        notation = self.notation.settle(
            replace(known, name=texts.name) if known else Column(texts.name, kind),
            examples,
            lambda text: self._where(texts, (texts == text).arg_true()[0]),
        )
        if kind == "date":
            return as_days(parse_datetimes(texts, notation))
        return parse_numbers(texts, notation, booleans=known is not None)

    def _refuse_strays(self, texts: pl.Series, values: pl.Series) -> bool:
        """For cells that are not of the column's kind. False if it holds categories after all."""
        places = (values.is_null() & texts.is_not_null()).arg_true()
        words, certain = texts.gather(places), texts.name in self.actions.kinds
        if not certain and not _are_strays(words, values.drop_nulls()):
            return False
        kind = "a number" if values.dtype.is_numeric() else "a date"
        more = f" (and {len(places) - 1:,} more in that column)" if len(places) > 1 else ""
        skip = "" if self.diagnostics.format == "frame" else option("skip", self.lines[places[0]])
        category = "" if certain else option("categorical", texts.name)
        mends = filter(None, [skip, option("missing", words[0]), category])
        self.diagnostics.refuse(
            f"{self._where(texts, places[0])} is not {kind}{more}. "
            f"Correct it, or pass {' or '.join(mends)}."
        )
        return True

    def _categories(self, columns: list[pl.Series]) -> dict[str, pl.Series]:
        texts, options, found = list(map(texts_of, columns)), self.options, {}
        for column, text, distinct in zip(columns, texts, distinct_texts(texts), strict=True):
            tidy, merged = tidy_categories(text, distinct, options.not_missing, options.keep_case)
            if distinct is not None and column.name not in self.actions.kinds:
                self._note_units(distinct)
            if merged:
                self.diagnostics.note(
                    f"Column {quote(column.name)}: spellings such as {listed(merged, show=quote)} "
                    "are read as one category. To keep them apart, "
                    f"pass {option('keep_case', True)}."
                )
            if column.name not in self.actions.kinds and _are_truths(tidy):
                tidy = tidy.str.to_lowercase() == "true"
            elif column.name in self.actions.kinds or options.keep_case or options.not_missing:
                # Categoricals are taken as they are, so the flags hold if this frame is read again.
                tidy = tidy.cast(pl.Categorical)
            found[column.name] = tidy
        return found

    def _note_units(self, distinct: pl.Series) -> None:
        cells = distinct.head(40).drop_nulls().to_list()
        measured = [cell for cell in cells if _WITH_UNIT.fullmatch(cell)]
        if len(measured) > max(12, 0.8 * len(cells)):
            self.diagnostics.note(
                f"Column {quote(distinct.name)} is read as text, since cells such as "
                f"{quote(min(measured))} have a unit. Remove it to use them as numbers."
            )

    def _where(self, texts: pl.Series, place: int) -> str:
        where = self.diagnostics.place(self.lines[place])
        return f"{where}, column {quote(texts.name)}: {quote(texts[place])}"


def _likely_kind(texts: pl.Series) -> Kind | None:
    """Number or date, if most of a sample are that."""
    cells = [
        text
        for cell in sample_evenly(texts, _SAMPLE).to_list()
        if not is_missing_number(text := cell.strip())
    ]
    if len(cells) < _SAMPLE / 4 < len(texts):
        cells = sample_evenly(without_missing(texts, ()), _SAMPLE).to_list()
    digits = [cell for cell in cells if re.search(r"\d|(?i:^[-+]?inf(inity)?$)", cell)]
    if 2 * len(digits) <= len(cells):
        return None
    if 2 * sum(map(is_number, digits)) > len(cells):
        return None if len(texts) > 10_000 and are_codes(sample_evenly(texts, 2000)) else "number"
    dates = sum(any(parse_date(cell, order) for order in DATE_ORDERS) for cell in digits)
    return "date" if 2 * dates > len(cells) else None


def _are_truths(texts: pl.Series) -> bool:
    first = texts.first(ignore_nulls=True)
    return str(first).lower() in TRUTHS and texts.str.to_lowercase().is_in(list(TRUTHS)).all()


def _are_strays(words: pl.Series, values: pl.Series) -> bool:
    """A few words among many values. Not ticket codes, and not levels such as 0, 1, 2, 3+."""
    spellings, levels = words.n_unique(), values.n_unique()
    if levels <= 12 and len(words) >= max(3 * spellings, len(values) / 100):
        return False
    if len(words) <= (len(words) + len(values)) / 10:
        return True
    return spellings <= 3 and levels >= 3 * spellings and len(words) < len(values)


def _blanked(column: pl.Series, spellings: Sequence[str]) -> pl.Series:
    """Without the values that the user calls missing."""
    if not spellings or kind_of(column) is None:
        return column
    if column.dtype.is_numeric():
        numbers = pl.Series(declared_numbers(spellings), dtype=pl.Float64)
        found = column.cast(pl.Float64).is_in(numbers.implode())
    else:
        found = texts_of(column).str.strip_chars().is_in(list(spellings))
    return column.zip_with(~found.fill_null(False), column.clear(len(column)))
