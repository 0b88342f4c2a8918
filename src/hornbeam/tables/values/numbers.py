"""Columns of text as numbers."""

from collections.abc import Collection
from functools import partial

import polars as pl

from hornbeam.tables.values.cells import parse_number
from hornbeam.tables.values.missing import is_missing_number
from hornbeam.tables.values.notation import AMBIGUOUS_NUMBER
from hornbeam.tables.values.series import map_distinct, sample_evenly, without

_CODE = r"^(?:0[0-9]+|[0-9]{20,})$"
_EXAMPLES = 200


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
