"""Run the `sh` and `python` blocks of the README and docs, or of the pages that are named.

A page runs from top to bottom in a folder of its own, which holds `examples/` and the tutorials'
tables. Each line of a `text` block right after an example must be in what that example printed.
"""

import contextlib
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from hornbeam.cli.app import run

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
# These install packages, run until they are stopped, or talk to something that does.
SKIPPED = re.compile(r"^(pip|make|dask|curl|hornbeam serve) |--scheduler|client=client", re.M)
# What the short examples of a page take as given.
CHURN = "table = pd.read_csv('churn.csv'); X, y = table[['tenure']], table['senior_citizen']"
GIVEN = {
    "boosting.md": CHURN,
    "evaluation.md": "table = load_iris(as_frame=True).frame.rename(columns={'target': 'y'})",
    "numbers.md": "record = pd.read_csv('new.csv').iloc[0].to_dict()",
}
IMPORTS = "import hornbeam as hb, pandas as pd; from sklearn.datasets import load_iris"


def commands(block):
    """A command goes on past a line that ends in a backslash, or inside quotes."""
    command = ""
    for line in block.replace("\\\n", "").splitlines(keepends=True):
        command += line
        with contextlib.suppress(ValueError):
            if shlex.split(command, comments=True):
                yield command.strip()
            command = ""
    if command:
        raise ValueError(f"A quote is not closed: {command}")


def run_command(command):
    program, *arguments = shlex.split(command, comments=True)
    if program == "hornbeam" and not {">", "|", "<", "&&"} & set(arguments):
        status = run(arguments)  # in this process, which has the kernels loaded already
    else:
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], capture_output=True)
        print((done.stdout + done.stderr).decode(), end="")
        status = done.returncode
    if status:
        raise RuntimeError(f"Exit status {status}: {command}")


def run_block(language, code, names, skipped):
    for example in commands(code) if language == "sh" else [code]:
        if SKIPPED.search(example):
            skipped.append(example.splitlines()[0])
        elif language == "sh":
            run_command(example)
        else:
            exec(example, names)


def rounded(text):
    """The last digits of an unrounded number may depend on the processor."""
    return re.sub(r"\d+\.\d{8,}", lambda number: f"{float(number[0]):.6g}", text)


def check(page):
    """Print the page's faults and what it skips, and give the number of faults."""
    text, names, skipped, faults = page.read_text(encoding="utf-8"), {}, [], []
    exec(f"{IMPORTS}\n{GIVEN.get(page.name, '')}", names)
    printed, example_end, start = "", 0, time.perf_counter()
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        line = text.count("\n", 0, block.start()) + 1
        if language in ("sh", "python"):
            with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
                try:
                    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
                        run_block(language, code, names, skipped)
                    failure = None
                except Exception:
                    failure = traceback.format_exc(limit=-1)
                output.seek(0)
                printed, example_end = output.read(), block.end()
            if failure:
                faults.append(f"line {line}: {printed}{failure}")
        elif language == "text" and not text[example_end : block.start()].strip():
            real = {"...", "", *map(str.rstrip, rounded(printed).splitlines())}
            if absent := [shown for shown in rounded(code).splitlines() if shown not in real]:
                faults.append(f"line {line}: {absent} is not in the output:\n{printed}")
    print(f"{page.relative_to(ROOT)}: {time.perf_counter() - start:.1f} s", flush=True)
    for note in [*(f"skipped {one}" for one in skipped), *(f"FAILED at {one}" for one in faults)]:
        print(f"  {note}")
    return len(faults)


def main():
    pages = [Path(name).resolve() for name in sys.argv[1:]]
    pages = pages or [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    sys.path.insert(0, "")  # examples import the modules that they export
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        given = Path(scratch, "given")
        shutil.copytree(ROOT / "examples", given / "examples")
        with contextlib.chdir(given):
            runpy.run_path("examples/tutorial_data.py")
        for number, page in enumerate(pages):
            with contextlib.chdir(shutil.copytree(given, Path(scratch, str(number)))):
                faults += check(page)
    sys.exit(f"{faults} examples failed." if faults else 0)


if __name__ == "__main__":
    main()
