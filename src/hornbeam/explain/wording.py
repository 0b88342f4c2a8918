"""Names and numbers as they are shown to people."""

import math
from collections.abc import Iterable, Sequence

from hornbeam.core.wording import number_text, printable

_DECIMALS = 4
# A number with no more digits than this was recorded rather than computed.
_RECORDED_DIGITS = 10


def category_list(names: Sequence[str], most: int | None = None) -> str:
    shown = [category_name(name) for name in names[:most]]
    if len(shown) < len(names):
        shown.append(f"… {len(names) - len(shown):,} more")
    return "{" + ", ".join(shown) + "}"


def category_name(name: str) -> str:
    """Quoted where it could be misread as several names, or as none."""
    bare = name == name.strip() and name and not set(name) & set(",{}")
    return printable(name) if bare else f'"{printable(name)}"'


def threshold_texts(thresholds: Iterable[float]) -> dict[float, str]:
    """One column's thresholds with four decimals, and more where four would mislead.

    A threshold between recorded values is written out, since rounding could move it onto one of
    them. Any other keeps four significant digits and stays apart from its neighbours.
    """
    ordered = sorted(set(thresholds))
    around = [-math.inf, *ordered, math.inf]
    return {
        value: _threshold_text(value, min(value - below, above - value))
        for below, value, above in zip(around, ordered, around[2:], strict=False)
    }


def _threshold_text(value: float, gap: float) -> str:
    if value == 0:
        return f"{0:.{_DECIMALS}f}"
    if not 1e-12 <= abs(value) < 1e15:
        return repr(value)
    recorded = float(f"{value:.{_RECORDED_DIGITS}g}")
    is_recorded = math.isclose(recorded, value, rel_tol=1e-14)
    allowed = min(abs(value) * (2e-14 if is_recorded else 5e-4), gap / 4)
    decimals = _DECIMALS
    while abs(round(value, decimals) - value) > allowed:
        decimals += 1
    return f"{value:.{decimals}f}"


def value_text(value: object, digits: int = 12) -> str:
    """A cell, to `digits` significant digits but with all of those before the point."""
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    return "missing" if value is None else printable(value)


def digits_to_show(number: float, spread: float) -> int:
    """Four significant digits, or more if it takes more to show differences of that spread."""
    if not (0 < spread < abs(number) < math.inf):
        return 4
    return min(16, 4 + int(math.log10(abs(number)) - math.log10(spread)))


def signed_text(number: float) -> str:
    return "+" * (number >= 0) + number_text(number)
