"""Tidying columns of text: padding, missing values, and one spelling for each category."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

import polars as pl

from hornbeam.tables.names import fold_word
from hornbeam.tables.values.missing import MISSING, MISSING_CATEGORIES
from hornbeam.tables.values.series import on_all_cores, sample_evenly, without

_REGIONS = {"EU", "EMEA", "APAC", "LATAM", "ASIA"}
# Short answers whose case is a slip; other short values (a and A, Aa and AA) are symbols.
_ANSWERS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_MOST_SPELLINGS = 50_000


def distinct_texts(columns: Sequence[pl.Series]) -> list[pl.Series | None]:
    """Each column's different texts. None for free text, which has too many to compare."""
    repeating = [
        column
        for column in columns
        if len(column) <= _MOST_SPELLINGS
        or (sample := sample_evenly(column, 1000)).n_unique() < 0.995 * len(sample)
    ]
    if repeating and len(repeating[0]) > _MOST_SPELLINGS:  # all columns at once, on all cores
        frame = pl.DataFrame({str(place): column for place, column in enumerate(repeating)})
        found = [lists[0] for lists in frame.select(pl.all().unique().implode())]
    else:
        found = [column.unique() for column in repeating]
    by_name = {
        c.name: d.alias(c.name)
        for c, d in zip(repeating, found, strict=True)
        if len(d) <= _MOST_SPELLINGS
    }
    return [by_name.get(column.name) for column in columns]


def tidy_categories(
    texts: pl.Series, distinct: pl.Series | None, not_missing: Collection[str], keep_case: bool
) -> tuple[pl.Series, list[str]]:
    """The tidy column, and the spellings of one category that it merged, if any."""
    if distinct is None:
        stripped = on_all_cores(texts, pl.first().str.strip_chars())
        return without(stripped, MISSING_CATEGORIES.difference(not_missing)), []
    if len(distinct) > 500 and _are_tidy(distinct):
        return texts, []
    tidy = {
        text: unicodedata.normalize("NFC", text.strip())
        for text in distinct.to_list()
        if text is not None
    }
    words = set(tidy.values())
    missing = (words & MISSING_CATEGORIES).difference(not_missing)
    if "NA" in missing and _are_places(words - MISSING_CATEGORIES):
        missing.remove("NA")
    groups = [] if keep_case else _variant_groups(words - missing)
    chosen: dict[str, str | None] = dict.fromkeys(missing)
    if groups:
        counts: dict[str, int] = defaultdict(int)
        for text, count in texts.drop_nulls().alias("text").value_counts().iter_rows():
            counts[tidy[text]] += count
        for group in groups:
            group.sort(key=lambda word: (-counts[word], word))
            chosen |= dict.fromkeys(group, group[0])
    changes = {old: new for old, word in tidy.items() if (new := chosen.get(word, word)) != old}
    if changes:
        texts = texts.replace(list(changes), pl.Series(list(changes.values()), dtype=pl.String))
    return texts, min(groups, default=[])


def _are_tidy(distinct: pl.Series) -> bool:
    """A quick way past many categories, when they are ASCII words that differ in their letters."""
    plain = distinct.str.contains(r"^[!-~]+(?: [!-~]+)*$").all()
    folded = distinct.str.to_lowercase().str.strip_chars_end(".")
    return plain and folded.n_unique() == len(distinct) and not folded.is_in(list(MISSING)).any()


def _are_places(words: set[str]) -> bool:
    """Among country or region codes, NA is Namibia or North America."""
    codes = sum(len(w) == 2 and w.isascii() and w.isalpha() and w.isupper() for w in words)
    return bool(words & _REGIONS) or (2 * codes > len(words) and words != {"NO", "SI"})


def _variant_groups(words: set[str]) -> list[list[str]]:
    """Groups of spellings that stand for one category."""
    if len(set(map(fold_word, words))) == len(words):
        return []
    by_folded = defaultdict(list)
    for word in words:
        by_folded[fold_word(word)].append(word)
    groups = [group for group in by_folded.values() if len(group) > 1]
    if any(by_folded.keys() <= answers for answers in _ANSWERS):
        return groups
    return [group for group in groups if not _differ_on_purpose(group)]


def _differ_on_purpose(group: list[str]) -> bool:
    if (
        len({unicodedata.normalize("NFKC", " ".join(word.split())).rstrip(".") for word in group})
        == 1
    ):
        return False
    letters = sum(map(str.isalpha, group[0]))
    if letters <= 2 and fold_word(group[0]) not in ("no", "ok", "ja", "si", "us", "uk", "up"):
        return True
    usual = (str.lower, str.upper, str.title, str.capitalize)
    return sum(all(word != case(word) for case in usual) for word in group) > 1
