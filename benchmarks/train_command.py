"""`hornbeam train` as a whole process, beside a pandas and scikit-learn script and beside itself.

Both read a CSV, fit 100 trees on every core, print out-of-bag scores and save the model; only
Hornbeam also measures importances. The other lines show what `auto` and a report add.
"""

import subprocess
import sys
import tempfile
from functools import partial

from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race

TRAIN = """
import sys, joblib, pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

table = pd.read_csv("table.csv")
labels = table.pop(sys.argv[1])
encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
texts = make_column_selector(dtype_exclude="number")
forest = RandomForestClassifier(oob_score=True, n_jobs=-1, random_state=0)
columns = make_column_transformer((encoder, texts), remainder="passthrough")
pipeline = make_pipeline(columns, forest).fit(table, labels)
print(classification_report(labels, forest.classes_[forest.oob_decision_function_.argmax(axis=1)]))
joblib.dump(pipeline, "model.joblib")
"""


def run(options):
    print_header("Command", "Table", "Hornbeam s", "Beside", "s", "Ratio")
    for name in _tables.chosen(options, ["credit_scoring", "flights_late"]):
        with tempfile.TemporaryDirectory() as folder:
            measure(name, folder, options.repeats)


def measure(name, folder, repeats):
    frame, target = _tables.raw(name)
    frame.write_csv(f"{folder}/table.csv")

    def python(*arguments):
        command = [sys.executable, *arguments]
        return partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)

    train = partial(python, "-m", "hornbeam", "train", "table.csv", "--target", target)
    contenders = {
        "train --model forest": train("--model", "forest", "-o", "model.hb"),
        "training script": python("-c", TRAIN, target),
        "train": train("-o", "auto.hb"),
        "train --report": train("-o", "auto.hb", "--report", "report.html"),
    }
    seconds, _ = race(contenders, repeats)
    for ours, other in (
        ("train --model forest", "training script"),
        ("train", "train --model forest"),
        ("train --report", "train"),
    ):
        print_row(ours, name, seconds[ours], other, seconds[other], seconds[other] / seconds[ours])
