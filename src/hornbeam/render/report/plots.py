"""Each plot of a model or a result as a Matplotlib figure."""

from collections.abc import Iterator, Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.core.errors import InputError, suggest
from hornbeam.core.wording import shortened
from hornbeam.explain.outline import outline_of
from hornbeam.model import Model
from hornbeam.render.drawing import tree_figure
from hornbeam.render.report.blocks import Bars, Block, Confusion, FoldableTree, Lines, Shares
from hornbeam.render.report.contents import sections_of
from hornbeam.render.style import ACCENT, DARK, INK, RULE, WRONG, fonts_for, shade, text_width
from hornbeam.selection.run import TrainingRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_LABEL = 60


class Figures(Mapping[str, "Figure"]):
    """Figures by name. Each is drawn anew when it is looked up."""

    def __init__(self, subject: object) -> None:
        self._model = subject.model if isinstance(subject, TrainingRun) else subject
        self._blocks = {
            block.name: block
            for section in reversed(sections_of(subject))
            for block in reversed(section.blocks)
            if isinstance(block, Bars | Shares | Lines | Confusion | FoldableTree)
        }

    def __getitem__(self, name: str) -> "Figure":
        if name not in self._blocks:
            raise KeyError(f"There is no figure {name!r}." + suggest(name, self._blocks))
        if isinstance(self._blocks[name], FoldableTree):
            assert isinstance(self._model, Model)
            return tree_figure(outline_of(self._model))
        return _draw(self._blocks[name])

    def __contains__(self, name: object) -> bool:
        return name in self._blocks

    def __iter__(self) -> Iterator[str]:
        return reversed(self._blocks)

    def __len__(self) -> int:
        return len(self._blocks)

    def __repr__(self) -> str:
        return f"<hornbeam.Figures: {', '.join(self)}>"


def figures(subject: object) -> Figures:
    """The plots of a model, a training run, an evaluation result or a row's explanation."""
    if not (found := Figures(subject)):
        raise InputError(f"There is nothing to plot for a {type(subject).__name__}.")
    return found


def _draw(block: Block) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(block.title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    match block:
        case Bars():
            _bars(axes, block)
        case Shares():
            _shares(axes, block)
        case Lines():
            _lines(axes, block)
        case Confusion():
            _confusion(axes, block)
    if isinstance(block, Bars | Shares):
        figure.set_figheight(1.2 + 0.32 * len(axes.get_yticks()))
    elif isinstance(block, Confusion):
        side = 2.5 + 0.4 * len(block.labels) + 0.08 * max(map(text_width, block.labels))
        figure.set_size_inches(side, side)
    texts = figure.findobj(Text)
    fonts = fonts_for(text.get_text() for text in texts)
    for text in texts:
        text.set(parse_math=False, fontfamily=fonts)
    return figure


def _label_rows(axes: "Axes", labels: tuple[str, ...], texts: tuple[str, ...]) -> None:
    short = [shortened(label, _LONGEST_LABEL) for label in labels]
    axes.set_yticks(
        range(len(labels)),
        short if len(set(short)) == len(set(labels)) else list(map(fill, labels)),
    )
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    for row, text in enumerate(texts):
        axes.text(1.02, row, text, va="center", transform=axes.get_yaxis_transform())


def _legend(axes: "Axes", handles: list[Any], labels: list[str]) -> None:
    columns = max(1, 70 // (max(map(text_width, labels)) + 7))
    # Naming them outright keeps labels that start with an underscore.
    axes.figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


def _bars(axes: "Axes", block: Bars) -> None:
    labels, values, texts, colours, spreads = zip(*block.bars, strict=True)
    rows = range(len(values))
    if block.dots:
        axes.scatter(values, rows, color=colours, zorder=3)
    else:
        axes.barh(rows, values, 0.65, color=colours)
    if any(spreads):
        axes.errorbar(values, rows, xerr=spreads, fmt="none", ecolor=INK, elinewidth=1)
    axes.set(xlim=(block.axis.low, block.axis.high), xticks=[])  # each bar has its value beside it
    axes.spines["bottom"].set_visible(False)
    _label_rows(axes, labels, texts)


def _shares(axes: "Axes", block: Shares) -> None:
    labels, mixes, texts = zip(*block.mixes, strict=True)
    shares = 100 * np.array(mixes).T
    starts = shares.cumsum(axis=0) - shares
    names, colours = zip(*block.parts, strict=True)
    parts = zip(shares, starts, colours, strict=True)
    bars = [axes.barh(range(len(labels)), a, 0.65, b, color=colour) for a, b, colour in parts]
    axes.set(xlim=(0, 100), xlabel="% of rows")
    _label_rows(axes, labels, texts)
    _legend(axes, [*bars], [*names])


def _lines(axes: "Axes", block: Lines) -> None:
    named = []
    for line in block.lines:
        look = "o" * line.dots + ("--" if line.dashed else "-") * line.joined
        (drawn,) = axes.plot(
            line.x,
            line.y,
            look,
            color=line.colour,
            markersize=4 if line.joined else 2,
            clip_on=False,
        )
        named += [(drawn, line.label)] if line.label else []
    for axis, plan in ((axes.xaxis, block.x), (axes.yaxis, block.y)):
        places, texts = zip(*plan.ticks, strict=True)
        axis.set_ticks(places, texts)
        axis.set_label_text(plan.title)
    axes.set(xlim=(block.x.low, block.x.high), ylim=(block.y.low, block.y.high))
    axes.grid(color=RULE, linewidth=0.5)
    if named:
        _legend(axes, [drawn for drawn, _ in named], [label for _, label in named])


def _confusion(axes: "Axes", block: Confusion) -> None:
    from matplotlib.colors import to_rgb

    places = range(len(block.labels))
    colours = np.where(np.eye(len(places), dtype=bool)[..., None], to_rgb(ACCENT), to_rgb(WRONG))
    axes.imshow(np.dstack([colours, np.vectorize(shade)(block.shares)]))
    for true, given in np.argwhere(np.array(block.counts)):
        ink = "white" if shade(block.shares[true][given]) > DARK else INK
        axes.text(given, true, f"{block.counts[true][given]:,}", ha="center", va="center", c=ink)
    axes.set_xticks(places, block.labels, rotation=90 * (max(map(text_width, block.labels)) > 4))
    axes.set_yticks(places, block.labels)
    axes.set(xlabel="The model's answer", ylabel="Truth")
