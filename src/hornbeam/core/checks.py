"""Checking a learner's settings."""

import math
from numbers import Integral, Real

from hornbeam.core.errors import InputError


def is_whole(value: object, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_number(value: object, least: float, most: float = math.inf) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most


def is_share(value: object) -> bool:
    """A float above 0 and at most 1."""
    return not isinstance(value, Integral) and is_number(value, 0, 1) and value != 0


def require(settings: object, name: str, holds: bool, allowed: str) -> None:
    if not holds:
        raise InputError(f"{name} must be {allowed}, not {getattr(settings, name)!r}.")


def require_choice(settings: object, name: str, *choices: object) -> None:
    require(settings, name, getattr(settings, name) in choices, " or ".join(map(repr, choices)))
