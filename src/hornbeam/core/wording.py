"""Names, numbers, lists and tables as text that is safe for a terminal."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FIGURE = re.compile(r"[-+]?[0-9][0-9.,]*(?:e[-+]?[0-9]+)?(?:%| ± [0-9.,e+-]+)?|-?")


def plain(text: object) -> str:
    """Text that a terminal shows and does not obey. Line breaks are kept."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def format_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, figures to the right. Floats get three decimals; `header` may be empty."""
    from rich.cells import cell_len

    body = [[_cell(value) for value in row] for row in rows]
    to_right = [all(map(_FIGURE.fullmatch, column)) for column in zip(*body, strict=True)]
    lines = [[_cell(name) for name in header], *body] if header else body
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def pad(text: str, place: int) -> str:
        gap = " " * (widths[place] - cell_len(text))
        return gap + text if body and to_right[place] else text + gap

    return "\n".join(
        "  ".join(pad(text, place) for place, text in enumerate(line)).rstrip() for line in lines
    )


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(value)


def printable(value: object) -> str:
    """A name on one line, with nothing in it that a terminal would obey."""
    return plain(value).replace("\n", "\\n")


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    tail = length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """A share that is never rounded up to all or down to none."""
    text, step = f"{share:.{decimals}%}", 10.0 ** -(decimals + 2)
    if not 0 < share < 1 or 0 < float(text[:-1]) < 100:
        return text
    return f"<{step:.{decimals}%}" if share < 0.5 else f">{1 - step:.{decimals}%}"


def number_text(number: float, digits: int = 4) -> str:
    """That many significant digits, and all of the whole part of a number of everyday size."""
    if not 1e-4 <= abs(number) < 1e15:
        return f"{number:z.{digits}g}"
    text = f"{number:,.{max(0, digits - 1 - math.floor(math.log10(abs(number))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def listed(
    items: Sequence[Any], most: int = 8, joint: str = "and", show: Callable[[Any], str] = printable
) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = list(map(show, items if len(items) <= most else items[: most - 1]))
    if len(shown) < len(items):
        shown.append(f"{len(items) - len(shown):,} more")
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quote(value: object) -> str:
    """A user's value, short and with its control characters spelled out, for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
