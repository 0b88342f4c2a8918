"""What a page is made of, as plain data. HTML and Matplotlib both draw from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.render.style import ACCENT


@dataclass(frozen=True, kw_only=True)
class Block:
    name: str  # its key among the figures
    title: str
    note: str = ""
    wide: bool = False  # it takes a row of the page to itself


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def place(self, value: float) -> float:
        """In hundredths of the axis."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    colour: str = ACCENT
    spread: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Bars(Block):
    bars: Sequence[Bar]
    whole: float = 0.0  # the axis reaches at least this far
    dots: bool = False  # dots in place of bars, so the axis need not start at zero

    @property
    def axis(self) -> Axis:
        low = min(bar.value - bar.spread for bar in self.bars)
        high = max(bar.value + bar.spread for bar in self.bars)
        if self.dots:
            margin = (high - low or 1) / 12
            return Axis("", low - margin, high + margin, ())
        return Axis("", min(low, 0), max(high, self.whole, 0) or float(low >= 0), ())


class Mix(NamedTuple):
    label: str
    shares: Sequence[float]
    text: str


@dataclass(frozen=True, kw_only=True)
class Shares(Block):
    """Bars of one length, each divided among the same parts."""

    parts: Sequence[tuple[str, str]]  # name and colour
    mixes: Sequence[Mix]


class Line(NamedTuple):
    label: str  # empty for a line in the background
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    dashed: bool = False
    dots: bool = False
    joined: bool = True


@dataclass(frozen=True, kw_only=True)
class Lines(Block):
    lines: Sequence[Line]
    x: Axis
    y: Axis


@dataclass(frozen=True, kw_only=True)
class Confusion(Block):
    labels: Sequence[str]
    counts: Sequence[Sequence[int]]  # a row for each true class
    shares: Sequence[Sequence[float]]  # of the true class's rows


@dataclass(frozen=True, kw_only=True)
class Table(Block):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    texts: int = 1  # how many columns hold words; the rest hold figures


@dataclass(frozen=True, kw_only=True)
class Facts(Block):
    facts: Sequence[tuple[str, str]]


class TreeLine(NamedTuple):
    """A branch of a foldable tree, in preorder."""

    condition: str
    label: str
    colour: str
    support: str
    shares: Sequence[tuple[float, str]]  # with their colours
    depth: int
    is_end: bool
    is_open: bool


@dataclass(frozen=True, kw_only=True)
class FoldableTree(Block):
    rows: Sequence[TreeLine]


@dataclass(frozen=True)
class Section:
    title: str
    intro: str
    blocks: Sequence[Block]


def round_axis(title: str, low: float, high: float, style: str = "g") -> Axis:
    """An axis with round ticks that covers `low` to `high`. The style "%" shows shares."""
    if high - low <= 1e-12 * abs(high):
        reach = 0.04 * max(1, abs(high))
        low, high = (max(0, high - reach), max(high, reach)) if high >= 0 else (high, high + reach)
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * 5 >= (high - low) * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    values = [step * place for place in range(first, last + 1)]
    texts = [f"{100 * value:g}%" if style == "%" else _tick(value, step) for value in values]
    return Axis(title, values[0], values[-1], list(zip(values, texts, strict=True)))


def axis_of_bulk(title: str, values: Floats) -> Axis:
    """An axis that covers the values, unless a few far ones would squeeze the rest together."""
    least, low, high, most = np.quantile(values, [0, 0.005, 0.995, 1], method="nearest").tolist()
    is_squeezed = 0 < 2 * (high - low) < most - least
    return round_axis(title, *((low, high) if is_squeezed else (least, most)))


def _tick(value: float, step: float) -> str:
    """Short, since an axis has little room."""
    for unit, letter in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if unit <= step < 1e12 and value:
            return f"{value / unit:,.12g}{letter}"
    return f"{value:,.12g}"
