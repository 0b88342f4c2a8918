"""Errors and warnings. Each message names the cause and, where there is one, the remedy."""

import inspect
import re
import shlex
import warnings
from collections.abc import Iterable
from difflib import get_close_matches

from hornbeam.core.wording import printable, quote, shortened

# Holds both spellings of an option. Quoting escapes these marks in users' text.
_BOTH_SPELLINGS = re.compile("\x02(.*?)\x1f(.*?)\x03")
_FLAG_NAMES = {
    "client": "scheduler",
    "format": "input-format",
    "n_jobs": "threads",
    "random_state": "seed",
}


class _Message(Exception):
    """Reads with Python's keywords, and keeps the command line's flags in `marked`."""

    def __init__(self, message: str) -> None:
        super().__init__(spell_options(message, as_flags=False))
        self.marked = message


class HornbeamError(_Message):
    """A fault that the user can mend; the command line prints it without a traceback."""


class InputError(HornbeamError, ValueError):
    """A table, a record or a setting that cannot be used."""


class ModelFileError(HornbeamError, ValueError):
    """A file that is not a whole model which this version can read."""


class HornbeamWarning(_Message, UserWarning):
    """The work went on, but the user should know how."""


def warn(message: str) -> None:
    """Give a HornbeamWarning that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and str(frame.f_globals.get("__name__")).startswith("hornbeam."):
        frame, level = frame.f_back, level + 1
    warnings.warn(HornbeamWarning(message), stacklevel=level)


def flag_for(keyword: str) -> str:
    return "--" + _FLAG_NAMES.get(keyword, keyword.replace("_", "-"))


def option_name(keyword: str) -> str:
    """For a message: `max_depth` in Python, and `--max-depth` on the command line."""
    return f"\x02{keyword}\x1f{flag_for(keyword)}\x03"


def option(keyword: str, value: object = None) -> str:
    """For a message that advises an option: `decimal=','` or `--decimal ,`."""
    typed = "" if value is None or value is True else shortened(printable(value), 80)
    flag = f"{flag_for(keyword)} {shlex.quote(typed)}" if typed else flag_for(keyword)
    return f"\x02`{keyword}={'' if value is None else quote(value)}`\x1f{flag}\x03"


def spell_options(message: str, *, as_flags: bool) -> str:
    return _BOTH_SPELLINGS.sub(r"\2" if as_flags else r"\1", message)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, to append to a message; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
