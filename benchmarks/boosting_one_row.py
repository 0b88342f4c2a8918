"""Answering one array row with 300 boosted trees, beside as many trees in onnxruntime."""

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from benchmarks import _boosters, _tables
from benchmarks._forests import US, mark, onnx_session, print_means
from benchmarks._timing import print_header, print_row, race

ROWS = 200


def run(options):
    print("Microseconds a row.\n")
    print_header("Table", US, "onnxruntime", "Lead")
    leads = {}
    for name in _tables.names(options, min_rows=1000, max_rows=60_000, generated=False):
        seconds, _ = race(_askers(_tables.numeric(name)), 3 * options.repeats)
        ours, onnx = (1e6 * each / ROWS for each in seconds.values())
        leads[name] = onnx / ours
        print_row(mark(name), ours, onnx, leads[name])
    print_means({"Lead": leads})


def _askers(split):
    """onnxruntime gets scikit-learn's booster of the same size, as one float32 input."""
    rounds = _boosters.round_count(split)
    ours = _boosters.plain_estimators(rounds, 1)[US].fit(split.train, split.train_labels)
    peer = GradientBoostingClassifier(
        n_estimators=rounds,
        max_leaf_nodes=31,
        max_depth=None,
        min_samples_leaf=20,
        max_features="sqrt",
        random_state=0,
    )
    session = onnx_session(
        peer.fit(split.train[:3000], split.train_labels[:3000]), split.test, threads=1
    )
    rows = [row[None] for row in split.test[:ROWS]]
    narrow = [{"X": row.astype(np.float32)} for row in rows]
    return {
        US: lambda: [ours.predict_proba(row) for row in rows],
        "onnxruntime": lambda: [session.run(["probabilities"], row) for row in narrow],
    }
