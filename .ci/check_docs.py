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
INSTALLS = re.compile(r"(pip|make) ")  # these are skipped
SERVES = re.compile(r"hornbeam serve |.*&$")  # these go on running
# What the short examples of a page take as given.
CHURN = "table = pd.read_csv('churn.csv'); X, y = table[['tenure']], table['senior_citizen']"
GIVEN = {
    "boosting.md": CHURN,
    "dask.md": f"{CHURN}; Path('flights').mkdir(); "
    "table.rename(columns={'churn': 'late', 'customer_id': 'id'}).to_parquet('flights/0.parquet')",
    "evaluation.md": "table = load_iris(as_frame=True).frame.rename(columns={'target': 'y'})",
    "numbers.md": "record = pd.read_csv('new.csv').iloc[0].to_dict()",
}
IMPORTS = """
from pathlib import Path
import hornbeam as hb, pandas as pd
from sklearn.datasets import load_iris
"""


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


@contextlib.contextmanager
def serving(command):
    """Enters once the process has printed its address, so later examples talk only to it."""
    words, log = shlex.split(command.removesuffix("&"), comments=True), Path(f"{time.time()}.log")
    with log.open("w") as file, subprocess.Popen(words, stdout=file, stderr=file) as process:
        try:
            while "://127.0.0.1:" not in log.read_text():
                if process.poll() is not None:
                    raise RuntimeError(f"It did not start: {command}\n{log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def run_command(command):
    command = re.sub("^curl ", "curl --fail-with-body --noproxy localhost ", command)
    program, *arguments = shlex.split(command, comments=True)
    if program == "hornbeam" and not {">", "|", "<", "&&"} & set(arguments):
        status = run(arguments)  # in this process, which has the kernels loaded already
    else:
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], capture_output=True)
        print((done.stdout + done.stderr).decode(), end="")
        status = done.returncode
    if status:
        raise RuntimeError(f"Exit status {status}: {command}")


def run_block(language, code, names, skipped, servers):
    for example in commands(code) if language == "sh" else [code]:
        if language == "python":
            exec(example, names)
            if "client" in names:
                servers.callback(names["client"].close)
        elif INSTALLS.match(example):
            skipped.append(example)
        elif SERVES.match(example):
            if not example.endswith("&"):  # a reader would stop the last one to type this
                servers.close()
            servers.enter_context(serving(example))
        else:
            run_command(example)


def rounded(text):
    """The last digits of an unrounded number may depend on the processor."""
    return re.sub(r"\d+\.\d{8,}", lambda number: f"{float(number[0]):.6g}", text)


def check(page, servers):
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
                        run_block(language, code, names, skipped, servers)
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
            folder = shutil.copytree(given, Path(scratch, str(number)))
            with contextlib.chdir(folder), contextlib.ExitStack() as servers:
                faults += check(page, servers)
    sys.exit(f"{faults} examples failed." if faults else 0)


if __name__ == "__main__":
    main()
