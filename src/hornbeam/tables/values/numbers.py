"""Columns of text as numbers."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import partial

import polars as pl

from hornbeam.tables.values.cells import is_number, parse_number
from hornbeam.tables.values.missing import is_missing_number
from hornbeam.tables.values.notation import AMBIGUOUS_NUMBER
from hornbeam.tables.values.series import map_distinct, sample_evenly, without

_CODE = r"^(?:0[0-9]+|[0-9]{20,})$"
_EXAMPLES = 200
# Sections, versions and questions: 1.9 comes before 1.10, and there is no 0.5, 1.0 or 1.05.
NUMBERING = r"^[1-9][0-9]{0,3}\.[1-9][0-9]?$"
_MOST_CODES = 100
_WITH_UNIT = re.compile(
    r"\s*(?:[<>≤≥~] ?-?[0-9][0-9.,]{0,20}|-?[0-9][0-9.,]{0,20}"
    r"(?: [^\s0-9]{1,8}|[a-zµ°℃*]{1,3}|[^ -~]{1,2}|[(\[]\w[)\]]))\s*"
)


def plain_numbers(texts: pl.Series) -> pl.Series | None:
    """The column as numbers if every cell is one as a program writes it, and none is a code."""
    present = texts.drop_nulls() if texts.null_count() else texts
    first = present.head(20)
    if first.is_empty() or first.cast(pl.Float64, strict=False).null_count():
        return None
    whole = not first.cast(pl.Int64, strict=False).null_count()
    for dtype in (pl.Int64, pl.Float64) if whole else (pl.Float64,):
        numbers = texts.cast(dtype, strict=False)
        if numbers.null_count() == texts.null_count():
            return None if whole and are_codes(texts) else numbers
    return None


def are_codes(texts: pl.Series) -> bool:
    """Whole numbers of which some start with a zero, or are too long for a float."""
    odd = texts.filter(texts.str.starts_with("0") | (texts.str.len_bytes() >= 20))
    if not odd.str.contains(_CODE).any():
        return False
    return not texts.str.contains(r"^-[0-9]|[0-9][.,][0-9]").any()


def merged_codes(texts: pl.Series, numbers: pl.Series, are_labels: bool) -> list[str]:
    """Different codes, such as 1.1 and 1.10, that these numbers would make one; or none."""
    if numbers.null_count() > texts.null_count():
        return []
    is_numbering = texts.str.ends_with(".10").any() and texts.str.contains(NUMBERING).all()
    most_classes = max(20, min(_MOST_CODES, len(texts) / 3))
    if not is_numbering and not (are_labels and numbers.n_unique() <= most_classes):
        return []
    firsts = texts.arg_unique()
    # A spreadsheet or a data frame turns 1 into 1.0.
    zeros = r"[.,]0+$" if (numbers.gather(firsts) % 1 == 0).all() else r"[.,]0$"
    spellings: dict[float, set[str]] = defaultdict(set)
    for text, number in zip(texts.gather(firsts), numbers.gather(firsts), strict=True):
        if text is not None:
            spellings[number].add(re.sub(zeros, "", text).lstrip("+"))
    return min((sorted(codes) for codes in spellings.values() if len(codes) > 1), default=[])


def number_with_unit(texts: pl.Series) -> str | None:
    """An example, if text holds many different numbers, of which some have a unit or a flag."""
    if not any(re.match(r"\W{0,3}[0-9]", cell or "0") for cell in texts.head(5).to_list()):
        return None
    cells: set[str] = set(sample_evenly(texts, _EXAMPLES).to_list())
    marked = [cell for cell in cells if _WITH_UNIT.fullmatch(cell) and not is_number(cell)]
    if not marked or len(marked) + sum(map(is_number, cells)) <= max(12, 0.8 * len(cells)):
        return None
    return min(marked)


def number_examples(texts: pl.Series) -> list[str]:
    """A sample of the cells that bear on the decimal mark, the ambiguous ones first."""
    marked = texts.filter(texts.str.contains("[.,]"))
    is_ambiguous = marked.str.contains(AMBIGUOUS_NUMBER)
    sides = marked.filter(is_ambiguous), marked.filter(~is_ambiguous)
    return [text for side in sides for text in sample_evenly(side, _EXAMPLES)]


def without_missing(texts: pl.Series, not_missing: Collection[str]) -> pl.Series:
    """A column of numbers or dates without padding, and with null for each missing value."""
    texts = texts.str.strip_chars()
    candidates = texts.filter(~texts.str.contains("[1-9]")).unique().to_list()
    return without(texts, set(filter(is_missing_number, candidates)).difference(not_missing))


def parse_numbers(texts: pl.Series, decimal: str, booleans: bool = False) -> pl.Series:
    """Null where a cell is not a number. Integers if all are written as such."""
    whole = texts.cast(pl.Int64, strict=False)
    if whole.null_count() == texts.null_count():
        return whole
    # Polars reads the plain ones, once a comma is a point and a point is nothing it knows.
    plain = texts if decimal == "." else texts.str.replace_many([".", ","], ["_", "."])
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() > texts.null_count():
        places = (numbers.is_null() & texts.is_not_null()).arg_true()
        formatted = texts.gather(places)
        parsed = map_distinct(
            formatted, partial(parse_number, decimal=decimal, booleans=booleans), pl.Float64
        )
        numbers = numbers.scatter(places, parsed)
    if not texts.str.contains(rf"[{decimal}]|[0-9][eE]").any() and (numbers.abs() < 2**53).all():
        return numbers.cast(pl.Int64, strict=False)
    return numbers
