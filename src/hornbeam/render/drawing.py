"""A tree as a picture: SVG or PNG drawn here, or DOT for Graphviz."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from hornbeam.core.errors import InputError, warn
from hornbeam.core.files import FilePath, write_atomically
from hornbeam.core.wording import shortened
from hornbeam.explain.outline import Branch, Outline
from hornbeam.render.style import INK, MUTED, RULE, class_colour, fonts_for, text_width

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Leaves and levels: what reads well at a glance, and the most that a named depth may ask for.
_EASY_SIZE, _LARGEST_SIZE = (48, 10), (400, 24)
_TITLE, _LONGEST_TITLE = 70, 600  # characters
# In points.
_FONT, _LETTER, _PAD, _BOX_HEIGHT, _ROW, _GAP, _BAR = 9, 5.9, 7, 36, 44, 22, 3.5


def draw(outline: Outline, path: FilePath) -> None:
    """Write the picture in the format that the file's name ends with."""
    kind = Path(path).suffix[1:].lower()
    if kind not in ("svg", "png", "dot", "gv"):
        raise InputError(f"Cannot draw {path}: its name must end with .svg, .png or .dot.")
    with write_atomically(path) as file:
        if kind in ("dot", "gv"):
            file.write(tree_dot(outline).encode())
        else:
            _save(tree_figure(outline, own_fonts=kind == "png"), file, kind)


def tree_dot(outline: Outline) -> str:
    lines = ["digraph tree {", '  node [shape=box, style=rounded, fontname="sans-serif"];']
    lines.append('  edge [fontname="sans-serif"];')
    for branch, parent in _with_parents(outline):
        label = f"{_dot_text(branch.outcome.text)}\\n{branch.outcome.support}"
        colour = class_colour(branch.outcome.colour)
        fill = f', style="rounded,filled", fillcolor="{colour}30"' if branch.is_end else ""
        if branch.hidden_leaves:
            label, fill = f"{label}\\n… {branch.cut_text}", ', style="rounded,dashed"'
        lines.append(f'  {branch.node} [label="{label}", color="{colour}"{fill}];')
        if branch.condition:
            text = _dot_text(branch.condition.text())
            lines.append(f'  {parent} -> {branch.node} [label="{text}"];')
    return "\n".join([*lines, "}\n"])


def tree_figure(outline: Outline, *, own_fonts: bool = True) -> "Figure":
    """From left to right, so that each leaf has a line to itself and long names have room."""
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.figure import Figure

    outline = _drawable(outline)
    branches = _with_parents(outline)
    length = _title_length(branch for branch, _ in branches)
    texts = {branch.node: _box_texts(branch, length) for branch, _ in branches}
    widths: defaultdict[int, float] = defaultdict(float)
    for branch, _ in branches:
        needed = max(map(text_width, texts[branch.node])) * _LETTER + 2 * _PAD
        widths[branch.depth] = max(widths[branch.depth], needed)
    lefts = [
        sum(widths[level] + _GAP for level in range(depth)) for depth in range(len(widths) + 1)
    ]
    tops = _tops(outline, [branch for branch, _ in branches])

    width, height = lefts[-1] - _GAP, max(tops.values()) + _BOX_HEIGHT
    cuts = {branch.node: branch.cut_text for branch, _ in branches if branch.hidden_leaves}
    width += max((_GAP + _PAD + len(text) * _LETTER for text in cuts.values()), default=0)
    figure = Figure(figsize=((width + 2 * _PAD) / 72, (height + 2 * _PAD) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_PAD, width + _PAD), ylim=(height + _PAD, -_PAD))
    axes.set_axis_off()
    fonts = fonts_for((text for pair in texts.values() for text in pair), must_have=own_fonts)
    write = partial(axes.text, size=_FONT, family=[*fonts, "sans-serif"], parse_math=False)
    shapes, links, stubs = [], [], []
    for branch, parent in branches:
        x, y, room = lefts[branch.depth], tops[branch.node], widths[branch.depth]
        is_leaf = branch.is_end and not branch.hidden_leaves
        fill = class_colour(branch.outcome.colour) + "26" if is_leaf else "white"
        shapes.append((_box(x, y, room, _BOX_HEIGHT), fill, RULE))
        start = x
        for share, place in branch.outcome.bars:
            bar = _box(start, y + _BOX_HEIGHT - _BAR, share * room, _BAR)
            shapes.append((bar, class_colour(place), "none"))
            start += share * room
        for text, down, colour in zip(texts[branch.node], (13, 26), (INK, MUTED), strict=True):
            write(x + _PAD, y + down, text, color=colour)
        if branch.hidden_leaves:
            end, middle = x + room + _GAP, y + _BOX_HEIGHT / 2
            stubs.append([(x + room, middle), (end, middle)])
            write(end + _PAD / 2, middle, cuts[branch.node], color=MUTED, va="center")
        if branch.depth:
            here, there, bend = y + _BOX_HEIGHT / 2, tops[parent] + _BOX_HEIGHT / 2, x - _GAP / 2
            links.append([(x - _GAP, there), (bend, there), (bend, here), (x, here)])
    corners, fills, edges = zip(*shapes, strict=True)
    axes.add_collection(LineCollection(links, colors=MUTED, linewidths=0.7))
    axes.add_collection(LineCollection(stubs, colors=MUTED, linewidths=0.7, linestyles="dashed"))
    axes.add_collection(PolyCollection(corners, facecolors=fills, edgecolors=edges))
    return figure


def _drawable(outline: Outline) -> Outline:
    shown = outline.within(*(_EASY_SIZE if outline.max_depth is None else _LARGEST_SIZE))
    if shown is not outline:
        mend = "Name a depth to draw more" if outline.max_depth is None else "That is the most"
        warn(f"The picture stops at depth {shown.max_depth}. {mend}; DOT takes a tree of any size.")
    return shown


def _with_parents(outline: Outline) -> list[tuple[Branch, int]]:
    path, pairs = [-1], []
    for branch in outline:
        path[branch.depth + 1 :] = [branch.node]
        pairs.append((branch, path[-2]))
    return pairs


def _tops(outline: Outline, branches: list[Branch]) -> dict[int, float]:
    """Each end gets its own row, and a split sits midway between its sides."""
    ends = (branch.node for branch in branches if branch.is_end)
    tops: dict[int, float] = {node: row * _ROW for row, node in enumerate(ends)}
    for node in (branch.node for branch in reversed(branches) if not branch.is_end):
        tops[node] = (tops[node + 1] + tops[int(outline.tree.right[node])]) / 2
    return tops


def _title_length(branches: Iterable[Branch]) -> int:
    """Enough that a title, when cut in the middle, still shows which column it is about."""
    names = sorted({branch.condition.name for branch in branches if branch.condition})
    alike = max((len(commonprefix(pair)) for pair in pairwise(names)), default=0)  # noqa: RUF071
    return min(max(_TITLE, 3 * (alike + 20) // 2), _LONGEST_TITLE)


def _box_texts(branch: Branch, length: int) -> tuple[str, str]:
    title = branch.condition.text(brief=True) if branch.condition else "All rows"
    verdict = f"{shortened(branch.outcome.text, 50)} ({branch.outcome.support})"
    return shortened(title, length), verdict


def _box(x: float, y: float, width: float, height: float) -> list[tuple[float, float]]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def _dot_text(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _save(figure: "Figure", file: BinaryIO, kind: str) -> None:
    from matplotlib import rc_context

    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tree"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        dots = min(144, 16_000 / max(figure.get_size_inches()))
        figure.savefig(file, format=kind, dpi=dots, metadata={"Date": None})
