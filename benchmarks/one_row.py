"""Answering one row at a time with 100 trees: an array row, and a record of named values."""

import numpy as np

from benchmarks import _tables
from benchmarks._forests import US, fitters, mark, onnx_session, print_means
from benchmarks._timing import print_header, print_row, race

ROWS = 200


def run(options):
    print("Microseconds a row.\n")
    print_header("Table", "Array row", "onnxruntime", "Lead", "`predict_one`", "YDF", "Lead")
    array_leads, record_leads = {}, {}
    for name in _tables.names(options, min_rows=1000, max_rows=46_000, generated=False):
        seconds, _ = race(_askers(_tables.numeric(name)), 3 * options.repeats)
        array, onnx, record, ydf = (1e6 * time / ROWS for time in seconds.values())
        array_leads[name], record_leads[name] = onnx / array, ydf / record
        print_row(mark(name), array, onnx, onnx / array, record, ydf, ydf / record)
    print_means({"Array lead": array_leads, "Record lead": record_leads})


def _askers(split):
    fit = fitters(split, 100)
    ours, ydf = fit[US](), fit["YDF"]()
    # For one row, onnxruntime is quickest on one thread.
    session = onnx_session(fit["scikit-learn"](), split.test, threads=1)
    rows = [row[None] for row in split.test[:ROWS]]
    narrow = [{"X": row.astype(np.float32)} for row in rows]
    records = [{f"x{at}": value for at, value in enumerate(row[0].tolist())} for row in rows]
    tables = [{name: np.float32([value]) for name, value in r.items()} for r in records]
    return {
        "array": lambda: [ours.predict_proba(row) for row in rows],
        "onnx": lambda: [session.run(["probabilities"], row) for row in narrow],
        "record": lambda: [ours.model_.predict_one(record) for record in records],
        "ydf": lambda: [ydf.predict(table, num_threads=1) for table in tables],
    }
