"""The same forest in each library: unlimited depth, the same columns and threads."""

import logging
import math
import statistics

import numpy as np

from benchmarks._tables import HELD_OUT
from benchmarks._timing import print_header, print_row
from hornbeam.core.threads import count_threads

THREADS = count_threads(None)
US = "Hornbeam"


def tree_count(split):
    """Fewer trees on the large tables, where the peers would take hours."""
    return 100 if split.train.size < 2_200_000 and len(split.train) < 50_000 else 10


def columns_of(matrix):
    return {f"x{at}": np.ascontiguousarray(values) for at, values in enumerate(matrix.T)}


def fitters(split, trees, regression=False):
    """For each library, a function that fits; the input is already in the form that it likes."""
    import sklearn.ensemble
    import ydf

    import hornbeam

    name, n_columns = (
        "RandomForestRegressor" if regression else "RandomForestClassifier",
        split.train.shape[1],
    )
    # Breiman's choices: a third of the columns for a number, and their square root for classes.
    per_split = max(1, n_columns // 3 if regression else math.isqrt(n_columns))
    kinds = {US: getattr(hornbeam, name), "scikit-learn": getattr(sklearn.ensemble, name)}
    try:
        import sklearnex.ensemble

        kinds["intelex"] = getattr(sklearnex.ensemble, name)
    except ImportError:
        logging.warning("scikit-learn-intelex is not installed, so it is left out")

    def fitter(kind):
        forest = kind(trees, max_features=per_split, n_jobs=THREADS, random_state=0)
        return lambda: forest.fit(split.train, split.train_labels)

    table = columns_of(split.train.astype(np.float32)) | {"label": split.train_labels}
    learner = ydf.RandomForestLearner(
        label="label",
        task=ydf.Task.REGRESSION if regression else ydf.Task.CLASSIFICATION,
        num_trees=trees,
        max_depth=-1,
        min_examples=1,
        num_candidate_attributes=per_split,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=THREADS,
    )
    return {name: fitter(kind) for name, kind in kinds.items()} | {
        "YDF": lambda: learner.train(table, verbose=0)
    }


def onnx_session(forest, matrix, threads):
    """scikit-learn's forest in onnxruntime."""
    import onnxruntime
    import skl2onnx

    graph = skl2onnx.to_onnx(forest, matrix[:1].astype(np.float32), options={"zipmap": False})
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    # Its idle threads would otherwise spin on the cores while the next contender runs.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph.SerializeToString(), settings)


def lead(seconds):
    """How many times as fast we are as the fastest peer."""
    return min(time for name, time in seconds.items() if name != US) / seconds[US]


def print_means(ratios):
    """Geometric means and the lowest of each ratio, with the held-out tables apart."""
    print()
    print_header("Tables", *(f"{title}: mean (lowest)" for title in ratios))
    for group, belongs in (
        ("all", lambda name: True),
        ("tuned on", lambda name: name not in HELD_OUT),
        ("held out", lambda name: name in HELD_OUT),
    ):
        chosen = [[r for name, r in each.items() if belongs(name)] for each in ratios.values()]
        cells = (f"{statistics.geometric_mean(r):.3g} ({min(r):.3g})" if r else "" for r in chosen)
        print_row(group, *cells)


def mark(name):
    return f"{name} (held out)" if name in HELD_OUT else name
