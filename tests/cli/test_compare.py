import json

import pytest

from hornbeam.cli.app import run


@pytest.fixture
def compare(penguins_csv):
    return lambda flags: run(["compare", str(penguins_csv), "-t", "species", *flags.split()])


def test_compares_the_four_kinds_unless_told_which(compare, capsys):
    for flags, names in (
        ("", {"pruned_tree", "logistic", "forest", "boosting"}),
        ("-m tree,forest", {"tree", "forest"}),
    ):
        assert compare(f"{flags} --json") == 0
        assert {one["name"] for one in json.loads(capsys.readouterr().out)["standings"]} == names


def test_a_depth_sweep_ends_with_unlimited_depth_for_both_class_weights(compare, capsys):
    assert compare("--depths 1-2,5") == 0
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()[3:]]
    depths = ("1", "2", "5", "unlimited")
    assert lines == [[depth, weight] for depth in depths for weight in ("none", "balanced")]


def test_sweeps_forest_sizes(compare, capsys):
    assert compare("--trees 1,20 --json") == 0
    one, twenty = json.loads(capsys.readouterr().out)["points"]
    assert (one["value"], twenty["value"]) == (1, 20)
    assert one["test"] < twenty["test"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--depths 5-1", "such as 1-10"),
        ("--depths 1-999999999", "more than 1,000"),
        ("--trees 0", "--n-estimators must be"),
        ("--trees 3 -m tree", "no n_estimators"),
        ("--folds 1", "folds must be"),
        ("--test-size 0", "between 0 and 1"),
    ],
)
def test_mistakes_are_named(compare, capsys, flags, message):
    assert compare(flags) == 1
    assert message in capsys.readouterr().err
