"""A forest's file beside scikit-learn's pickle: its size, and the time to load it."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import joblib
from sklearn.ensemble import RandomForestClassifier

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race


def run(options):
    print_header("Table", "Nodes", "MB", "Pickle MB", "Share", "Load s", "joblib load s")
    for name in _tables.names(options, min_rows=1000, max_rows=100_000, generated=False):
        split = _tables.numeric(name)
        ours = hb.RandomForestClassifier().fit(split.train, split.train_labels)
        theirs = RandomForestClassifier(n_jobs=-1, random_state=0)
        theirs.fit(split.train, split.train_labels)
        with tempfile.TemporaryDirectory() as folder:
            own, dumped = Path(folder, "model.hb"), Path(folder, "model.joblib")
            hb.save(ours, own)
            joblib.dump(theirs, dumped)
            loads = {"ours": partial(hb.load, own), "theirs": partial(joblib.load, dumped)}
            seconds, _ = race(loads, options.repeats)
            size, pickled = own.stat().st_size / 1e6, len(pickle.dumps(theirs)) / 1e6
        nodes = len(ours.model_.predictor.nodes.column)
        print_row(name, nodes, size, pickled, size / pickled, *seconds.values())
