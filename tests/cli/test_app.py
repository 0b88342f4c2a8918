import pickle
import subprocess
import sys

import pytest

import hornbeam as hb
from hornbeam.cli.app import COMMANDS, run
from hornbeam.cli.options import split_names


def test_help_puts_the_common_flags_first_and_the_rest_under_headings(capsys):
    assert run(["train", "--help"]) == 0
    text = capsys.readouterr().out
    order = ["Common options:", "--target", "--output", "Deciding", "--costs"]
    order += ["Model settings:", "--max-depth", "Reading the table:", "--encoding"]
    places = [text.index(part) for part in order]
    assert places == sorted(places)


def test_help_imports_no_numeric_library():
    script = f"""
import sys
from hornbeam.cli.app import run
assert all(run([*command, "--help"]) == 0 for command in [[], *([name] for name in {COMMANDS})])
print(*sys.modules, file=sys.stderr)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert not {"numpy", "numba", "polars", "scipy", "sklearn", "pandas"} & set(done.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["inspect", "nowhere.csv"], 1, "no such file"),
        (["inspect", "."], 1, "directory"),
        (["inspect", "x", "--header", "top"], 1, "--header must be a line"),
        (["inspect", "x", "--encoding", "rot13"], 1, "--encoding"),
        (["inspect", "x", "--seperator", ";"], 2, "--separator"),
        (["inspect"], 2, "Missing argument"),
        (["inspcet"], 2, "inspect"),
    ],
)
def test_a_mistake_is_a_line_or_two(capsys, arguments, status, cause):
    assert run(arguments) == status
    out, err = capsys.readouterr()
    assert (out, cause in err, len(err.splitlines()) <= 2) == ("", True, True)


def test_names_are_listed_with_commas_or_by_repeating_the_flag():
    assert split_names(["a, b", '"c,d"', "e"]) == ["a", "b", "c,d", "e"]


@pytest.mark.parametrize(
    ("keywords", "flags", "in_python", "in_a_shell"),
    [
        ({"max_depth": -1}, ["--max-depth=-1"], "max_depth must", "--max-depth must"),
        ({"n_jobs": 0}, ["--threads=0"], "n_jobs must", "--threads must"),
        ({"numeric": "sex"}, ["--numeric=sex"], "`skip=2`", "--skip 2"),
    ],
)
def test_an_error_names_a_keyword_in_python_and_a_flag_on_the_command_line(
    keywords, flags, in_python, in_a_shell, penguins_csv, capsys
):
    with pytest.raises(hb.InputError, match=in_python) as raised:
        hb.train(penguins_csv, "species", **keywords)
    assert "--" not in str(raised.value)
    assert pickle.loads(pickle.dumps(raised.value)).marked == raised.value.marked
    assert run(["train", str(penguins_csv), "-t", "species", *flags]) == 1
    assert in_a_shell in capsys.readouterr().err
