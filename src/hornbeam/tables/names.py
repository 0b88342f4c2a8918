"""Matching names and categories that differ only in letter case or surrounding space."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from hornbeam.core.errors import InputError, suggest
from hornbeam.core.wording import listed, quote


def fold(text: str) -> str:
    """What is left of a text without its letter case, its spacing and its Unicode variants."""
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def fold_word(text: str) -> str:
    """The same for a category, which a typist may also have ended with a period."""
    folded = fold(text)
    return folded[:-1] if folded.endswith(".") and folded[-2:-1].isalpha() else folded


def by_folded(texts: Iterable[str], fold: Callable[[str], str] = fold) -> dict[str, str]:
    """Each text under its folded form, but for those that folding would confuse."""
    pairs = [(fold(text), text) for text in texts]
    counts = Counter(folded for folded, _ in pairs)
    return {folded: text for folded, text in pairs if counts[folded] == 1}


def match_columns(wanted: Sequence[str], present: Sequence[str]) -> dict[str, str]:
    """For each wanted name that is present, the name that it has there."""
    exact = set(wanted) & set(present)
    found = {name: name for name in wanted if name in exact}
    if lacking := [name for name in wanted if name not in exact]:
        spare = by_folded(name for name in present if name not in exact)
        found |= {name: spare[key] for key, name in by_folded(lacking).items() if key in spare}
    return found


def find_columns(wanted: Sequence[str], present: Sequence[str], role: str = "column") -> list[str]:
    """The names that the wanted columns have in a table; an error if it lacks one."""
    found = match_columns(wanted, present)
    if lacking := [name for name in wanted if name not in found]:
        taken = set(found.values())
        hint = suggest(lacking[0], (name for name in present if name not in taken))
        raise InputError(
            f"The table has no {role} {listed(lacking, show=quote, joint='or')}."
            + (hint or f" Its columns are {listed(present, show=quote)}.")
        )
    return [found[name] for name in wanted]


def find_column(name: str, present: Sequence[str], role: str = "column") -> str:
    return find_columns([name], present, role)[0]


def require_distinct(names: Sequence[str], mend: str = "Rename one.") -> None:
    if len(set(names)) < len(names):
        name = next(name for name, count in Counter(names).items() if count > 1)
        first, second, *_ = (place for place, other in enumerate(names, 1) if other == name)
        raise InputError(
            f"Duplicate column name: columns {first} and {second} are both {quote(name)}. {mend}"
        )
