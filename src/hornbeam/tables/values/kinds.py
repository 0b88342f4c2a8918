"""Giving each column its kind: the one that a model or a flag names, or that its cells show."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

import polars as pl

from hornbeam.core.errors import option
from hornbeam.core.schema import Column, Kind, Reading
from hornbeam.core.time_zones import spell_offset
from hornbeam.core.wording import listed, quote
from hornbeam.tables.chunks import Chunk
from hornbeam.tables.column_options import ColumnActions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.names import unescaped
from hornbeam.tables.options import DATE_ORDERS, ReadOptions
from hornbeam.tables.values.categories import distinct_texts, tidy_categories
from hornbeam.tables.values.cells import PERCENT_SIGN, TRUTHS, declared_numbers, is_number, shifted
from hornbeam.tables.values.dates import parse_date, parse_time
from hornbeam.tables.values.datetimes import (
    as_days,
    date_examples,
    moved_to_zone,
    parse_datetimes,
    plain_datetimes,
    written_offsets,
)
from hornbeam.tables.values.missing import is_missing_number
from hornbeam.tables.values.notation import Notation
from hornbeam.tables.values.numbers import (
    are_codes,
    merged_codes,
    number_examples,
    number_with_unit,
    parse_numbers,
    plain_numbers,
    without_missing,
)
from hornbeam.tables.values.series import kind_of, map_distinct, numbers_of, sample_evenly, texts_of
from hornbeam.tables.values.strays import Strays, recurring_words

_SAMPLE = 40


class _Values(NamedTuple):
    """A column of numbers, dates or times."""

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
            elif name in actions.known and name in self.diagnostics.decimals:
                # Polars typed it, but its decimal point bears on the other columns all the same.
                self.notation.observe(self._column(name, "number"), [])
        # Parsed last, because a column of ambiguous numbers or dates follows the others.
        parsed = self._parse_all(values)
        words += [name for name in values if name not in parsed]
        for name, column in (columns | parsed).items():
            if name in parsed or (name in actions.known and name in self.diagnostics.percents):
                column = self._in_trained_units(column, values.get(name))
                columns[name] = _blanked(column, actions.missing.get(name, ()))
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
        is_target = texts.name == self.actions.target
        if guessed and is_target and kind != "number":  # labels stay as they are written
            return None
        if kind == "time":
            return _Values(kind, without_missing(texts, self.options.not_missing), [])
        plain = plain_numbers(texts) if kind == "number" else plain_datetimes(texts)
        if plain is not None and plain.dtype != pl.Float64:
            return _Values(kind, plain, [])
        texts = without_missing(texts, self.options.not_missing)
        if kind == "number" and guessed and are_codes(texts):
            return None
        examples = date_examples(texts) if kind == "date" else number_examples(texts)
        if guessed and examples and self.actions.drops_useless and _is_constant(texts):
            return None  # its notation need not be settled
        self.notation.observe(self._column(texts.name, kind), examples)
        return _Values(kind, texts, examples)

    def _column(self, name: str, kind: Kind) -> Column:
        known = self.actions.known.get(name)
        return replace(known, name=name) if known else Column(name, kind)

    def _parse_all(self, values: dict[str, _Values]) -> dict[str, pl.Series]:
        """Without the columns that hold categories after all."""
        parsed, with_strays = {}, []
        for name, (kind, texts, examples) in values.items():
            typed = self._parse(kind, texts, examples) if texts.dtype == pl.String else texts
            certain = name in self.actions.kinds
            if typed.null_count() == texts.null_count():
                if certain or not self._are_codes(texts, typed):
                    parsed[name] = typed
            else:
                strays = Strays.among(texts, typed)
                if certain or strays.are_few():
                    parsed[name] = typed
                    with_strays.append(strays)
        self._settle_strays(with_strays)
        return parsed

    def _parse(self, kind: Kind, texts: pl.Series, examples: list[str]) -> pl.Series:
        if kind == "time":
            return map_distinct(texts, parse_time, pl.Time)
        column = self._column(texts.name, kind)
        notation = self.notation.settle(column, examples, partial(self._where_first, texts))
        if kind == "number":
            return parse_numbers(texts, notation, booleans=texts.name in self.actions.known)
        datetimes = parse_datetimes(texts, notation)
        for place in (datetimes.dt.year() > datetime.now().year).arg_true().head(_SAMPLE):
            if self.notation.note_century(texts.name, texts[place], datetimes[place]):
                break
        return as_days(self._on_one_clock(column, texts, datetimes))

    def _on_one_clock(self, column: Column, texts: pl.Series, datetimes: pl.Series) -> pl.Series:
        """The model's clock, or else that of the commonest offset."""
        zone = column.time_zone
        if zone is None and column.name in self.actions.known:
            return datetimes
        offsets = written_offsets(texts)
        if offsets.null_count() == len(offsets):
            return datetimes
        if zone is None:
            zone = spell_offset(min(offsets.drop_nulls().mode()))
            self.diagnostics.time_zones[column.name] = zone
            if offsets.drop_nulls().n_unique() > 1:
                self.diagnostics.note(
                    f"Column {quote(column.name)} has several offsets from UTC. "
                    f"Its times are moved to the commonest, {zone}."
                )
        return moved_to_zone(datetimes, offsets, zone)

    def _in_trained_units(self, numbers: pl.Series, written: _Values | None) -> pl.Series:
        """A workbook holds 45% as 0.45, and text as 45. A column keeps to one of the two."""
        name, percents = numbers.name, self.diagnostics.percents
        if not numbers.dtype.is_numeric():
            return numbers
        column, has_fractions = self._column(name, "number"), percents.get(name) == "fraction"
        if name not in self.actions.known:
            column = replace(column, reading=Reading(percent=percents.get(name)))
        signed = pl.repeat(False, len(numbers), eager=True)
        if written and written.cells.dtype == pl.String:
            signed = (written.cells.str.contains(PERCENT_SIGN) & numbers.is_not_null()).fill_null(
                False
            )
            if signed.any():
                percents.setdefault(name, "points")
                first, where = (
                    written.cells.filter(signed)[0],
                    partial(self._where_first, written.cells),
                )
                numbers = _shifted(
                    numbers, signed, self.notation.percent_places(column, first, where)
                )
        if has_fractions and column.reading and column.reading.percent == "points":
            numbers = _shifted(numbers, ~signed, 2)
        return numbers

    def _are_codes(self, texts: pl.Series, values: pl.Series) -> bool:
        if texts.dtype != pl.String or not values.dtype.is_numeric():
            return False
        if codes := merged_codes(texts, values, texts.name == self.actions.target):
            self.diagnostics.note(
                f"Column {quote(texts.name)} is read as codes, which keeps "
                f"{listed(codes, show=quote)} apart. If they are one number, "
                f"pass {option('numeric', texts.name)}."
            )
        return bool(codes)

    def _settle_strays(self, columns: list[Strays]) -> None:
        """Words that recur among numbers are missing values. Any other stray is refused."""
        unsettled = [
            strays
            for strays in columns
            if strays.values.dtype.is_numeric()
            and strays.values.count()
            and strays.texts.name not in self.actions.known
            and not (strays.texts.name == self.actions.target and strays.may_be_classes())
        ]
        missing = recurring_words(unsettled, self.lines, self.options.not_missing)
        for strays in columns:
            name = strays.texts.name
            if words := missing.get(name):
                self.diagnostics.missing_words[name] = words
                self.diagnostics.note(
                    f"Column {quote(name)}: {listed(words, show=quote)} among the numbers "
                    f"{'is' if len(words) == 1 else 'are'} read as missing. "
                    f"If that is wrong, pass {option('categorical', name)}."
                )
                strays = strays._replace(places=strays.places.filter(~strays.words.is_in(words)))
            if len(strays.places):
                self._refuse_strays(strays)

    def _refuse_strays(self, strays: Strays) -> None:
        texts, values, places = strays
        name, word, line = unescaped(texts.name), texts[places[0]], self.lines[places[0]]
        more = f" (and {len(places) - 1:,} more in that column)" if len(places) > 1 else ""
        mends = [
            option("skip", line) if self.diagnostics.format != "frame" else "",
            option("missing", f"{name}={word}") if strays.could_be_missing(word) else "",
            option("categorical", name) if texts.name not in self.actions.kinds else "",
        ]
        passed = f", or pass {' or '.join(filter(None, mends))}" if any(mends) else ""
        self.diagnostics.refuse(
            f"{self._where(texts, places[0])} is not a {kind_of(values)}{more}. Correct it{passed}."
        )

    def _categories(self, columns: list[pl.Series]) -> dict[str, pl.Series]:
        texts, options, found = list(map(texts_of, columns)), self.options, {}
        for column, text, distinct in zip(columns, texts, distinct_texts(texts), strict=True):
            tidy, merged = tidy_categories(text, distinct, options.not_missing, options.keep_case)
            if column.name not in self.actions.kinds and (example := number_with_unit(text)):
                self.diagnostics.note(
                    f"Column {quote(column.name)} is read as text, since cells such as "
                    f"{quote(example)} have a unit or a flag. Remove it to use them as numbers."
                )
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

    def _where_first(self, texts: pl.Series, text: str) -> str:
        return self._where(texts, (texts == text).arg_true()[0])

    def _where(self, texts: pl.Series, place: int) -> str:
        where = self.diagnostics.place(self.lines[place])
        return f"{where}, column {quote(unescaped(texts.name))}: {quote(texts[place])}"


def _likely_kind(texts: pl.Series) -> Kind | None:
    """Number, time or date, if most of a sample are that."""
    cells = [
        text
        for cell in sample_evenly(texts, _SAMPLE).to_list()
        if not is_missing_number(text := cell.strip())
    ]
    if len(cells) < _SAMPLE / 4 < len(texts):
        cells = sample_evenly(without_missing(texts, ()), _SAMPLE).to_list()
    digits = [cell for cell in cells if re.search(r"\d|(?i:^[-+]?inf(inity)?$)", cell)]
    if 2 * len(digits) <= len(cells):
        # One or two words, which may stand for missing values, can outnumber the numbers.
        return "number" if digits and is_number(digits[0]) and _has_many_numbers(texts) else None
    if 2 * sum(map(is_number, digits)) > len(cells):
        return None if len(texts) > 10_000 and are_codes(sample_evenly(texts, 2000)) else "number"
    if 2 * sum(parse_time(cell) is not None for cell in digits) > len(cells):
        return "time"
    dates = sum(any(parse_date(cell, order) for order in DATE_ORDERS) for cell in digits)
    return "date" if 2 * dates > len(cells) else None


def _has_many_numbers(texts: pl.Series) -> bool:
    cells = set(sample_evenly(texts, 25 * _SAMPLE).unique())
    words = list(islice((cell for cell in cells if not is_number(cell)), 4))
    return len(words) < 4 and len(cells) > 12 + len(words)


def _is_constant(texts: pl.Series) -> bool:
    return (
        len(texts) > 1 and texts[0] is not None and texts[0] == texts[-1] and texts.n_unique() == 1
    )


def _shifted(numbers: pl.Series, chosen: pl.Series, places: int) -> pl.Series:
    if not places:
        return numbers
    numbers = numbers.cast(pl.Float64)
    return map_distinct(numbers, partial(shifted, places=places), pl.Float64).zip_with(
        chosen, numbers
    )


def _are_truths(texts: pl.Series) -> bool:
    first = texts.first(ignore_nulls=True)
    return str(first).lower() in TRUTHS and texts.str.to_lowercase().is_in(list(TRUTHS)).all()


def _blanked(column: pl.Series, spellings: Sequence[str]) -> pl.Series:
    """Without the values that the user calls missing."""
    if not spellings or kind_of(column) is None:
        return column
    if kind_of(column) == "number":
        numbers = pl.Series(declared_numbers(spellings), dtype=pl.Float64)
        found = numbers_of(column).is_in(numbers.implode())
    elif column.dtype == pl.Time:
        found = column.is_in(pl.Series(list(map(parse_time, spellings)), dtype=pl.Time).implode())
    else:
        found = texts_of(column).str.strip_chars().is_in(list(spellings))
    return column.zip_with(~found.fill_null(False), column.clear(len(column)))
