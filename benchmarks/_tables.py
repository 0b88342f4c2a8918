"""The tables that benchmarks run on: a folder of public data, or else the packaged ones."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks import _packaged

DATA = Path(os.environ.get("HORNBEAM_DATA", Path(__file__).parents[2] / "shared" / "data"))
_MANIFEST = DATA / "manifest.json"
_ENTRIES = json.loads(_MANIFEST.read_text()) if _MANIFEST.exists() else []
SUITE, REGRESSION = (
    {Path(entry["path"]).stem: entry for entry in _ENTRIES if entry["path"].startswith(folders)}
    or {name: table._asdict() for name, table in packaged.items()}
    for folders, packaged in (
        (("suite/", "business/"), _packaged.CLASSES),
        ("regression/", _packaged.NUMBERS),
    )
)
# Held-out tables of classes, with another column to predict, so that half of the numbers are too.
REGRESSION |= {
    name: SUITE[source] | {"target": target, "label": SUITE[source]["target"]}
    for name, source, target in (
        ("bank_balance", "bank_marketing", "balance"),
        ("credit_limit", "credit_default", "LIMIT_BAL"),
        ("electricity_price", "electricity", "nswprice"),
    )
    if source in SUITE
}
GENERATED = {
    "continuous_100000x28": (100_000, 28),
    "wide_5000x2000": (5_000, 2_000),
    "tall_1000000x20": (1_000_000, 20),
}
GENERATED_NUMBERS = {"tall_200000x12": (200_000, 12), "wide_2000x600": (2_000, 600)}
# Half of the tables. No tuning looks at these, so they show how results carry over to others.
HELD_OUT = {
    "bank_balance",
    "bank_marketing",
    "caravan",
    "check_times",
    "credit_default",
    "credit_limit",
    "electricity",
    "electricity_price",
    "food_reviews",
    "higgs_sample",
    "loan_rates",
    "mammography",
    "penguins",
    "portal_species",
    "skin",
    "telco_churn",
    "wages",
}


class Split(NamedTuple):
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray


def names(options, min_rows=0, max_rows=np.inf, generated=True):
    rows = {name: entry["rows"] for name, entry in SUITE.items()}
    if generated:
        rows |= {name: shape[0] for name, shape in GENERATED.items()}
    return [name for name in options.tables or rows if min_rows <= rows.get(name, -1) < max_rows]


def number_names(options):
    known = REGRESSION | GENERATED_NUMBERS
    return [name for name in options.tables or known if name in known]


def chosen(options, usual):
    """For a benchmark that needs only a few real tables of classes."""
    return [name for name in options.tables or usual if name in SUITE]


def is_numbers(name):
    return name in REGRESSION | GENERATED_NUMBERS


def raw(name):
    """A table as published, and its target's name."""
    if name in GENERATED | GENERATED_NUMBERS:
        matrix, labels = _generated(name)
        return pl.DataFrame(matrix).with_columns(label=labels), "label"
    entry = (SUITE | REGRESSION)[name]
    frame = pl.read_parquet(DATA / entry["path"]) if "path" in entry else _packaged.read(name)
    return frame.drop(entry.get("label", [])), entry["target"]


def numeric(name):
    """A shuffled 80/20 split that every peer takes: text as codes, missing values as the median."""
    return shuffled_split(*(_encoded(name) if name in SUITE | REGRESSION else _generated(name)))


def shuffled_split(matrix, labels):
    order = np.random.default_rng(0).permutation(len(labels))
    train, test = np.split(order, [len(labels) * 4 // 5])
    return Split(matrix[train], labels[train], matrix[test], labels[test])


def generate(rows, columns):
    """Continuous columns and two classes."""
    matrix, numbers = generate_numbers(rows, columns)
    return matrix, (numbers > 0).astype(np.int64)


def generate_numbers(rows, columns):
    """Continuous columns and a number, from a noisy, curved rule on the first ten."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(rows, columns))
    signal = matrix[:, :8] @ np.linspace(1, 0.3, 8) + matrix[:, 8] * matrix[:, 9]
    return matrix, signal + random.normal(size=rows)


def _generated(name):
    if name in GENERATED:
        return generate(*GENERATED[name])
    return generate_numbers(*GENERATED_NUMBERS[name])


def _encoded(name):
    frame, target = raw(name)
    codes = frame.with_columns(pl.col(pl.String).rank("dense")).cast(pl.Float64).drop(target)
    matrix = codes.select(pl.col(c).fill_null(pl.col(c).median()) for c in codes.columns)
    matrix = matrix.to_numpy(order="c")
    if name in REGRESSION:
        return matrix, frame[target].cast(pl.Float64).to_numpy()
    return matrix, frame[target].rank("dense").to_numpy().astype(np.int64) - 1
