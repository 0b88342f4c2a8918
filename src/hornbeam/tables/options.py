"""The choices that override the reader's guesses."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from hornbeam.core.checks import invalid_option, require_choice
from hornbeam.core.errors import InputError, option, option_name

FORMATS = ("csv", "xlsx", "parquet", "jsonl", "json", "arff")
DATE_ORDERS = ("dmy", "mdy", "ymd")
WHITESPACE = " "
ALIGNED = "  "  # two spaces or more, so that a cell may hold one
SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "pipe": "|",
    "whitespace": WHITESPACE,
    "aligned": ALIGNED,
}

_LINES = re.compile(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. What is left unset is worked out from the table itself."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None  # one character, or a name in SEPARATORS
    sheet: str | None = None
    header: int | str | None = None  # a line such as 3, lines such as "4-6", or "none"
    names: Sequence[str] = ()  # in place of the header's
    skip: Sequence[int | str] = ()  # lines, or ranges of them
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()  # more spellings of a missing value; COLUMN=TEXT for one column
    not_missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    dates: Sequence[str] = ()
    keep_case: bool = False

    def __post_init__(self) -> None:
        for name in ("names", "skip", "missing", "not_missing", "categorical", "numeric", "dates"):
            value = getattr(self, name) or ()
            values = (value,) if isinstance(value, str | int | float) else value
            object.__setattr__(self, name, tuple(map(str, values)))
        object.__setattr__(
            self, "skip", tuple(",".join(map(str, self.skip)).split(",")) if self.skip else ()
        )
        if self.separator is not None:
            separator = (SEPARATORS | {"\\t": "\t", "space": WHITESPACE}).get(
                self.separator, self.separator
            )
            if not re.fullmatch(r"[\x01-\t -!#-~]|  ", separator):
                raise InputError(
                    f"{option_name('separator')} must be one ASCII character or one of "
                    f"{', '.join(SEPARATORS)}, not {self.separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        require_choice("format", self.format, FORMATS, optional=True)
        require_choice("decimal", self.decimal, (".", ","), optional=True)
        require_choice("date_order", self.date_order, DATE_ORDERS, optional=True)
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(
                    f"{option('encoding', self.encoding)} is unknown. "
                    "Try utf-8, utf-16, cp932 or cp1252."
                ) from None
        _ = self.header_lines, self.skipped_lines

    @property
    def header_lines(self) -> range | None:
        """Empty for a table with no header, None where the reader is to find it."""
        if self.header is None:
            return None
        if str(self.header).lower() in ("none", "false"):
            return range(0)
        return _lines("header", self.header)

    @cached_property
    def skipped_lines(self) -> tuple[range, ...]:
        return tuple(_lines("skip", lines) for lines in self.skip)

    def skips(self, line: int) -> bool:
        return any(line in lines for lines in self.skipped_lines)


def _lines(name: str, text: int | str) -> range:
    match = _LINES.fullmatch(str(text).strip())
    if match and (lines := range(int(match[1]), int(match[2] or match[1]) + 1)):
        return lines
    also = ", or none" if name == "header" else ""
    raise invalid_option(name, text, f"a line such as 3, lines such as 4-6{also}")


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions` as keywords, typed so that editors complete and check them."""

    format: str | None
    encoding: str | None
    separator: str | None
    sheet: str | int | None
    header: int | str | None
    names: Sequence[str]
    skip: Sequence[int | str] | int
    decimal: str | None
    date_order: str | None
    missing: Sequence[str | float] | float
    not_missing: Sequence[str]
    categorical: Sequence[str]
    numeric: Sequence[str]
    dates: Sequence[str]
    keep_case: bool
