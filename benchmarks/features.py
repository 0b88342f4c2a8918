"""The seconds that each job takes with a default model: in Python, as a command, and served.

A command's time is that of the whole process. The server gets the test rows in one request.
"""

import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import partial

import httpx

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race
from benchmarks.server import started

TABLES = ["telco_churn", "wages", "flights_late"]
TEST_ROWS, EXPLAINED = 10_000, 20


def run(options):
    print_header("Table", "Job", "Python", "Command", "Server")
    for name in options.tables or TABLES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings():
            warnings.simplefilter("ignore", hb.HornbeamWarning)
            measure(name, options.repeats)


def measure(name, repeats):
    frame, target = _tables.raw(name)
    frame, size = frame.sample(fraction=1, shuffle=True, seed=0), min(len(frame) // 5, TEST_ROWS)
    frame[size:].write_csv("old.csv")
    frame[:size].write_csv("new.csv")
    frame[:EXPLAINED].write_csv("few.csv")

    def command(line):
        words = [sys.executable, "-m", "hornbeam", *line.split()]
        return partial(subprocess.run, words, check=True, capture_output=True)

    def timed(job, python, line, served=None):
        contenders = {"python": python, "command": command(line), "server": served}
        seconds, results = race({way: work for way, work in contenders.items() if work}, repeats)
        print_row(name, job, *(seconds.get(way, "") for way in contenders))
        return results["python"]

    train = partial(hb.train_and_score, "old.csv", target)
    model = timed("train and score", train, f"train old.csv -t {target} -o model.hb").model
    rows, group = hb.read_table("new.csv").select(model.schema.names), model.schema.names[0]
    with (
        started("-m", "hornbeam", "serve", "model.hb", "--port", "0") as (_, url),
        httpx.Client(timeout=60, trust_env=False) as client,
    ):

        def post(route, some):
            address, body = url.removesuffix("predict") + route, some.write_json()
            return lambda: client.post(address, content=body).raise_for_status()

        predict = model.predict if model.classes else model.predict_interval
        interval = "" if model.classes else "--interval 0.9"
        timed(
            f"predict {size:,} rows",
            partial(predict, "new.csv"),
            f"predict model.hb new.csv {interval} -o out.csv",
            post("predict" + "?interval=0.9" * bool(interval), rows),
        )
        timed(
            f"explain {EXPLAINED} rows",
            lambda: model.explain("few.csv").to_json(),
            "explain model.hb few.csv -o out.csv",
            post("explain", rows[:EXPLAINED]),
        )
    timed("check", partial(model.check, "new.csv"), "check model.hb new.csv")
    timed("effects", partial(model.effects, "new.csv"), "explain model.hb new.csv --effects")
    timed(
        "evaluate by subgroup",
        partial(hb.evaluate, "new.csv", model=model, by=group),
        f"evaluate model.hb new.csv --by {group}",
    )
    timed(
        "report",
        lambda: hb.write_report(hb.assess(model, "new.csv"), "out.html"),
        "report model.hb new.csv -o out.html",
    )
    timed("export to ONNX", partial(model.export, "out.onnx"), "export model.hb -o out.onnx")
