import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib.text import Text

import hornbeam as hb

MARKUP = ["<script>alert(1)</script>", "$x^2$", '"><img src=//example.invalid/x>', "年齢 {{ 1 }}"]
# Things that end past the edge of the page, or are clipped or scroll inside it.
SPILLED = """() => [...document.querySelectorAll('html, figure, .scroll, .rows > span, th, td')]
    .filter(node => node.scrollWidth > node.clientWidth + 1)
    .map(node => node.outerHTML.slice(0, 120))"""


# The text of those that are drawn at a size that can be read, and wholly within the page's width.
READABLE = """selector => [...document.querySelectorAll(selector)].filter(node => {
    const box = node.getBoundingClientRect();
    return box.height >= 9 && box.width > 0 && box.left >= 0 && box.right <= innerWidth;
}).map(node => node.innerText)"""
QUESTIONS = [
    f"{'Thinking back over all of your dealings with us in the past year, ' * 3}how happy were you "
    f"with the {topic} of the service, from not at all to completely? Leave this question empty if "
    "you did not use the service."
    for topic in ("price", "speed")
]


def awkward_table():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(3, 300))
    kinds = random.integers(0, 4, 300)
    classes = (numbers[0] > 0) * 2 + (numbers[1] + kinds / 2 + random.normal(size=300) > 1)
    columns = [*numbers, [MARKUP[kind] for kind in kinds]]
    table = pl.DataFrame(dict(zip(MARKUP, columns, strict=True)))
    return table.with_columns(pl.Series("</title><b>y", [MARKUP[k] for k in classes]))


@pytest.fixture(scope="module")
def runs(penguins_csv):
    return {
        kind: hb.train_and_score(penguins_csv, target="island", model=kind, sweep=True)
        for kind in ("tree", "forest", "logistic", "auto")
    }


def opened(page, run, folder):
    hb.write_report(run, folder / "report.html")
    page.goto((folder / "report.html").as_uri())
    return page


def block_names(html):
    return set(re.findall(r'data-name="([a-z_]+)', html))


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        ("tree", {"sweep", "tree"}),
        ("forest", {"sweep", "tree"}),
        ("logistic", {"loss", "odds"}),
        ("auto", {"comparison"}),
    ],
)
def test_the_page_has_what_fits_the_model_and_is_the_same_each_time(runs, kind, own, tmp_path):
    for name in "ab":
        hb.write_report(runs[kind], tmp_path / name)
    html = (tmp_path / "a").read_text()
    shared = "accuracy drivers class_balance missing_values target_by confusion roc "
    shared += "precision_recall calibration importances mean provenance"
    assert block_names(html) >= own | set(shared.split())
    assert not re.search(r"\b(nan|inf)\b|<script|https?:", html)
    assert html == (tmp_path / "b").read_text()


def test_the_page_loads_nothing_and_shows_the_held_out_scores(page, runs, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    scores = runs["tree"].evaluation.test
    opened(page, runs["tree"], tmp_path)
    assert requests == [page.url]
    assert f"right {scores.accuracy:.0%} of the time" in page.inner_text(".summary h2")
    cells = page.locator(".matrix td[title], .matrix td.none").all_inner_texts()
    assert cells == [str(count) for row in scores.confusion for count in row]


def test_the_tree_folds_and_nests_as_the_model_does(page, runs, tmp_path):
    opened(page, runs["forest"], tmp_path)
    tree = runs["forest"].model.predictor.tree(0)
    depths = page.eval_on_selector_all(
        ".tree .end",
        """ends => ends.map(end => { let n = 0;
            while ((end = end.parentElement.closest('details'))) n++; return n })""",
    )
    assert depths == tree.depth[(tree.is_leaf & (tree.depth < 12)) | (tree.depth == 12)].tolist()
    root, child = (page.locator(".tree summary").nth(place) for place in (0, 1))
    for visible in (False, True):
        root.click()
        assert child.is_visible() == visible


@pytest.mark.parametrize("kind", ["tree", "logistic"])
def test_names_stay_text(page, kind, tmp_path):
    run = hb.train_and_score(awkward_table(), target="</title><b>y", model=kind, sweep=True)
    opened(page, run, tmp_path)
    assert page.title() == "Predicting </title><b>y"
    assert page.locator("script, img").count() == 0
    assert set(MARKUP) <= set(page.locator("[data-name=importances] span").all_inner_texts())
    assert page.locator(".matrix th[scope=row]").all_inner_texts() == sorted(MARKUP)


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_cut_off(page, runs, width, tmp_path):
    random = np.random.default_rng(0)
    wide = pl.DataFrame(random.normal(size=(520, 40)), [f"a_long_name_{i}" * 3 for i in range(40)])
    wide = wide.with_columns(y=pl.Series([chr(65 + i % 26) for i in range(520)]))
    page.set_viewport_size({"width": width, "height": 800})
    for run in [*runs.values(), hb.train_and_score(wide, target="y", model="tree")]:
        assert opened(page, run, tmp_path).evaluate(SPILLED) == []


@pytest.fixture(scope="module")
def survey():
    """Fourteen classes with long names, told by two questions that differ only in the middle."""
    random = np.random.default_rng(0)
    first, second = random.integers(0, 7, 2800), random.integers(0, 2, 2800)
    classes = [f"Customer_service_and_billing_complaint_of_kind_{k:02}" for k in 2 * first + second]
    table = dict(zip(QUESTIONS, (first, second), strict=True)) | {"y": random.permutation(classes)}
    table["y"] = np.where(random.random(2800) < 0.9, classes, table["y"])
    return hb.train_and_score(table, "y", model="tree")


@pytest.mark.parametrize("width", [390, 1280])
def test_many_classes_and_long_names_stay_readable(page, survey, width, tmp_path):
    page.set_viewport_size({"width": width, "height": 800})
    opened(page, survey, tmp_path)
    counts = [f"{count:,}" for row in survey.evaluation.test.confusion for count in row if count]
    assert page.evaluate(READABLE, ".matrix td[title] span") == counts
    assert page.evaluate(READABLE, ".matrix th[scope=row] span, .key li") == list(
        survey.model.classes
    )
    for block in ("drivers", "importances", "mean-contributions"):
        labels = page.evaluate(READABLE, f"[data-name={block}] .rows > span:not(.figure)")
        assert sorted(labels) == sorted(QUESTIONS)

    folded = page.locator(".tree details:not([open]) > summary")
    page.eval_on_selector_all(".tree details", "all => all.slice(1).map(one => one.open = true)")
    page.locator(".tree summary").first.focus()
    for count in (1, 0):
        page.keyboard.press("Enter")
        assert folded.count() == count
    answers = page.locator(".tree .outcome b").all_inner_texts()
    assert page.evaluate(READABLE, ".tree .outcome b") == answers
    assert set(answers) == set(survey.model.classes)
    assert page.evaluate(SPILLED) == []


def test_figures_tell_long_names_apart(survey):
    plots = hb.figures(survey)
    for name in ("importances", "tree"):
        shown = " ".join(text.get_text() for text in plots[name].findobj(Text))
        assert "price" in shown and "speed" in shown


def figures_of(html, block):
    """The label and the figure of each bar."""
    chart = re.search(f'data-name="{block}".*?</figure>', html, re.S)[0]
    return dict(re.findall(r'<span>(.*?)</span>.*?<span class="figure">(.*?)</span>', chart, re.S))


@pytest.mark.parametrize("target", ["sex", "species", "body_mass_g"])
@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
def test_the_shap_summary_is_the_mean_size_of_the_rows_contributions(penguins_csv, target):
    table = hb.read_table(penguins_csv).drop_nulls(target)
    run = hb.train_and_score(table, target, model="tree", max_depth=3)
    explained = run.model.explain(table)
    sizes = dict(zip(explained.columns, np.abs(explained.contributions).mean(axis=0), strict=True))
    shown = figures_of(run._repr_html_(), "mean-contributions")
    assert {column: float(text) for column, text in shown.items()} == pytest.approx(
        {column: size for column, size in sizes.items() if size}, rel=0.01
    )


def test_the_shap_summary_of_a_large_forest_says_that_it_took_some_trees(runs, monkeypatch):
    nodes = len(runs["forest"].model.predictor.nodes.column)
    monkeypatch.setattr("hornbeam.render.report.drivers._MOST_NODES", nodes // 4 + 1)
    assert "Of the 100 trees, 25 were used." in runs["forest"]._repr_html_()


@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
def test_a_second_table_is_named_and_its_unseen_categories_are_not_missing(tmp_path):
    def table(ports, start):
        rows = np.arange(len(ports))
        return pl.DataFrame({"port": ports, "size": start + rows / 7, "y": rows % 2})

    old = table(["Cork", "Dover"] * 100, 0.5)
    model = hb.train(old, "y", model="tree")
    new = table(["Cork", "Dover"] * 40 + ["Atlantis"] * 15 + [None] * 5, 0.01)
    # Training rows are not scored, so they are not counted either.
    pl.concat([old, new]).write_csv(tmp_path / "march.csv")
    html = hb.assess(model, tmp_path / "march.csv")._repr_html_()
    assert "100 rows and 2 columns of march.csv" in html
    assert figures_of(html, "missing_values") == {"port": "5 (5%)"}
    assert figures_of(html, "unseen_categories") == {"port": "15 (15%)"}
    assert "(missing or unseen)" in html


def test_the_targets_rate_by_category_is_counted_from_the_table(page, penguins_csv, tmp_path):
    opened(page, hb.train_and_score(penguins_csv, target="species", model="tree"), tmp_path)
    parts = page.locator('[data-name="target_by:island"] .mix i')
    assert [part.get_attribute("title") for part in parts.all()] == [
        f"Adelie: {44 / 168:.1%}",
        f"Gentoo: {124 / 168:.1%}",
        f"Adelie: {56 / 124:.1%}",
        f"Chinstrap: {68 / 124:.1%}",
        "Adelie: 100.0%",
    ]


def test_a_model_no_better_than_guessing_is_not_praised():
    random = np.random.default_rng(0)
    noise = {"x": random.normal(size=400), "y": random.random(400) < 0.2}
    html = hb.train_and_score(noise, target="y", model="logistic")._repr_html_()
    assert "not clearly better than guessing" in html
    assert "It often misses y = True" in html


def test_a_missed_class_that_is_a_number_is_named_with_its_target():
    table = {"x": np.arange(300) % 2, "grade": np.arange(300) % 3}
    html = hb.train_and_score(table, target="grade", model="tree")._repr_html_()
    assert "It often misses grade = " in html


def test_a_model_that_trades_accuracy_for_a_rare_class_gets_the_credit():
    random = np.random.default_rng(0)
    rare = random.random(1000) < 0.04
    table = {"x": random.normal(size=1000) + 2 * rare, "y": rare}
    html = hb.train_and_score(table, "y", model="logistic", class_weight="balanced")._repr_html_()
    assert "less often than guessing" in html
    assert re.search(r"the model scores 8\d% against 50%", html)


def test_a_model_with_costs_is_judged_by_its_cost():
    random = np.random.default_rng(0)
    rare = random.random(1000) < 0.1
    table = {"x": random.normal(size=1000) + 1.5 * rare, "y": rare}
    run = hb.train_and_score(table, "y", model="logistic", costs={"miss": 20})
    (cleared, wrong), (missed, found) = run.evaluation.test.confusion
    assert (
        f"flags {(wrong + found) / 1000:.0%} of the rows, and finds {found / rare.sum():.0%} of "
        f"those with y = True. Its mistakes cost {20 * missed + wrong}, against {cleared + wrong} "
    ) in run._repr_html_()


@pytest.mark.parametrize("target", ["class", "number"])
def test_weighted_figures_say_so(target):
    x = np.arange(200)
    table = {"x": x / 3, "w": 1 + x % 3, target: x > 80 if target == "class" else x / 7}
    for weights in (None, "w"):
        run = hb.train_and_score(table, target, model="tree", max_depth=1, weights=weights)
        summary, rest = run._repr_html_().split("</section>", 1)
        for text in (summary, rest, str(run)):
            assert ("are weighted" in text) == bool(weights)


def test_the_odds_leave_out_the_rare_categories_of_a_mostly_empty_column():
    cabins = [f"C{row // 3}" for row in range(60)] + ["deck"] * 20 + [None] * 520
    model = hb.train({"cabin": cabins, "y": np.arange(600) % 2}, "y", model="logistic")
    assert re.findall(r"<td>(\w+) vs", model._repr_html_()) == ["deck"]


def test_a_few_far_numbers_do_not_squeeze_the_charts():
    x = np.arange(500) / 5
    html = hb.train_and_score({"x": x, "y": np.r_[x[:-1], 1e4]}, "y", model="tree")._repr_html_()
    spread = figures_of(html, "spread")
    assert (spread["0 to 10"], spread["90 or more"]) == ("50 (10%)", "50 (10%)")
    assert "drawn at their edge" in html


def test_drivers_are_named_even_where_columns_stand_in_for_one_another():
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 200)
    table = {f"noise{i}": random.normal(size=200) for i in range(3)}
    table |= {f"copy{i}": labels * 20 + random.normal(size=200) for i in range(12)}
    html = hb.train_and_score(table | {"y": labels}, target="y", model="forest")._repr_html_()
    assert re.search(r"leans most on copy\d+, copy\d+ and copy\d+", html)


def test_a_model_without_scores_says_so(runs, tmp_path):
    hb.write_report(replace(runs["tree"], evaluation=None, sweep=None), tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text()
    assert "has not been tested" in html
    assert "confusion" not in block_names(html)


def test_a_model_alone_is_refused_with_the_mend(runs, tmp_path):
    with pytest.raises(hb.InputError, match="train_and_score"):
        hb.write_report(runs["tree"].model, tmp_path / "r.html")


def test_models_and_results_render_in_notebooks(runs, penguins_csv):
    run = runs["auto"]
    explained = runs["tree"].model.explain(penguins_csv)
    views = [
        (run, "drivers"),
        (runs["tree"].model, "tree"),
        (runs["logistic"].model, "odds"),
        (runs["tree"].sweep, "sweep"),
        (run.comparison, "comparison"),
        (run.evaluation, "roc"),
        (run.evaluation.test, "confusion"),
        (run.evaluation.importances, "importances"),
        (explained, "contributions"),
        (explained[0], "path"),
    ]
    for subject, name in views:
        assert name in block_names(subject._repr_html_())
    assert run.comparison.best._repr_html_() is None


@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning", "ignore:Glyph")
def test_each_plot_is_a_figure_whose_names_stay_text():
    table = awkward_table().rename({"$x^2$": r"$\oops$"})
    plots = hb.figures(hb.train_and_score(table, target="</title><b>y", model="tree", sweep=True))
    assert {"confusion", "roc", "sweep", "importances", r"target_by:$\oops$", "tree"} <= set(plots)
    for figure in plots.values():
        figure.draw_without_rendering()  # mathtext would fail on \oops
        assert all(legend.get_window_extent().x0 >= 0 for legend in figure.legends)
    (axes,) = plots["importances"].axes
    assert r"$\oops$" in [label.get_text() for label in axes.get_yticklabels()]
    with pytest.raises(KeyError, match="Did you mean 'confusion'"):
        plots["confusions"]
