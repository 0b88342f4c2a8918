"""Single-row requests on loopback beside an empty FastAPI endpoint. It needs wrk on the PATH.

Both run in one process each, on the same Uvicorn settings, and are sent the same bodies.
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row

TABLES = ["penguins", "adult"]
REQUESTS = 100_000
BATCH = 20_000
EMPTY = """
import sys
from fastapi import FastAPI
from hornbeam.serve.process import listen, run_app

app = FastAPI()

@app.post("/predict")
async def predict():
    return {}

run_app(app, listen("127.0.0.1", 0), lambda url: print(url, file=sys.stderr))
"""
# Every request is another row, so that the trees are walked as real traffic would walk them.
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary)
  local e = summary.errors
  print(summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


def run(options):
    if not shutil.which("wrk"):
        print("Skipped: wrk is not on the PATH.")
        return
    print_header(
        *("Table", "Requests/s", "Empty endpoint", "Ratio", "Requests", "Errors"),
        *("MiB after warm-up", "MiB at the end", "Slowest ms beside a batch", "The batch's ms"),
    )
    for name in _tables.chosen(options, TABLES):
        with tempfile.TemporaryDirectory() as folder:
            print_row(name, *measure(name, Path(folder), options.repeats))


def measure(name, folder, repeats):
    frame, target = _tables.raw(name)
    model = hb.train(frame, target=target, model="forest")
    model.save(folder / "model.hb")
    rows = hb.read_table(frame).select(model.schema.names)
    rows = rows.sample(BATCH, with_replacement=True, seed=0)
    rows.write_ndjson(folder / "bodies")
    (folder / "script.lua").write_text(WRK_SCRIPT)

    with (
        started("-m", "hornbeam", "serve", folder / "model.hb", "--port", "0") as (process, ours),
        started("-c", EMPTY) as (_, empty),
    ):
        load(empty, folder), load(ours, folder)
        before = process.memory_info().rss >> 20
        turns = [(load(ours, folder), load(empty, folder)) for _ in range(repeats)]
        runs, empty_runs = map(list, zip(*turns, strict=True))
        rate, empty_rate = (statistics.median(r[1] for r in each) for each in (runs, empty_runs))
        while sum(count for count, _, _ in runs) < REQUESTS:
            runs.append(load(ours, folder))
        after = process.memory_info().rss >> 20
        count, _, errors = map(sum, zip(*runs, strict=True))
        waits = beside_a_batch(ours, rows)
    return round(rate), round(empty_rate), rate / empty_rate, count, errors, before, after, *waits


@contextmanager
def started(*arguments):
    with psutil.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            found = next(filter(None, (re.search(r"http://\S+", line) for line in process.stderr)))
            yield process, f"{found[0]}/predict"
        finally:
            process.terminate()


def load(url, folder):
    """A second of requests on 16 connections: their number, their rate and the errors."""
    command = [
        "wrk",
        "-t1",
        "-c16",
        "-d1s",
        "-s",
        folder / "script.lua",
        url,
        "--",
        folder / "bodies",
    ]
    count, microseconds, errors = map(int, subprocess.check_output(command).split()[-3:])
    return count, count / microseconds * 1e6, errors


def beside_a_batch(url, rows):
    """Milliseconds that the slowest single-row request takes during a batch, and the batch's."""
    one, batch = json.dumps(rows.row(0, named=True)), rows.write_json()
    with httpx.Client(timeout=60, trust_env=False) as client, ThreadPoolExecutor(1) as pool:

        def timed(body):
            start = time.perf_counter()
            client.post(url, content=body).raise_for_status()
            return round((time.perf_counter() - start) * 1000)

        large, waits = pool.submit(timed, batch), [timed(one)]
        while not large.done():
            waits.append(timed(one))
    return max(waits), large.result()
