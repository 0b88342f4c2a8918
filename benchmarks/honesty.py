"""The scores that `train` prints, beside the scores on rows that were kept outside the run.

Each table is run as it is; with every row three times; and with each row made into six rows of one
customer, in which one number varies. Rows are set aside before they are repeated. The last figure
is the printed score less the outside one, in standard errors of that difference.
"""

import warnings

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks import _tables
from benchmarks._timing import print_header, print_row

MOST_ROWS = 12_000
MOST_REPEATED_ROWS = 1_000


def as_it_is(table):
    return table


def copied(table):
    return pl.concat([table[:MOST_REPEATED_ROWS]] * 3)


def keyed(table):
    months = pl.concat([table[:MOST_REPEATED_ROWS].with_row_index("customer_id")] * 6)
    return months.with_columns(balance=np.random.default_rng(0).normal(size=len(months)))


def losses(answers):
    """For each row: whether it was right, and its log loss."""
    of_truth = answers.probabilities[np.arange(len(answers.labels)), answers.labels]
    return answers.labels == answers.predicted, -np.log(np.maximum(of_truth, 1e-6))


def run(options):
    figures = [
        f"{score}: {side}"
        for score in ("Accuracy", "Log loss")
        for side in ("printed", "outside", "errors")
    ]
    print_header("Table", "Version", "Model", *figures)
    gaps = []
    for name in _tables.names(options, generated=False):
        if name == "food_reviews":  # it has only free text
            continue
        frame, target = _tables.raw(name)
        frame = frame.sample(min(len(frame), 2 * MOST_ROWS), shuffle=True, seed=0)
        inside, outside = frame[: len(frame) // 2], frame[len(frame) // 2 :]
        for version in (as_it_is, copied, keyed):
            with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
                found = hb.train_and_score(version(inside), target)
                model, new = found.model, outside.with_columns(customer_id=-1, balance=0.0)
                known = new.filter(pl.col(target).is_in(list(model.classes)))
                probabilities = model.predict_proba(known)
            labels = np.searchsorted(model.classes, known[target].to_numpy())
            answers = found.evaluation.answers
            fresh = type(answers)(
                answers.target, labels, probabilities.argmax(axis=1), probabilities
            )
            rows = (
                len(answers.labels) if version is as_it_is else min(len(inside), MOST_REPEATED_ROWS)
            )
            cells = []
            for printed, other in zip(losses(answers), losses(fresh), strict=True):
                spread = np.concatenate([printed, other]).std() + 1e-9
                error = spread * np.sqrt(1 / rows + 1 / len(other))
                gap = (printed.mean() - other.mean()) / error
                cells += [f"{printed.mean():.3f}", f"{other.mean():.3f}", f"{gap:+.1f}"]
                gaps.append(gap)
            print_row(name, version.__name__.replace("_", " "), model.provenance.learner, *cells)
    flattery = np.reshape(gaps, (-1, 2)) * [1, -1]
    print(
        f"\nMean flattery in standard errors (accuracy, log loss): {flattery.mean(axis=0).round(2)}"
    )
    print(f"The most: {flattery.max(axis=0).round(1)}; the least: {flattery.min(axis=0).round(1)}")
