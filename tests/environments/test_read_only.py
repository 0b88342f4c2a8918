import os
import shutil
import subprocess
import sys
from pathlib import Path

import hornbeam as hb

MAIN_JOB = """
import sys
import hornbeam as hb

table, forest, install = sys.argv[1:]
assert hb.__file__.startswith(install)
hb.train(table, target="species", model="logistic").save("logistic.hb")
for model in (forest, "logistic.hb"):
    print(hb.load(model).predict(table)[-1])
"""


def test_a_read_only_install_with_no_home_compiles_in_memory(penguins_csv, tmp_path):
    install, work, blocked = tmp_path / "install", tmp_path / "work", tmp_path / "blocked"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(hb.__file__).parent, install / "hornbeam", ignore=ignored)
    # Permissions do not bind root, but nobody can make a folder where a file is.
    for folder in install.rglob("__init__.py"):
        folder.with_name("__pycache__").touch()
    blocked.touch()
    work.mkdir()
    hb.train(penguins_csv, target="species", model="forest").save(work / "forest.hb")
    before = set(install.rglob("*"))

    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))
    }
    result = subprocess.run(
        [sys.executable, "-c", MAIN_JOB, penguins_csv, "forest.hb", install],
        cwd=work,
        env=kept | {"HOME": str(blocked / "home"), "PYTHONPATH": str(install)},
        capture_output=True,
        text=True,
    )
    assert result.stdout.split() == ["Chinstrap", "Chinstrap"], result.stderr
    assert "NUMBA_CACHE_DIR" in result.stderr
    assert set(install.rglob("*")) == before
