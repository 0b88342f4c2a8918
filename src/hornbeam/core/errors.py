"""What Hornbeam raises. Each message names the cause and, where there is one, the mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class HornbeamError(Exception):
    """A fault that the user can mend; the command line prints it without a traceback."""


class InputError(HornbeamError, ValueError):
    """A table, a record or a setting that cannot be used."""


class ModelFileError(HornbeamError, ValueError):
    """A file that is not a whole model which this version can read."""


class HornbeamWarning(UserWarning):
    """The work went on, but the user should know how."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, to append to a message; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
