"""Telling a caller how far long work has come."""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
# Called with the share of the work that is done, from 0 to 1.
Progress: TypeAlias = Callable[[float], None]


def reporting(items: Iterable[Item], count: int, progress: Progress | None) -> Iterable[Item]:
    for done, item in enumerate(items, 1):
        if progress:
            progress(done / count)
        yield item


def stage(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Progress for a part of the work."""
    return progress and (lambda share: progress(start + share * (end - start)))
