"""Users' text made safe for a terminal, and laid out in columns."""

import math
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FIGURE = re.compile(r"[-+]?[0-9][0-9.,]*(?:e[-+]?[0-9]+)?(?:%| ± [0-9.]+)?|-?")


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
    return f"{value:.3f}" if isinstance(value, float) else plain(value).replace("\n", "\\n")
