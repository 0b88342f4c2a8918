"""What one cell means as a number or a category.

Records and frames both come here, which is why they encode alike.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from hornbeam.tables.names import by_folded, fold_word
from hornbeam.tables.values.missing import MISSING, is_absent

TRUTHS = {"true": True, "false": False}
PERCENT_SIGN = "[%％﹪]"


_CURRENCY = r"(?:(?:US|CA|AU|NZ|HK|[RCA])?\$|[€£¥₹₩₽₺₪฿円元\\]|USD|EUR|GBP|JPY|CHF|kr\.?|zł)"
_FORMATTED = re.compile(
    rf"([-+]?) ?(?:{_CURRENCY} ?)?([-+]?)([0-9.,][0-9.,' ]*?)([eE][-+]?[0-9]+)?"
    rf"(?: ?(?:%|{_CURRENCY}))?"
)
_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_DIGITS = {
    ".": re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[,' ][0-9]{{3}})+|{_LAKHS})(?:\.([0-9]*))?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,([0-9]*))?"),
}
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
_SIGNS = str.maketrans("−–’▲△", "--'--")
_LONGEST_NUMBER = 400


def parse_number(text: str, decimal: str = ".", booleans: bool = False) -> float | None:
    """The number that a text spells with this decimal mark. With `booleans`, true is 1."""
    if len(text := text.strip()) > _LONGEST_NUMBER:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1]}"
    elif text.endswith("-") and text[-2:-1].isdigit():  # a ledger's
        text = f"-{text[:-1]}"
    if not (formatted := _FORMATTED.fullmatch(text)):
        if booleans and text.lower() in TRUTHS:
            return float(TRUTHS[text.lower()])
        return float(text) if _INFINITY.fullmatch(text) else None
    outer, inner, mantissa, exponent = formatted.groups("")
    digits = _DIGITS[decimal].fullmatch(mantissa)
    if not digits or not any(digits.groups()) or (outer and inner):
        return None
    whole = digits[1] if digits[1].isdigit() else re.sub("[^0-9]", "", digits[1])
    return float(f"{outer}{inner}{whole}.{digits[2] or 0}{exponent}")


def shifted(number: float, places: int) -> float:
    """With its decimal point moved right. Multiplying would make 7.000000000000001 of 0.07."""
    return float(Decimal(repr(number)).scaleb(places))


def as_seconds(duration: timedelta | np.timedelta64) -> float:
    return float(np.timedelta64(duration).astype("timedelta64[us]") / np.timedelta64(1, "s"))


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return parse_number(text) is not None or parse_number(text, ",") is not None


def declared_numbers(spellings: Iterable[str]) -> list[float]:
    """Among numbers, the user's missing values match by value: -999 is also -999.0."""
    return [number for text in spellings if (number := parse_number(text)) is not None]


def as_text(value: Any) -> str | None:
    """A value as a category's name: 1, 1.0 and "1" are one category. None if it is absent."""
    if isinstance(value, str):
        return str(value)
    if is_absent(value):
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real | Decimal):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e18 else repr(number)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime):
        return str(value.replace(tzinfo=None)).removesuffix(" 00:00:00")
    return str(value)


class Categories:
    """Finds a value among known categories, however it is cased, padded or typed."""

    def __init__(self, names: Sequence[str]) -> None:
        self.exact = {name: float(code) for code, name in enumerate(names)}
        self._loose: tuple[dict[str, str], dict[float, str | None]] | None = None

    def code(self, value: Any) -> float | None:
        """The category's position, NaN for a missing value, None for one that is unknown."""
        text = as_text(value)
        if text is None:
            return math.nan
        for spelling in (text, text.strip()):
            if spelling in self.exact:
                return self.exact[spelling]
        folded, numbered = self._loose or self._index()
        key = fold_word(text)
        name = folded.get(key)
        # A spreadsheet or a data frame turns the code 00123 into 123, and 1 into 1.0.
        if name is None and numbered and (number := _small_number(text)) is not None:
            name = numbered.get(number)
        if name is not None:
            return self.exact[name]
        return math.nan if key in MISSING else None

    def _index(self) -> tuple[dict[str, str], dict[float, str | None]]:
        numbered: dict[float, str | None] = {}
        for name in self.exact:
            if (number := _small_number(name)) is not None:
                numbered[number] = None if number in numbered else name
        self._loose = by_folded(self.exact, fold_word), numbered
        return self._loose


def _small_number(text: str) -> float | None:
    """Only where a float is exact enough to tell codes apart."""
    if (truth := TRUTHS.get(text.strip().lower())) is not None:
        return float(truth)
    if not re.fullmatch(r"\s*-?[0-9]{1,15}(?:[.,][0-9]{1,15})?\s*", text):
        return None
    return float(text.replace(",", "."))
