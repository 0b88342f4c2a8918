"""Reading a clean CSV beside a bare `polars.read_csv`, and encoding a frame beside a copy."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row, race
from hornbeam.tables.encoding.encode import encode_table
from hornbeam.tables.encoding.infer import infer_schema

LARGE = ["flights_late", "military_branch", "continuous_100000x28", "wide_5000x2000"]
ORDERS = "orders_500000"  # identifiers, quoted text, codes, dates and gaps


def run(options):
    print_header("Table", "MB", "polars.read_csv, s", "read_table, s", "Our time over its")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.tables or [*LARGE, ORDERS]:
            path = Path(folder, "table.csv")
            frame_of(name).write_csv(path)
            contenders = {"bare": partial(pl.read_csv, path), "ours": partial(hb.read_table, path)}
            seconds, frames = race(contenders, options.repeats)
            assert frames["ours"].shape == frames["bare"].shape
            size = round(path.stat().st_size / 1e6)
            print_row(name, size, *seconds.values(), seconds["ours"] / seconds["bare"])

    print()
    print_header("Frame", "Copy to an array, s", "Encode, s", "Ratio")
    frame = frame_of("continuous_100000x28")
    schema = infer_schema(frame)
    for name, table in (("Polars", frame), ("pandas", frame.to_pandas())):
        columns = [table[column].to_numpy() for column in table.columns]
        contenders = {
            "copy": partial(np.array, columns, dtype=np.float64),
            "ours": partial(encode_table, schema, table),
        }
        seconds, _ = race(contenders, options.repeats)
        print_row(name, *seconds.values(), seconds["ours"] / seconds["copy"])


def frame_of(name):
    if name == ORDERS:
        return orders(500_000)
    return _tables.raw(name)[0]


def orders(rows):
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "order": [f"ORD-{number:08}" for number in random.permutation(rows)],
            "placed": np.datetime64("2020-01-01") + random.integers(0, 1500, rows),
            "postcode": [f"{code:05}" for code in random.integers(0, 9000, rows)],
            "city": random.choice(["Leeds", "Austin, TX", "Lyon", "Portland, OR"], rows),
            "items": random.integers(1, 20, rows),
            "price": random.gamma(2, 30, rows).round(2),
            "discount": np.where(random.random(rows) < 0.7, np.nan, random.random(rows).round(2)),
            "returned": random.random(rows) < 0.1,
        }
    ).fill_nan(None)
