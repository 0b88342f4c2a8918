"""`hornbeam predict` as a whole process: start-up beside a joblib pipeline, and long files."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import joblib
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race

PEER = """
import sys, joblib, pandas
pipeline, table = joblib.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
answers = pandas.DataFrame(pipeline.predict_proba(table), columns=pipeline.classes_)
answers.insert(0, "prediction", answers.idxmax(axis=1))
answers.to_csv(sys.argv[3], index=False)
"""
# Started from a small process, since a child's peak memory includes its parent's.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak >> (20 if sys.platform == "darwin" else 10))
"""


def run(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_header("100 rows, 100 trees", "joblib pipeline, s", "Hornbeam, s", "Lead")
        for table in _tables.chosen(options, ["penguins", "credit_scoring", "adult"]):
            seconds = start_up(table, folder, options.repeats)
            print_row(table, *seconds.values(), seconds["peer"] / seconds["ours"])
        print()
        print_header("flights_late, 10 trees: rows", "MB", "Seconds", "Peak memory, MB")
        long_files(folder)


def start_up(table, folder, repeats):
    frame, target = _tables.raw(table)
    features, labels = frame.drop(target), frame[target]
    hb.save(hb.RandomForestClassifier().fit(features, labels), folder / "model.hb")
    texts = [column.name for column in features if not column.dtype.is_numeric()]
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    pipeline = make_pipeline(
        make_column_transformer((encoder, texts), remainder="passthrough"),
        RandomForestClassifier(n_jobs=-1, random_state=0),
    )
    joblib.dump(pipeline.fit(features.to_pandas(), labels.to_numpy()), folder / "model.joblib")
    features.head(100).write_csv(folder / "new.csv")
    peer = [sys.executable, "-c", PEER, "model.joblib", "new.csv", "peer.csv"]
    commands = {"peer": peer, "ours": ours("new.csv")}
    return race({name: partial(call, line, folder) for name, line in commands.items()}, repeats)[0]


def long_files(folder):
    frame, target = _tables.raw("flights_late")
    forest = hb.RandomForestClassifier(10, max_depth=12).fit(frame.drop(target), frame[target])
    hb.save(forest, folder / "model.hb")
    header, body = frame.write_csv().encode().split(b"\n", 1)
    for copies in (1, 10, 30):
        with (folder / "long.csv").open("wb") as file:
            file.writelines([header, b"\n", *[body] * copies])
        start = time.perf_counter()
        peak = call([sys.executable, "-c", PEAK, *ours("long.csv")], folder)
        seconds = time.perf_counter() - start
        print_row(f"{frame.height * copies:,}", len(body) * copies // 10**6, seconds, int(peak))


def ours(table):
    return [sys.executable, "-m", "hornbeam", "predict", "model.hb", table, "-o", "ours.csv"]


def call(command, folder):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
