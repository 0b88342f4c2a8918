import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from hornbeam.core.errors import HornbeamWarning, InputError
from hornbeam.core.schema import Column
from hornbeam.explain.outline import outline_of
from hornbeam.render.drawing import tree_figure
from hornbeam.render.style import fonts_for
from tests.explain.handmade import Split, staircase, tree_model
from tests.requirements import unavailable

NAMES = ["<script>&amp;", r"$x^2$ $\oops$", 'a"b\\N', "年齢"]


@pytest.fixture(scope="module")
def model():
    root = [0, 5]
    for column in range(len(NAMES)):
        root = Split(column, 1.5, [3, 1], root)
    return tree_model([Column(name, "number") for name in NAMES], root)


def texts_in(svg):
    return {node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")}


def test_names_stay_text_in_svg_and_a_rerun_gives_the_same_bytes(model, tmp_path):
    for name in ("a.svg", "b.svg"):
        model.draw(tmp_path / name)
    svg = (tmp_path / "a.svg").read_bytes()
    assert {f"{name} ≤ 1.5" for name in NAMES} | {"yes (5 rows, 100%)"} <= texts_in(svg)
    assert svg == (tmp_path / "b.svg").read_bytes()


def test_graphviz_reads_the_dot_file_and_shows_the_same_names(model, tmp_path):
    if not shutil.which("dot"):
        unavailable("Graphviz is not installed")
    model.draw(tmp_path / "tree.dot")
    svg = subprocess.check_output(["dot", "-Tsvg", tmp_path / "tree.dot"])
    assert {f"{name} > 1.5000" for name in NAMES} <= texts_in(svg)


@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning", "ignore:Glyph")
def test_a_png_is_drawn_and_no_words_overlap_or_leave_it(model, tmp_path):
    model.draw(tmp_path / "tree.png")
    assert imread(tmp_path / "tree.png").std() > 0.05
    figure = tree_figure(outline_of(model))
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 18
    assert all(figure.bbox.contains(*box.max) for box in boxes)


def test_a_large_tree_is_cut_with_a_notice_but_written_whole_as_dot(tmp_path):
    model = tree_model([Column("x", "number")], staircase(1099))
    with pytest.warns(HornbeamWarning, match="stops at depth 10"):
        model.draw(tmp_path / "tree.svg")
    with warnings.catch_warnings(action="error"):
        model.draw(tmp_path / "tree.svg", max_depth=12)
    model.draw(tmp_path / "tree.dot")
    assert (tmp_path / "tree.dot").read_text().count("->") == 2 * 1099


def test_a_character_that_no_font_has_is_reported():
    with pytest.warns(HornbeamWarning, match="No installed font"):
        fonts_for(["\U0003fff0"])


def test_an_unknown_format_is_refused(model, tmp_path):
    with pytest.raises(InputError, match=r"\.svg, \.png or \.dot"):
        model.draw(tmp_path / "tree.jpg")
    assert not list(tmp_path.iterdir())
