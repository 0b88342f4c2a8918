import subprocess
import sys

import pytest

import hornbeam as hb


@pytest.fixture
def predict(penguins_csv, tmp_path):
    hb.train(penguins_csv, "species", model="tree").save(tmp_path / "model.hb")

    def run(ending):
        command = [sys.executable, "-m", "hornbeam", "predict", "model.hb", penguins_csv]
        shell = ["sh", "-c", f'"$@" {ending}', "sh", *command]
        return subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_a_file_is_written_with_standard_output_closed(predict, tmp_path):
    assert predict("-o out.csv >&-").returncode == 0
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 345


def test_results_are_not_silently_lost_to_a_closed_standard_output(predict):
    done = predict(">&-")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: ")
    assert done.stderr.count("\n") == 1


def test_notices_stay_out_of_the_results_with_standard_error_closed(predict):
    done = predict("--keep nothing 2>&-")
    assert (done.returncode, done.stdout) == (1, "")
