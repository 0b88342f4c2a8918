"""Scores of a model's answers. They follow scikit-learn's definitions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam.core.errors import InputError, option_name, suggest
from hornbeam.core.schema import Flags, Floats
from hornbeam.core.target import Target
from hornbeam.core.wording import listed, number_text
from hornbeam.evaluation.results import Answers, ClassScores, NumberScores, Scores
from hornbeam.predictors.output import Output

_LEAST_PROBABILITY = np.finfo(np.float64).eps
_Z = 1.96  # standard errors in a 95% interval
_CLEARLY = 2.5  # standard errors


def accuracy(answers: Answers) -> float:
    return _mean(answers.labels == answers.predicted, answers)


def balanced_accuracy(answers: Answers) -> float:
    found, true, _ = _tallies(answers, answers.weights)
    return _mean_of_defined(_shares(found, true))


def f1(answers: Answers) -> float:
    found, true, predicted = _tallies(answers, answers.weights)
    return _mean_of_defined(_shares(2 * found, true + predicted))


def roc_auc(answers: Answers) -> float:
    return _against_the_rest(answers, _roc_area, 1 if len(answers.classes) == 2 else None)


def _against_the_rest(
    answers: Answers, area: Callable[[Floats, Flags, Floats], float], only: int | None
) -> float:
    """The mean area of each class against the rest, or that of the class `only`.

    It is measured within each period. Across them, a drifting base rate would pass for skill.
    """
    if answers.periods is not None:
        by_period = [_against_the_rest(period, area, only) for period in answers.by_period()]
        return _mean_of_defined(np.array(by_period))
    weights, probabilities = answers.row_weights, answers.probabilities
    present = np.flatnonzero(np.bincount(answers.labels, weights))
    if probabilities is None or len(present) < 2:
        return math.nan
    labels = present.tolist() if only is None else [only]
    return float(np.mean([area(probabilities[:, k], answers.labels == k, weights) for k in labels]))


def _roc_area(scores: Floats, inside: Flags, weights: Floats) -> float:
    order = np.argsort(scores)
    scores, inside, weights = scores[order], inside[order], weights[order]
    others_below = np.r_[0, np.cumsum(np.where(inside, 0, weights))]
    # A tie with a row of another class counts as half a win.
    wins = sum(
        others_below[np.searchsorted(scores, scores[inside], side)] for side in ("left", "right")
    )
    return float(np.average(wins, weights=weights[inside]) / (2 * others_below[-1]))


def log_loss(answers: Answers) -> float:
    if answers.probabilities is None:
        return math.nan
    of_truth = answers.probabilities[np.arange(len(answers.labels)), answers.labels]
    return _mean(-np.log(np.maximum(of_truth, _LEAST_PROBABILITY)), answers)


def brier(answers: Answers) -> float:
    """The mean squared error of the probabilities; with two classes, of one of them."""
    if (probabilities := answers.probabilities) is None:
        return math.nan
    of_truth = probabilities[np.arange(len(answers.labels)), answers.labels]
    errors = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * of_truth + 1
    return _mean(errors, answers) / (2 if len(answers.classes) == 2 else 1)


def average_precision(answers: Answers) -> float:
    """Of the positive class; of more than two classes, the mean of each against the rest."""
    return _against_the_rest(answers, _precision_area, answers.target.positive)


def _precision_area(scores: Floats, inside: Flags, weights: Floats) -> float:
    _, found, wrong = flagged_from_the_top(scores, inside * weights, ~inside * weights)
    precision = np.nan_to_num(_shares(found, found + wrong))
    return float(np.diff(found, prepend=0) @ precision / found[-1])


def flagged_from_the_top(scores: Floats, *weights: Floats) -> tuple[Floats, ...]:
    """Each distinct score from the highest down, and the sums of the weights at or above it."""
    order = np.argsort(-scores)
    last = np.append(np.diff(scores[order]) != 0, True)
    return scores[order][last], *(np.cumsum(each[order])[last] for each in weights)


def rmse(answers: Answers) -> float:
    return math.sqrt(_mean((answers.labels - answers.predicted) ** 2, answers))


def mae(answers: Answers) -> float:
    return _mean(np.abs(answers.labels - answers.predicted), answers)


def r2(answers: Answers) -> float:
    """Against the mean of each period. Across them, a trend would pass for skill."""
    guessing = rmse(guesses(answers)) if len(answers.labels) else 0
    return 1 - (rmse(answers) / guessing) ** 2 if guessing else math.nan


@dataclass(frozen=True)
class Metric:
    measure: Callable[[Answers], float]  # NaN where it is undefined
    title: str
    is_share: bool = False  # of the rows, so that it reads well as a percentage
    needs_probabilities: bool = False
    is_loss: bool = False  # whether less is better
    has_units: bool = False  # those of the target

    def text(self, score: float | None, decimals: int = 3) -> str:
        if score is None or math.isnan(score):
            return "-"
        return number_text(score) if self.has_units else f"{score:z.{decimals}f}"

    def __call__(self, answers: Answers) -> float:
        return self.measure(answers)


METRICS = {
    "accuracy": Metric(accuracy, "accuracy", is_share=True),
    "balanced_accuracy": Metric(balanced_accuracy, "balanced accuracy", is_share=True),
    "f1": Metric(f1, "mean F1"),
    "roc_auc": Metric(roc_auc, "ROC AUC", needs_probabilities=True),
    "average_precision": Metric(average_precision, "average precision", needs_probabilities=True),
    "log_loss": Metric(log_loss, "log loss", needs_probabilities=True, is_loss=True),
    "brier": Metric(brier, "Brier score", needs_probabilities=True, is_loss=True),
    "rmse": Metric(rmse, "RMSE", is_loss=True, has_units=True),
    "mae": Metric(mae, "MAE", is_loss=True, has_units=True),
    "r2": Metric(r2, "R²"),
}


def checked_metric(name: str | None, target: Target | None = None) -> str:
    """The metric's own spelling. None is the target's default."""
    known = target.metrics if target else tuple(METRICS)
    spelled = known[0] if name is None else str(name).lower().replace("-", "_").replace("²", "2")
    if spelled not in known:
        raise InputError(
            f"{option_name('metric')} must be {listed(known, joint='or')}, not {name!r}."
            + suggest(spelled, known)
        )
    return spelled


def merit(metric: str, score: float) -> float:
    """The score turned so that more is better."""
    return -score if METRICS[metric].is_loss else score


def guesses(answers: Answers) -> Answers:
    """What a model that sees no column would answer for the same rows."""
    if answers.periods is not None:
        return Answers.join(list(map(guesses, answers.by_period())))
    baseline = answers.target.baseline(answers.labels, answers.weights)
    (predicted, shares), size = Output(answers.target).answer(baseline[None]), len(answers.labels)
    probabilities = np.broadcast_to(shares, (size, shares.shape[1]))
    return replace(answers, predicted=predicted.repeat(size), probabilities=probabilities)


def beats_guessing(answers: Answers, independent_share: float) -> bool:
    """Whether each class's rows rank above the others' by clearly more than chance.

    Accuracy would not tell: a model may rank a rare class well and still never answer it.
    `independent_share` is the number of groups over the number of rows.
    """
    if not answers.classes:
        return _errs_less_than_guessing(answers, independent_share)
    if answers.probabilities is None:
        answers = replace(answers, probabilities=np.eye(len(answers.classes))[answers.predicted])
    variances = []
    for period in answers.by_period():
        shares = np.bincount(period.labels) / len(period.labels)
        if count := len(shares := shares[(shares > 0) & (shares < 1)]):
            each = 1 / (12 * len(period.labels) * independent_share * shares * (1 - shares))
            variances.append(each.sum() / (count * (count - 1)))
    return (roc_auc(answers) - 0.5) * len(variances) > _CLEARLY * math.sqrt(sum(variances))


def _errs_less_than_guessing(answers: Answers, independent_share: float) -> bool:
    """In squared error than the mean, or in absolute error than the median."""
    for power, centre in ((2, np.mean), (1, np.median)):
        gains = np.concatenate(
            [
                np.abs(part.labels - centre(part.labels)) ** power
                - np.abs(part.labels - part.predicted) ** power
                for part in answers.by_period()
            ]
        )
        gains /= np.abs(gains).max() or 1
        if gains.mean() * math.sqrt(len(gains) * independent_share) > _CLEARLY * gains.std():
            return rmse(answers) < rmse(guesses(answers)) or mae(answers) < mae(guesses(answers))
    return False


def class_scores(answers: Answers) -> tuple[ClassScores, ...]:
    if not answers.classes:
        return ()
    found, true, predicted = _tallies(answers, answers.weights)
    shares = _shares(found, predicted), _shares(found, true), _shares(2 * found, true + predicted)
    columns = [list(map(defined, share.tolist())) for share in shares]
    columns += [count.tolist() for count in _tallies(answers, None)]
    return tuple(map(ClassScores, answers.classes, *columns))


def score(answers: Answers) -> Scores | NumberScores:
    count, guessed = len(answers.classes), guesses(answers)
    if not count:
        errors = rmse(answers), mae(answers), defined(r2(answers))
        return NumberScores(len(answers.labels), *errors, rmse(guessed), mae(guessed))
    return Scores(
        rows=len(answers.labels),
        accuracy=accuracy(answers),
        balanced_accuracy=balanced_accuracy(answers),
        f1=f1(answers),
        roc_auc=defined(roc_auc(answers)),
        average_precision=defined(average_precision(answers)) if count == 2 else None,
        log_loss=defined(log_loss(answers)),
        brier=defined(brier(answers)),
        majority_accuracy=accuracy(guessed),
        per_class=class_scores(answers),
        confusion=_confusion(answers),
        is_weighted=answers.weights is not None,
    )


def _confusion(answers: Answers) -> tuple[tuple[int, ...], ...]:
    """Classes that have no rows share one row of zeros, since there may be thousands."""
    count = len(answers.classes)
    present, places = np.unique(answers.labels, return_inverse=True)
    cells = np.bincount(places * count + answers.predicted, minlength=len(present) * count)
    rows = [(0,) * count] * count
    for label, row in zip(present, cells.reshape(-1, count), strict=True):
        rows[label] = tuple(row.tolist())
    return tuple(rows)


def likely_range(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval."""
    prior = _Z**2 / rows
    reach = _Z * math.sqrt(max(0, share * (1 - share)) / rows + prior / (4 * rows))
    low, high = ((share + prior / 2 + side) / (1 + prior) for side in (-reach, reach))
    return round(low, 12), round(high, 12)


def defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def mean_and_spread(scores: list[float]) -> tuple[float, float]:
    """The mean and standard deviation of the scores that are defined."""
    values = [score for score in scores if not math.isnan(score)]
    if len(values) < 2:
        return (values[0] if values else math.nan), 0.0
    return float(np.mean(values)), float(np.std(values, ddof=1))


def _tallies(answers: Answers, weights: "Floats | None") -> tuple[Any, Any, Any]:
    """For each class: the weight rightly found, the weight it has, and the weight given to it."""
    count = len(answers.classes)
    right = answers.labels == answers.predicted
    return (
        np.bincount(answers.labels[right], None if weights is None else weights[right], count),
        np.bincount(answers.labels, weights, count),
        np.bincount(answers.predicted, weights, count),
    )


def _shares(parts: Floats, wholes: Floats) -> Floats:
    shares: Floats = np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)
    return shares


def _mean_of_defined(values: Floats) -> float:
    return mean_and_spread(values.tolist())[0]


def _mean(values: np.ndarray, answers: Answers) -> float:
    total = len(values) if answers.weights is None else answers.weights.sum()
    weighted = values if answers.weights is None else values * answers.weights
    return float(weighted.sum() / total) if total else math.nan
