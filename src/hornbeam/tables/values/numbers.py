"""Columns of text as numbers."""

from functools import partial

import polars as pl

from hornbeam.tables.values.cells import AMBIGUOUS_NUMBER, parse_number
from hornbeam.tables.values.series import map_distinct, sample_evenly

_CODE = r"^(?:0[0-9]+|[0-9]{20,})$"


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


def decimal_shown(texts: pl.Series) -> str | None:
    """The mark that reads more of the cells; "either" if 1,234 and its like are all there is."""
    marked = texts.filter(texts.str.contains("[.,]"))
    telling = marked.filter(~marked.str.contains(AMBIGUOUS_NUMBER))
    votes = {
        mark: sum(parse_number(text, mark) is not None for text in sample_evenly(telling, 200))
        for mark in ".,"
    }
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "either" if len(telling) < len(marked) else None


def parse_numbers(texts: pl.Series, decimal: str) -> pl.Series:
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
        parsed = map_distinct(formatted, partial(parse_number, decimal=decimal), pl.Float64)
        numbers = numbers.scatter(places, parsed)
    if not texts.str.contains(rf"[{decimal}]|[0-9][eE]").any() and (numbers.abs() < 2**53).all():
        return numbers.cast(pl.Int64, strict=False)
    return numbers
