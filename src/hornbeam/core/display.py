"""Printing results and showing them in notebooks.

The renderers sit above the results that they show, so the package's root plugs them in here.
"""

from collections.abc import Callable
from typing import Any

RENDERERS: dict[str, Callable[[object], Any]] = {}


class Displayable:
    def __str__(self) -> str:
        return str(RENDERERS["text"](self))

    def _repr_html_(self) -> str | None:
        html: str | None = RENDERERS["html"](self)
        return html
