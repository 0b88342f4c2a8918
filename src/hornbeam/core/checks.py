"""Checking the values of options."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from hornbeam.core.errors import InputError, option_name
from hornbeam.core.wording import listed, quote


def is_whole(value: object, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_number(value: object, least: float, most: float = math.inf) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most


def is_share(value: object) -> bool:
    """A float above 0 and at most 1."""
    return not isinstance(value, Integral) and is_number(value, 0, 1) and value != 0


def invalid_option(name: str, value: object, allowed: str) -> InputError:
    return InputError(f"{option_name(name)} must be {allowed}, not {quote(value)}.")


def require(name: str, value: object, holds: bool, allowed: str) -> None:
    if not holds:
        raise invalid_option(name, value, allowed)


def require_choice(
    name: str, value: object, choices: Sequence[object], optional: bool = False
) -> None:
    if value not in choices and not (optional and value is None):
        raise invalid_option(name, value, listed(choices, joint="or", show=repr))
