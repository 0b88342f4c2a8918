"""A forest on one and on two one-thread Dask workers, and the accuracy that sampling costs."""

import logging
import math
import tempfile
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race

TABLES = ["flights_late"]
SAMPLED_TABLES = ["flights_late", "covertype_50k", "adult", "letter"]
SAMPLES = [4, 16]


def run(options):
    with workers(1) as one, workers(2) as two, warnings.catch_warnings():
        warnings.simplefilter("ignore", hb.HornbeamWarning)
        print_header("Table", "One worker s", "Two workers s", "Ratio")
        for name in _tables.chosen(options, TABLES):
            print_row(name, *speed(name, one, two, options.repeats))
        print()
        print_header("Table", "Exact accuracy", *(f"Each tree sees 1/{n}" for n in SAMPLES))
        for name in _tables.chosen(options, SAMPLED_TABLES):
            print_row(name, *(f"{accuracy:.4f}" for accuracy in accuracies(name, two)))


@contextmanager
def workers(count):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=count, threads_per_worker=1, silence_logs=logging.ERROR, **settings
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def speed(name, one, two, repeats):
    """The whole of `hb.train`: encoding, sending the table, growing, and gathering the trees."""
    frame, target = _tables.raw(name)
    train = partial(hb.train, frame, target, model="forest")
    contenders = {"one": partial(train, client=one), "two": partial(train, client=two)}
    seconds, _ = race(contenders, repeats)
    return seconds["one"], seconds["two"], seconds["one"] / seconds["two"]


def accuracies(name, client):
    """On a fifth of the rows, after training on the rest from files sorted by class."""
    frame, target = _tables.raw(name)
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    test, train = frame.head(frame.height // 5), frame.slice(frame.height // 5).sort(target)
    truth = hb.read_table(test)[target].to_numpy()
    with tempfile.TemporaryDirectory() as folder:
        for number, part in enumerate(train.iter_slices(math.ceil(train.height / 8))):
            part.write_parquet(Path(folder, f"{number}.parquet"))
        # A tenth of the rows is held out for scoring, and the rest is dealt into the samples.
        for rows in (train.height, *(math.ceil(0.9 * train.height / n) + 1 for n in SAMPLES)):
            model = hb.train(folder, target, model="forest", client=client, sample_rows=rows)
            yield np.mean(model.predict(test) == truth)
