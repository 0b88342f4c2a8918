"""Giving each column its kind: the one that a model or a flag names, or that its cells show."""

import re
from collections.abc import Sequence

import polars as pl

from hornbeam.core.schema import Kind
from hornbeam.core.wording import listing, quote
from hornbeam.tables.chunks import Chunk
from hornbeam.tables.column_options import ColumnActions
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.options import DATE_ORDERS, ReadOptions
from hornbeam.tables.values.categories import distinct_texts, tidy_categories, without
from hornbeam.tables.values.cells import (
    NO_NUMBER,
    POINT_CURRENCY,
    TRUTHS,
    is_number,
    parse_number,
    thousands_note,
)
from hornbeam.tables.values.dates import parse_date
from hornbeam.tables.values.datetimes import (
    AMBIGUOUS_DATE,
    as_days,
    orders_shown,
    parse_datetimes,
    plain_datetimes,
)
from hornbeam.tables.values.numbers import are_codes, decimal_shown, parse_numbers, plain_numbers
from hornbeam.tables.values.series import kind_of, sample_evenly, texts_of

_NO_NUMBER = {case(text) for text in NO_NUMBER for case in (str.lower, str.upper, str.title)} | {
    "NaN",
    "NaT",
    "N/a",
}
_SAMPLE = 40
_WITH_UNIT = re.compile(r"\s*-?[0-9][0-9.,]{0,20}(?: [^\s0-9]{1,8}|[a-zµ°℃]{1,3}|[^ -~]{1,2})\s*")


class ColumnTyper:
    """Types the chunks of one table. A decimal mark or date order, once shown, holds for all."""

    def __init__(
        self, actions: ColumnActions, options: ReadOptions, diagnostics: Diagnostics
    ) -> None:
        self.actions, self.options, self.diagnostics = actions, options, diagnostics

    def frame(self, chunk: Chunk) -> pl.DataFrame:
        self.lines, actions = chunk.lines, self.actions
        columns = {c.name: c for c in chunk.frame.get_columns() if c.name in actions.names}
        values: dict[str, tuple[Kind, pl.Series]] = {}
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
        for name, (kind, texts) in values.items():
            read = self._numbers if kind == "number" else self._dates
            typed = read(texts) if texts.dtype == pl.String else texts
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

    def _values(self, texts: pl.Series, kind: Kind | None) -> tuple[Kind, pl.Series] | None:
        """The kind and the cells to read it from; None for a column of categories."""
        name, guessed = texts.name, kind is None
        if kind is None and (kind := _likely_kind(texts)) is None:
            return None
        plain = plain_numbers(texts) if kind == "number" else plain_datetimes(texts)
        if plain is not None and plain.dtype != pl.Float64:
            return kind, plain
        texts = without(texts.str.strip_chars(), _NO_NUMBER.difference(self.options.not_missing))
        if kind == "date":
            if name not in self.diagnostics.date_orders and len(orders := orders_shown(texts)) == 1:
                self.diagnostics.date_orders[name] = orders[0]
        elif guessed and are_codes(texts):
            return None
        elif name not in self.diagnostics.decimals and (mark := decimal_shown(texts)) in (".", ","):
            self.diagnostics.decimals[name] = str(mark)
        return kind, texts

    def _numbers(self, texts: pl.Series) -> pl.Series:
        decimal = self.options.decimal or self.diagnostics.decimals.get(texts.name)
        if decimal is None and decimal_shown(texts) == "either":
            decimal = _agreed(self.diagnostics.decimals) or self._usual_decimal(texts)
        numbers = parse_numbers(texts, decimal or ".")
        if numbers.null_count() > texts.null_count() and texts.name in self.actions.known:
            truths = texts.str.to_lowercase().replace_strict(TRUTHS, default=None)
            numbers = numbers.fill_null(truths.cast(numbers.dtype))
        return numbers

    def _usual_decimal(self, texts: pl.Series) -> str:
        """For a table in which nothing shows whether 1,234 or 1.234 is above a thousand."""
        place = texts.str.contains("[.,]").arg_true()[0]
        if texts.str.contains(POINT_CURRENCY).any():
            return "."
        known = self.actions.known.get(texts.name)
        if self.diagnostics.separator == ";" or (known and known.decimal_comma):
            self.diagnostics.refuse(
                f"{self._where(texts, place)} could have a decimal mark or a thousands separator. "
                "Say which is the decimal mark: --decimal . or --decimal ,"
            )
        elif len(commas := texts.filter(texts.str.contains(",", literal=True))):
            self.diagnostics.note(thousands_note(texts.name, commas[0]))
        return "."

    def _dates(self, texts: pl.Series) -> pl.Series:
        orders = self.diagnostics.date_orders
        order = self.options.date_order or orders.get(texts.name) or _agreed(orders)
        if order is None and len(orders_shown(texts)) > 1:
            ambiguous = texts.filter(texts.str.contains(AMBIGUOUS_DATE)).unique(maintain_order=True)
            text = next(
                t
                for t in ambiguous
                if parse_date(t, "dmy") != parse_date(t, "mdy") or t == ambiguous[-1]
            )
            self.diagnostics.refuse(
                f"{self._where(texts, (texts == text).arg_true()[0])} could have the day or the "
                "month first, and no date in the table settles it. "
                "Say which with --date-order dmy or --date-order mdy."
            )
        return as_days(parse_datetimes(texts, order or "dmy"))

    def _refuse_strays(self, texts: pl.Series, values: pl.Series) -> bool:
        """For cells that are not of the column's kind. False if it holds categories after all."""
        places = (values.is_null() & texts.is_not_null()).arg_true()
        words, certain = texts.gather(places), texts.name in self.actions.kinds
        if not certain and not _are_strays(words, values.drop_nulls()):
            return False
        kind = "a number" if values.dtype.is_numeric() else "a date"
        more = f" (and {len(places) - 1:,} more in that column)" if len(places) > 1 else ""
        skip = "" if self.diagnostics.format == "frame" else f"--skip {self.lines[places[0]]}"
        category = "" if certain else f"--categorical {quote(texts.name)}"
        mends = filter(None, [skip, f"--missing {quote(words[0])}", category])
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
                    f"Column {quote(column.name)}: spellings such as {listing(merged)} are read "
                    "as one category. To keep them apart, pass --keep-case."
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
        if (text := cell.strip()) not in _NO_NUMBER
    ]
    if len(cells) < _SAMPLE / 4 < len(texts):
        cells = sample_evenly(without(texts.str.strip_chars(), _NO_NUMBER), _SAMPLE).to_list()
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


def _agreed(by_column: dict[str, str]) -> str | None:
    shown = set(by_column.values())
    return shown.pop() if len(shown) == 1 else None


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
        numbers = [n for text in spellings if (n := parse_number(text)) is not None]
        found = column.cast(pl.Float64).is_in(pl.Series(numbers, dtype=pl.Float64).implode())
    else:
        found = texts_of(column).str.strip_chars().is_in(list(spellings))
    return column.zip_with(~found.fill_null(False), column.clear(len(column)))
