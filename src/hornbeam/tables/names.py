"""Column names, and matching names and categories that differ only in case or spacing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from hornbeam.core.errors import InputError, suggest
from hornbeam.core.wording import listed, quote

_THINGS = (
    "account|case|claim|client|customer|employee|hospital|invoice|line|loan|member|order|"
    "participant|passenger|patient|phone|policy|record|respondent|row|sample|serial|student|"
    "subject|ticket|transaction|user"
)
_IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({_THINGS}|s|sl|sr) ?(id|number|num|no|nr|code|key)|"
    r"index|idx|key|no|nr|#|row|rownames?|record|serial|unnamed [01]|"
    r".*[^ -~](id|no)|(会員|顧客|管理|受付|注文|社員|整理|通し)?番号|連番"
)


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


def require_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name = next(name for name, count in Counter(names).items() if count > 1)
        first, second, *_ = (place for place, other in enumerate(names, 1) if other == name)
        raise InputError(
            f"Duplicate column name: columns {first} and {second} are both {quote(name)}. "
            "Rename one."
        )


def escaped(name: str) -> str:
    """The name that a column has while it is worked on. Polars would take ^x$ for a pattern."""
    return f"{name} " if name.startswith("^") and name.endswith("$") else name


def unescaped(name: str) -> str:
    return name[:-1] if name.startswith("^") and name.endswith("$ ") else name


def is_identifier_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s_.:\-]+", " ", name).strip().lower()
    return len(words) < 200 and _IDENTIFIER_NAME.fullmatch(words) is not None
