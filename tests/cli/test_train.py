import json
import subprocess
import sys

import pytest

import hornbeam as hb
from hornbeam.cli.app import run


@pytest.fixture
def train(penguins_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda flags: run(["train", str(penguins_csv), *flags.split()])


def test_prints_columns_comparison_scores_and_importances(train, capsys):
    assert train("--target species --drop year -o out/model.hb") == 0
    printed, notices = capsys.readouterr()
    for text in (
        "Used 6 columns",
        "year (dropped)",
        "column scores 1.049",
        " of 152",
        "is shuffled",
    ):
        assert text in printed
    assert "out/model.hb" in notices
    assert hb.load("out/model.hb").classes == ("Adelie", "Chinstrap", "Gentoo")


def test_json_holds_the_whole_run(train, capsys):
    assert train("-t species -m forest --n-estimators 60 --max-features none --json") == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["settings"]["n_estimators"], found["settings"]["max_features"]) == (60, None)
    assert found["evaluation"]["method"] == "out-of-bag predictions"
    assert sum(map(sum, found["evaluation"]["test"]["confusion"])) == 344


def test_flags_a_saved_recipe_and_python_give_the_same_file(train, penguins_csv, tmp_path):
    flags = (
        "-t species -m forest --n-estimators 5 --max-features none --class-weight Gentoo=2.5 "
        "--impute-group-median body_mass_g:island,sex --impute-most-frequent sex --impute-mean "
        "--dummies island,sex --standardize --categorical year --seed 4"
    )
    assert train(f"{flags} -o flags.hb --save-recipe run.toml") == 0
    assert train("--recipe run.toml -o recipe.hb") == 0
    steps = [
        hb.GroupMedianImputer("body_mass_g", by=["island", "sex"]),
        hb.MostFrequentImputer("sex"),
        hb.MeanImputer(),
        hb.DummyEncoder(["island", "sex"]),
        hb.Standardizer(),
    ]
    forest = hb.RandomForestClassifier(
        n_estimators=5, max_features=None, class_weight={"Gentoo": 2.5}, random_state=4
    )
    hb.train(penguins_csv, "species", model=forest, steps=steps, categorical="year").save("api.hb")
    assert len({(tmp_path / f"{name}.hb").read_bytes() for name in ("flags", "recipe", "api")}) == 1

    assert train("--recipe run.toml --n-estimators 3 --seed 0 -o changed.hb") == 0
    changed = hb.load("changed.hb")
    assert (len(changed.predictor), changed.provenance.seed, len(changed.steps)) == (3, 0, 5)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("target = species", "is not TOML"),
        ('targt = "species"', "Did you mean 'target'"),
        ("features = 3", "Expected `array | null`, got `int` - at `features`"),
        ("[settings]\ndepth = 3", "Did you mean 'max_depth'"),
        ("[reading]\nseperator = ';'", "Did you mean 'separator'"),
        ("[reading]\nseparator = 3", "separator"),
        ("steps = [1]", "got `int` - at `steps[0]`"),
        ('[[steps]]\nstep = "MeanImpute"', "Did you mean 'MeanImputer'"),
        ('[[steps]]\nstep = "GroupMedianImputer"', "missing required field `column`"),
        ('[[steps]]\nstep = "MeanImputer"\ncolumns = 1.5', "columns"),
    ],
)
def test_a_faulty_recipe_is_explained(train, tmp_path, capsys, recipe, message):
    (tmp_path / "run.toml").write_text(recipe)
    assert train("-t species --recipe run.toml") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--target"),
        ("-t species --max-depth -1", "--max-depth must be"),
        ("-t species --max-depth deep", "--max-depth must be"),
        ("-t species --class-weight Adelie=much", "--class-weight must"),
        ("-t species --class-weight 3", "--class-weight must"),
        ("-t species --impute-group-median year", "COLUMN:BY"),
        ("-t species --recipe absent.toml", "absent.toml"),
        ("-t species --report model.hb", "two outputs"),
        ("-t species --threads 0", "--threads"),
        ("-t species --drop species", "species"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(train, tmp_path, capsys, flags, message):
    assert train(f"{flags} -o model.hb") == 1
    printed, error = capsys.readouterr()
    assert message in error
    assert (printed, error.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])


def test_no_output_overwrites_the_table_or_the_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"t.csv": "x,y\n1,a\n2,b\n", "r.toml": 'target = "y"'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for flag in ("-o", "--report", "--save-recipe"):
        for name, text in files.items():
            assert run(["train", "t.csv", "--recipe", "r.toml", flag, name]) == 1
            assert (tmp_path / name).read_text() == text


def test_escape_codes_in_names_stay_text(tmp_path, capsys):
    rows = "".join(f"{x},\x1b[31m{x > 9}\n" for x in range(20))
    (tmp_path / "t.csv").write_text(f"\x1b[2Jx,y\n{rows}")
    assert run(["train", str(tmp_path / "t.csv"), "-t", "y", "-m", "tree"]) == 0
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "\\x1b[2Jx" in printed


def test_training_does_not_import_scikit_learn(penguins_csv):
    code = (
        "import sys; from hornbeam.cli.app import run;"
        "assert run(['train', sys.argv[1], '-t', 'species']) == 0;"
        "assert 'sklearn' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code, penguins_csv]).returncode == 0
