"""Ranking classifiers that answered for the same rows."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.folds import DEFAULT_FOLDS, Fold, Splitter, deal_rows
from hornbeam.evaluation.cross_validation import FoldResult, mean_train_score
from hornbeam.evaluation.metrics import METRICS, guesses, mean_and_spread, merit
from hornbeam.evaluation.results import Answers, Comparison, Standing


def rank(
    results: Mapping[str, Sequence[FoldResult]],
    folds: Sequence[Fold],
    metric: str,
    splitter: Splitter,
) -> Comparison:
    """Among equal scores the first named leads."""
    measured = {name: measure([t.test for t in some], metric) for name, some in results.items()}
    order = sorted(measured, key=lambda name: -round(merit(metric, measured[name][0]), 12))
    standings = []
    for name in order:
        mean, spread, scores = measured[name]
        differences = np.subtract(measured[order[0]][2], scores).tolist()
        is_close = is_noise(differences, overlap_of(folds))
        train_mean = mean_train_score(results[name])
        standings.append(Standing(name, mean, spread, tuple(scores), train_mean, is_close))
    tests = [result.test for result in results[order[0]]]
    baseline = measure([guesses(test) for test in tests], metric)[0]
    rows = sum(len(test.labels) for test in tests)
    return Comparison(
        metric, splitter.describe(folds), splitter.explain(), rows, baseline, tuple(standings)
    )


def in_parts(tests: Sequence[Answers]) -> Sequence[Answers]:
    """The folds' answers; for a lone fold, its fifths, so that they show a spread."""
    if len(tests) > 1:
        return tests
    part = deal_rows(
        tests[0].target.strata(tests[0].labels), DEFAULT_FOLDS, np.random.default_rng(0)
    )
    return [tests[0].take(part == place) for place in range(part.max() + 1)]


def measure(tests: Sequence[Answers], metric: str) -> tuple[float, float, list[float]]:
    """The mean, spread and list of the folds' scores."""
    scores = [METRICS[metric](answers) for answers in in_parts(tests)]
    mean, spread = mean_and_spread(scores)
    if len(tests) == 1:
        mean = METRICS[metric](tests[0])
    if math.isnan(mean):
        cause = (
            "a classifier has no predict_proba"
            if tests[0].probabilities is None
            else "no fold tests two classes"
        )
        raise InputError(f"Cannot measure {metric}: {cause}. Choose another metric.")
    return mean, spread, scores


def overlap_of(folds: Sequence[Fold]) -> float:
    """Folds share training rows, so they vary less than fresh samples would (Nadeau and Bengio)."""
    return sum(len(f.test) for f in folds) / sum(len(f.train) for f in folds) * (len(folds) > 1)


def is_noise(differences: list[float], overlap: float) -> bool:
    """A paired, two-sided t-test at 5%."""
    count = int(np.isfinite(differences).sum())
    mean, spread = mean_and_spread(differences)
    if count < 2 or abs(mean) < 1e-12:
        return True
    from scipy.special import stdtrit

    return bool(abs(mean) <= stdtrit(count - 1, 0.975) * spread * math.sqrt(1 / count + overlap))
