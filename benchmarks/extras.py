"""What weights, missing values, entropy and category splits add to a forest's fit."""

import statistics

import numpy as np
import polars as pl

import hornbeam
from benchmarks import _tables
from benchmarks._forests import mark, tree_count
from benchmarks._timing import print_header, print_row, race

EXTRAS = ("Random weights", "10% of cells missing", "Entropy", "Category splits")


def run(options):
    print("Time as a multiple of the plain fit's.\n")
    print_header("Table", *EXTRAS)
    ratios = {extra: [] for extra in EXTRAS}
    for name in _tables.names(options, min_rows=1000):
        seconds, _ = race(_fitters(name), options.repeats)
        own = {extra: seconds[extra] / seconds["plain"] for extra in EXTRAS if extra in seconds}
        print_row(mark(name), *(own.get(extra, "") for extra in EXTRAS))
        for extra, ratio in own.items():
            ratios[extra].append(ratio)
    print_row("Geometric mean", *(statistics.geometric_mean(r or [1]) for r in ratios.values()))


def _fitters(name):
    split, random = _tables.numeric(name), np.random.default_rng(0)

    def fitter(table, weights=None, **settings):
        forest = hornbeam.RandomForestClassifier(tree_count(split), **settings)
        return lambda: forest.fit(table, split.train_labels, weights)

    gaps = random.random(split.train.shape) < 0.1
    fitters = {
        "plain": fitter(split.train),
        "Random weights": fitter(split.train, random.uniform(0.5, 2, len(split.train))),
        "10% of cells missing": fitter(np.where(gaps, np.nan, split.train)),
        "Entropy": fitter(split.train, criterion="entropy"),
    }
    if name in _tables.SUITE:
        raw, target = _tables.raw(name)
        frame = pl.DataFrame(split.train, schema=raw.drop(target).columns)
        if texts := raw.drop(target).select(pl.col(pl.String)).columns:
            named = frame.with_columns(pl.col(texts).cast(pl.String).cast(pl.Categorical))
            fitters["Category splits"] = fitter(named)
    return fitters
