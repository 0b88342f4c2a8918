"""Printing results and showing them in notebooks.

The renderers sit above the results that they show, so the package's root plugs them in here.
"""

from collections.abc import Callable
from typing import Any

from hornbeam.core.json_values import as_json

RENDERERS: dict[str, Callable[[object], Any]] = {}


class Displayable:
    def __str__(self) -> str:
        return str(RENDERERS["text"](self))

    def _repr_html_(self) -> str | None:
        html: str | None = RENDERERS["html"](self)
        return html


class Result(Displayable):
    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, without what it holds for each row."""
        plain: dict[str, Any] = as_json(self)
        return plain
