"""Checking options, and listing them in signatures."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar, get_args, get_type_hints

from hornbeam.core.errors import InputError, option_name, suggest
from hornbeam.core.wording import listed, quote

Function = TypeVar("Function", bound=Callable[..., Any])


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


def require_threshold(threshold: object) -> None:
    """None stands for no cut-off."""
    require("threshold", threshold, threshold is None or is_number(threshold, 0, 1), "from 0 to 1")


def require_choice(
    name: str, value: object, choices: Sequence[object], optional: bool = False
) -> None:
    if value not in choices and not (optional and value is None):
        raise invalid_option(name, value, listed(choices, joint="or", show=repr))


def list_keywords(function: Function, defaults: Mapping[str, Any] | None = None) -> Function:
    """Show each key of `**options: Unpack[...]` to `help`, notebooks and scikit-learn."""
    signature = inspect.signature(function)
    *named, options = signature.parameters.values()
    keywords = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=(defaults or {}).get(name, ...),
            annotation=kind,
        )
        for name, kind in get_type_hints(get_args(options.annotation)[0]).items()
        if name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=named + keywords)  # type: ignore[attr-defined]
    return function


def require_known(given: Iterable[str], known: Collection[str], what: str) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"There is no {what} named {name!r}.{suggest(name, known)}")
