"""The cells in a column of numbers, dates or times that are not of its kind."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from hornbeam.tables.names import fold, is_identifier_name
from hornbeam.tables.values.cells import TRUTHS

_FEW_LEVELS = 12
_FEW_SPELLINGS = 3
_ANSWERS = {*TRUTHS, "yes", "no", "y", "n"}


class Strays(NamedTuple):
    texts: pl.Series  # the whole column
    values: pl.Series  # the same, parsed: null for a stray
    places: pl.Series

    @classmethod
    def among(cls, texts: pl.Series, values: pl.Series) -> "Strays":
        return cls(texts, values, (values.is_null() & texts.is_not_null()).arg_true())

    @property
    def words(self) -> pl.Series:
        return self.texts.gather(self.places)

    def are_few(self) -> bool:
        """A few words among many values. Not ticket codes, and not levels such as 0, 1, 2, 3+."""
        words, values = self.words, self.values.drop_nulls()
        spellings, levels = words.n_unique(), values.n_unique()
        if levels <= _FEW_LEVELS and len(words) >= max(3 * spellings, len(values) / 100):
            return False
        if values.dtype.is_integer() and is_identifier_name(words.name):
            return False
        if values.dtype == pl.Time and words.str.contains("^[0-9]+:[0-9]").all():  # durations
            return False
        if len(words) <= (len(words) + len(values)) / 10:
            return True
        is_outnumbered = len(words) < len(values) or levels > _FEW_LEVELS
        return spellings <= _FEW_SPELLINGS and levels >= 3 * spellings and is_outnumbered

    def may_be_classes(self) -> bool:
        return self.values.n_unique() <= _FEW_LEVELS

    def could_be_missing(self, word: str) -> bool:
        """Among 0 and 1, No is an answer."""
        return fold(word) not in _ANSWERS or not self._are_flags()

    def _are_flags(self) -> bool:
        return self.values.dtype.is_numeric() and set(self.values.drop_nulls().unique()) <= {0, 1}


def recurring_words(
    columns: Sequence[Strays], lines: "pl.Series | range", not_missing: Collection[str]
) -> dict[str, list[str]]:
    """For each column of numbers, its words without digits that recur among the table's numbers."""
    counts, found, numbers = Counter[str](), {}, pl.Series(lines if columns else [], dtype=pl.Int64)
    for strays in columns:
        words = strays.words
        places = strays.places.filter(~words.str.contains(r"\d")).cast(pl.Int64)
        spellings = dict(strays.texts.gather(places).alias("word").value_counts().iter_rows())
        # Words that only ever come just after a blank line are the headers of further tables.
        before = (places - 2).clip(0)
        is_amid = numbers.gather(places) - numbers.gather(before) == places - before
        amid = set(strays.texts.gather(places.filter(is_amid)).unique())
        found[words.name] = [word for word in spellings if strays.could_be_missing(word)]
        counts.update({word: count for word, count in spellings.items() if word in amid})
    return {
        name: sorted(word for word in words if counts[word] > 1 and word not in not_missing)
        for name, words in found.items()
    }
