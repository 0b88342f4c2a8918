import json

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.cli.app import run

pytestmark = pytest.mark.filterwarnings("ignore:Left out 11")


@pytest.fixture(scope="module")
def saved(penguins_csv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for kind in ("tree", "forest", "logistic"):
        hb.train(penguins_csv, target="sex", model=kind).save(folder / f"{kind}.hb")
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture
def hornbeam(capsys):
    def command(*arguments, status=0):
        assert run(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def test_show_prints_what_fits_the_model(hornbeam, saved):
    tree, forest = hb.load(saved["tree"]), hb.load(saved["forest"])
    assert hornbeam("show", saved["tree"]).endswith(f"\n\n{tree.to_text()}\n")
    assert "100 trees" in (summary := hornbeam("show", saved["forest"]))
    assert "<=" not in summary
    rules = hornbeam("show", saved["forest"], "--tree", 7, "--rules", "--depth", 3, "--fold")
    expected = "\n".join(map(str, forest.rules(tree=7, max_depth=3, fold=True)))
    assert rules.endswith(f"Tree 7:\n{expected}\n")
    assert "Dream vs Biscoe" in hornbeam("show", saved["logistic"])


def test_show_gives_json(hornbeam, saved):
    rules = json.loads(hornbeam("show", saved["tree"], "--json"))["rules"]
    assert sum(rule["rows"] for rule in rules) == 333
    (odds,) = json.loads(hornbeam("show", saved["logistic"], "--json"))["odds"]
    assert (odds["label"], odds["against"]) == ("female", "male")


def test_show_draws(hornbeam, saved, tmp_path):
    assert hornbeam("show", saved["tree"], "-o", tmp_path / "new" / "tree.svg", "--depth", 2) == ""
    assert "All rows" in (tmp_path / "new" / "tree.svg").read_text()


def test_explain_gives_the_same_as_text_json_and_a_table(hornbeam, saved, penguins_csv, tmp_path):
    arguments = (
        "explain",
        saved["forest"],
        penguins_csv,
        "--rows",
        "4,200-201",
        "--toward",
        "male",
        "--tree",
        3,
    )
    rows = json.loads(hornbeam(*arguments, "--json"))
    expected = hb.load(saved["forest"]).predict_proba(penguins_csv)[[3, 199, 200], 1]
    assert [row["output"] for row in rows] == list(expected)
    text = hornbeam(*arguments)
    assert all(f"Row {row['row']}: {row['label']}" in text for row in rows)
    assert all(step in text for step in rows[1]["path"])
    hornbeam(*arguments, "-o", tmp_path / "why.csv", "--keep", "island")
    table = pl.read_csv(tmp_path / "why.csv")
    assert table["island"].to_list() == ["Torgersen", "Biscoe", "Biscoe"]
    totals = table.select("baseline", "^contribution_.*$").sum_horizontal()
    assert totals.to_list() == pytest.approx(expected)


def test_mistakes_are_named(hornbeam, saved, penguins_csv):
    explain = "explain", saved["tree"], penguins_csv
    for arguments, message in [
        (("show", saved["forest"], "--tree", 100), "no tree 100"),
        (("show", saved["logistic"], "--rules"), "coefficients, not a tree"),
        (("show", saved["tree"], "--depth", -1), "0 or more"),
        (("show", saved["tree"], "-o", saved["tree"]), "also an input"),
        ((*explain, "--rows", "0"), "1-344"),
        ((*explain, "--rows", "3-345"), "1-344"),
        ((*explain, "--toward", "femal"), "Did you mean 'female'"),
        (("report", saved["tree"], penguins_csv, "-o", saved["tree"]), "also an input"),
    ]:
        assert message in hornbeam(*arguments, status=1)


@pytest.mark.parametrize("order", ["as it was", "reversed"])
def test_a_report_on_the_training_table_does_not_score_the_rows_it_learned(
    hornbeam, saved, penguins_csv, tmp_path, order
):
    header, *lines = penguins_csv.read_text().splitlines()
    (tmp_path / "t.csv").write_text(
        "\n".join([header, *lines[:: -1 if order == "reversed" else 1]])
    )
    hornbeam("report", saved["forest"], tmp_path / "t.csv", "-o", tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text()
    assert "by a model that" in html
    assert "right 100" not in html


def test_a_report_on_another_table_does_not_claim_that_its_rows_were_held_out(
    hornbeam, saved, penguins_csv, tmp_path
):
    table = pl.read_csv(penguins_csv, null_values="NA").head(200)
    table.with_columns(pl.col("body_mass_g") + 1).write_csv(tmp_path / "t.csv")
    hornbeam("report", saved["forest"], tmp_path / "t.csv")
    html = saved["forest"].with_suffix(".html").read_text()
    assert "no sign of having been trained on" in html
    assert "of t.csv were used" in html
    assert "by a model that" not in html


def test_show_names_only_the_settings_that_a_reader_needs(hornbeam, saved, penguins_csv, tmp_path):
    assert "Settings" not in hornbeam("show", saved["tree"])
    changed = hb.train(penguins_csv, target="sex", model="forest", max_depth=2, voting="hard")
    changed.save(tmp_path / "changed.hb")
    assert "Settings: voting=hard, max_depth=2 (" in hornbeam("show", tmp_path / "changed.hb")
