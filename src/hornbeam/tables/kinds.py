"""Giving each column its kind: the one that a model or a flag names, or that its cells show."""

from collections.abc import Sequence

import polars as pl

from hornbeam.schema import Kind
from hornbeam.tables.account import Account, Chunk
from hornbeam.tables.cells import NO_NUMBER, TRUTHS, parse_number, thousands_note
from hornbeam.tables.dates import parse_date
from hornbeam.tables.moments import OPEN_ORDER, orders_shown, parse_moments
from hornbeam.tables.names import listing, quote
from hornbeam.tables.numbers import are_codes, decimal_shown, parse_numbers, plain_numbers
from hornbeam.tables.reading import Reading
from hornbeam.tables.series import kind_of, spread, texts_of
from hornbeam.tables.wishes import Plan
from hornbeam.tables.words import tidy_words, without

_NO_NUMBER = {case(text) for text in NO_NUMBER for case in (str.lower, str.upper, str.title)} | {
    "NaN",
    "NaT",
    "N/a",
}
_SAMPLE = 60


class ColumnTyper:
    """Types the chunks of one table. A decimal mark or date order, once shown, holds for all."""

    def __init__(self, plan: Plan, reading: Reading, account: Account) -> None:
        self.plan, self.reading, self.account = plan, reading, account

    def frame(self, chunk: Chunk) -> pl.DataFrame:
        self.lines = chunk.lines
        plan = self.plan
        columns = {c.name: c for c in chunk.frame if c.name in plan.names}
        pending: dict[str, tuple[Kind, pl.Series]] = {}
        for name, column in columns.items():
            if name in plan.untouched:
                continue
            kind = plan.kinds.get(name)
            column = columns[name] = _blanked(column, plan.missing.get(name, ()))
            if kind == "category":
                columns[name] = column if name in plan.known else self._declared(column)
            elif column.dtype == pl.String or kind not in (None, kind_of(column)):
                texts = texts_of(column)
                if found := self._values(texts, kind):
                    pending[name] = found
                else:
                    columns[name] = self._words(texts)
            elif column.dtype in (pl.Categorical, pl.Enum) and self.account.format != "arff":
                columns[name] = self._declared(column)
        # Only now, since a column that leaves its spelling open follows the others.
        for name, (kind, texts) in pending.items():
            read = self._numbers if kind == "number" else self._dates
            values = texts if texts.dtype != pl.String else read(texts)
            if values.null_count() == texts.null_count():
                columns[name] = _blanked(values, plan.missing.get(name, ()))
            else:
                columns[name] = self._with_strays(columns[name], texts, values, name in plan.kinds)
        return pl.DataFrame({plan.names[name]: column for name, column in columns.items()})

    def _values(self, texts: pl.Series, kind: Kind | None) -> tuple[Kind, pl.Series] | None:
        """The kind and the cells to read it from; None for a column of categories."""
        if kind is None and (kind := self._likely_kind(texts)) is None:
            return None
        name, guessed = texts.name, texts.name not in self.plan.kinds
        if (
            kind == "number"
            and (plain := plain_numbers(texts)) is not None
            and plain.dtype == pl.Int64
        ):
            return kind, plain
        texts = without(texts.str.strip_chars(), _NO_NUMBER.difference(self.reading.not_missing))
        if kind == "date":
            if name not in self.account.date_orders and len(orders := orders_shown(texts)) == 1:
                self.account.date_orders[name] = orders[0]
        elif guessed and are_codes(texts):
            return None
        elif name not in self.account.decimals and (mark := decimal_shown(texts)) in (".", ","):
            self.account.decimals[name] = str(mark)
        return kind, texts

    def _likely_kind(self, texts: pl.Series) -> Kind | None:
        cells = [cell.strip() for cell in spread(texts, _SAMPLE)]
        if not (cells := [cell for cell in cells if cell not in _NO_NUMBER]):
            present = without(texts.str.strip_chars(), _NO_NUMBER)
            cells = spread(present, _SAMPLE).to_list()
        cells_with_digits = [
            c for c in cells if any(map(str.isdigit, c)) or c.lower().endswith("inf")
        ]
        if 2 * len(cells_with_digits) <= len(cells) or not any(map(str.isdigit, "".join(cells))):
            return None
        numbers = sum(
            parse_number(cell) is not None or parse_number(cell, ",") is not None
            for cell in cells_with_digits
        )
        if 2 * numbers > len(cells):
            return "number"
        orders = ("dmy", "mdy", "ymd")
        dates = sum(any(parse_date(cell, order) for order in orders) for cell in cells_with_digits)
        return "date" if 2 * dates > len(cells) else None

    def _numbers(self, texts: pl.Series) -> pl.Series:
        decimal = self.reading.decimal or self.account.decimals.get(texts.name)
        if decimal is None and decimal_shown(texts) == "either":
            decimal = _agreed(self.account.decimals) or self._usual_decimal(texts)
        numbers = parse_numbers(texts, decimal or ".")
        if numbers.null_count() > texts.null_count() and texts.name in self.plan.known:
            truths = texts.str.to_lowercase().replace_strict(TRUTHS, default=None)
            numbers = numbers.fill_null(truths.cast(numbers.dtype))
        return numbers

    def _usual_decimal(self, texts: pl.Series) -> str:
        """For a table in which nothing shows whether 1,234 or 1.234 is above a thousand."""
        place = texts.str.contains("[.,]").arg_true()[0]
        if texts.str.contains("[$£¥￥円]").any():
            return "."
        if self.account.separator == ";":
            self.account.refuse(
                f"{self._where(texts, place)} could have a decimal mark or a thousands separator. "
                "Say which is the decimal mark: --decimal . or --decimal ,"
            )
        elif len(commas := texts.filter(texts.str.contains(",", literal=True))):
            self.account.note(thousands_note(texts.name, commas[0]))
        return "."

    def _dates(self, texts: pl.Series) -> pl.Series:
        orders = self.account.date_orders
        order = self.reading.date_order or orders.get(texts.name) or _agreed(orders)
        if order is None and len(orders_shown(texts)) > 1:
            open_ = texts.filter(texts.str.contains(OPEN_ORDER)).unique(maintain_order=True)
            text = next(
                t for t in open_ if parse_date(t, "dmy") != parse_date(t, "mdy") or t == open_[-1]
            )
            self.account.refuse(
                f"{self._where(texts, (texts == text).arg_true()[0])} could have the day or the "
                "month first, and no date in the table settles it. "
                "Say which with --date-order dmy or --date-order mdy."
            )
        moments = parse_moments(texts, order or "dmy")
        days = moments.cast(pl.Date)
        return days if (days.cast(moments.dtype) == moments).all() else moments

    def _with_strays(
        self, column: pl.Series, texts: pl.Series, values: pl.Series, certain: bool
    ) -> pl.Series:
        """A column in which some cells are not of its kind: categories after all, or a fault."""
        places = (values.is_null() & texts.is_not_null()).arg_true()
        words = texts.gather(places)
        if certain or _are_strays(words, values.drop_nulls()):
            kind = "a number" if values.dtype.is_numeric() else "a date"
            more = f" (nor are {len(places) - 1:,} more cells)" if len(places) > 1 else ""
            skip = "" if self.account.format == "frame" else f"--skip {self.lines[places[0]]}"
            category = "" if certain else f"--categorical {quote(column.name)}"
            mends = filter(None, [f"--missing {quote(words[0])}", skip, category])
            self.account.refuse(
                f"{self._where(texts, places[0])} is not {kind}{more}. "
                f"Correct it, or pass {' or '.join(mends)}."
            )
            return values
        return self._words(column)

    def _words(self, texts: pl.Series) -> pl.Series:
        texts = self._tidy(texts)
        present = texts.drop_nulls() if texts.null_count() else texts
        if len(present) and present[0].lower() in TRUTHS:
            lower = texts.str.to_lowercase()
            if lower.is_in(list(TRUTHS)).all():
                return lower == "true"
        return texts

    def _declared(self, column: pl.Series) -> pl.Series:
        """Marked by its type, so that reading the frame again leaves its digits as categories."""
        texts = texts_of(column)
        tidy = self._tidy(texts)
        if tidy is texts and column.dtype in (pl.Categorical, pl.Enum):
            return column
        return tidy.cast(pl.Categorical)

    def _tidy(self, texts: pl.Series) -> pl.Series:
        texts, merged = tidy_words(texts, self.reading.not_missing, self.reading.keep_case)
        if merged:
            self.account.note(
                f"Column {quote(texts.name)}: spellings such as {listing(merged)} are read as one "
                "category. To keep them apart, pass --keep-case."
            )
        return texts

    def _where(self, texts: pl.Series, place: int) -> str:
        where = self.account.place(self.lines[place])
        return f"{where}, column {quote(texts.name)}: {quote(texts[place])}"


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
