"""Ranking models that answered for the same rows."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.folds import DEFAULT_FOLDS, Fold, Splitter, deal_rows
from hornbeam.core.schema import Indices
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
    tests = {name: [result.test for result in some] for name, some in results.items()}
    measured = {name: measure(some, metric) for name, some in tests.items()}
    trained = {name: mean_train_score(some) for name, some in results.items()}
    first = next(iter(tests.values()))
    return Comparison(
        metric,
        splitter.describe(folds),
        splitter.explain(),
        sum(len(test.labels) for test in first),
        measure(list(map(guesses, first)), metric)[0],
        _standings(measured, trained, metric, overlap_of(folds)),
    )


def rank_on_parts(answers: Mapping[str, Answers], parts: Indices, metric: str) -> Comparison:
    """For answers to the same rows. The spread is the standard error of the whole score."""
    measured = {}
    for name, own in answers.items():
        _, spread, scores = measure([own.take(parts == part) for part in np.unique(parts)], metric)
        measured[name] = METRICS[metric](own), spread / math.sqrt(len(scores)), scores
    standings = _standings(measured, {}, metric, 0)
    return Comparison(metric, "", "", len(parts), METRICS[metric](guesses(own)), standings)


def _standings(
    measured: Mapping[str, tuple[float, float, list[float]]],
    trained: Mapping[str, float | None],
    metric: str,
    overlap: float,
) -> tuple[Standing, ...]:
    order = sorted(measured, key=lambda name: -rounded(merit(metric, measured[name][0])))
    standings = []
    for name in order:
        mean, spread, scores = measured[name]
        pairs = zip(measured[order[0]][2], scores, strict=True)
        is_close = is_noise([rounded(best) - rounded(own) for best, own in pairs], overlap)
        standings.append(Standing(name, mean, spread, tuple(scores), trained.get(name), is_close))
    return tuple(standings)


def rounded(score: float) -> float:
    """Without the last digits, in which equal scores may differ."""
    return float(f"{score:.12g}")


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
            if tests[0].probabilities is None and tests[0].classes
            else "no fold tests two different labels"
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
    if count < 2 or not mean:
        return True
    from scipy.special import stdtrit

    return bool(abs(mean) <= stdtrit(count - 1, 0.975) * spread * math.sqrt(1 / count + overlap))
