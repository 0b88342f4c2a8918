"""Colours and fonts that all drawings share."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from hornbeam.core.errors import warn

INK, MUTED, GREY, RULE = "#1c2530", "#5d6875", "#9aa4af", "#d9dee4"
ACCENT, WRONG = "#23806a", "#c9533f"
DARK = 0.7  # the shade past which text must be white
_CLASS_COLOURS = (
    "#3d76b5", "#e08a2b", "#2f9c7c", "#c2527e", "#7f66b8", "#a8923a",
    "#46aecb", "#c9533f", "#7aa341", "#8a6a55", "#d48fc4", "#687789",
)  # fmt: skip
DISTINCT_COLOURS = len(_CLASS_COLOURS)
_BASE_FONT = "DejaVu Sans"


def class_colour(label: int) -> str:
    return _CLASS_COLOURS[label % DISTINCT_COLOURS]


def shade(share: float) -> float:
    """The opacity for a share, lifted so that a small one still shows."""
    return 0.08 + 0.92 * float(share**0.7) if share else 0.0


def text_width(text: str) -> int:
    """In the widths of a Latin letter."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def fonts_for(texts: Iterable[str], *, must_have: bool = True) -> list[str]:
    """Installed font families that between them have every character, for Matplotlib."""
    families = [_BASE_FONT]
    lacking = frozenset(map(ord, "".join(texts))) - _characters(_BASE_FONT) - {ord("\n")}
    for family in _families() if lacking else ():
        if lacking & _characters(family):
            families.append(family)
            if not (lacking := lacking - _characters(family)):
                break
    if lacking and must_have:
        warn(
            f"No installed font has {''.join(map(chr, sorted(lacking)[:5]))!r}. Install one, such "
            "as Noto Sans CJK, or use SVG or the report, which take the viewer's fonts."
        )
    return families


def _families() -> list[str]:
    from matplotlib.font_manager import fontManager

    # Matplotlib's Last Resort font claims every character and draws each as a box.
    names = {font.name for font in fontManager.ttflist if "Last Resort" not in font.name}
    return sorted(
        names, key=lambda name: ("Sans" not in name, "Mono" in name, "JP" not in name, name)
    )


@cache
def _characters(family: str) -> frozenset[int]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
