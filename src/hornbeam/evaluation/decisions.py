"""Choosing the probability from which a model answers the positive class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from hornbeam.core.checks import is_number, require, require_threshold
from hornbeam.core.errors import InputError, option
from hornbeam.core.folds import DEFAULT_FOLDS
from hornbeam.core.schema import Floats
from hornbeam.core.target import Target
from hornbeam.core.wording import number_text, percent
from hornbeam.evaluation.metrics import METRICS, checked_metric, flagged_from_the_top
from hornbeam.evaluation.results import Answers, CutOff, Decision
from hornbeam.fitting.recipe import Recipe
from hornbeam.predictors.output import cut_at

# A cut-off serves these better than class weights would, and leaves the probabilities true.
METRICS_OF_A_CUT_OFF = ("f1", "balanced_accuracy")
_SHOWN_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5)
_NEWTON_STEPS = 25


@dataclass(frozen=True)
class Rule:
    """The first of these that is set decides. With none, the likelier class is the answer."""

    threshold: float | None = None
    flag_share: float | None = None
    costs: tuple[float, float] | None = None  # of a miss and of a false alarm
    metric: str | None = None

    def __bool__(self) -> bool:
        return any(choice is not None for choice in vars(self).values())

    def __str__(self) -> str:
        if self.threshold is not None:
            return "as given"
        if self.flag_share is not None:
            return f"to flag {percent(self.flag_share, int(self.flag_share < 0.1))} of rows"
        if self.costs is not None:
            miss, false_alarm = map(number_text, self.costs)
            return f"for the least cost, at {miss} a miss and {false_alarm} a false alarm"
        return f"for the best {METRICS[self.metric].title}" if self.metric else "the likelier class"

    def choose(self, answers: Answers) -> float:
        """From held-out answers."""
        if self.threshold is not None:
            return self.threshold
        scores, inside, weights = _parts(answers)
        if self.flag_share is not None:
            levels, flagged = flagged_from_the_top(scores, np.ones(len(scores)))
            return _threshold(levels, -np.abs(flagged / flagged[-1] - self.flag_share))
        # Smoothed labels keep the choice from following a few lucky rows.
        chance = _smoothed(scores, inside, weights)
        levels, found, wrong = flagged_from_the_top(
            scores, weights * chance, weights * (1 - chance)
        )
        missed, cleared = found[-1] - found, wrong[-1] - wrong
        if self.costs is not None:
            costs = missed * self.costs[0] + wrong * self.costs[1]
            if found[-1] * self.costs[0] < costs.min():  # flagging no row is cheapest
                return float(levels[0] + 1) / 2
            return _threshold(levels, -costs)
        if self.metric == "f1":
            errors = missed + wrong
            return _threshold(
                levels, found / (2 * found + errors) + cleared / (2 * cleared + errors)
            )
        return _threshold(levels, found / found[-1] + cleared / wrong[-1])

    def apply(self, by_fold: Sequence[Answers]) -> list[Answers]:
        """Each row at the cut-off that other rows chose, so that the choice does not flatter it."""
        if not self or by_fold[0].probabilities is None:
            return list(by_fold)
        whole, sizes = Answers.join(by_fold), [len(some.labels) for some in by_fold]
        parts = np.repeat(np.arange(len(sizes)), sizes)
        if len(sizes) == 1:
            parts = np.random.default_rng(0).permutation(sizes[0]) % DEFAULT_FOLDS
        predicted = whole.predicted.copy()
        for part in np.unique(parts):
            own = parts == part
            threshold = self.choose(whole if own.all() else whole.take(~own))
            predicted[own] = cut_at(threshold, cast(Floats, whole.probabilities)[own], whole.target)
        decided = np.split(predicted, np.cumsum(sizes)[:-1])
        return [replace(some, predicted=own) for some, own in zip(by_fold, decided, strict=True)]


def rule_of(recipe: Recipe, target: Target | None = None) -> Rule:
    """Without a target, it only checks what it can."""
    threshold, share = recipe.threshold, recipe.flag_share
    require_threshold(threshold)
    is_share = share is None or (is_number(share, 0, 1) and 0 < share < 1)
    require("flag_share", share, is_share, "a share between 0 and 1, such as 0.1")
    if threshold is not None and share is not None:
        raise InputError(f"Give either {option('threshold')} or {option('flag_share')}, not both.")
    rule = Rule(threshold, share, None if recipe.costs is None else _costs(recipe.costs))
    if target is None:
        return rule
    if target.positive is None:
        if rule or recipe.positive is not None:
            raise InputError(
                f"A positive class and a cut-off are for two classes, but {target.name!r} has "
                f"{target.describe()}."
            )
        return rule
    metric = checked_metric(recipe.metric, target)
    if rule or metric not in METRICS_OF_A_CUT_OFF or recipe.settings.get("class_weight"):
        return rule
    return Rule(metric=metric)


def _costs(given: Mapping[str, float]) -> tuple[float, float]:
    is_mapping = isinstance(given, Mapping)
    costs = {str(name).replace("-", "_"): given[name] for name in given} if is_mapping else {}
    holds = bool(costs) and costs.keys() <= {"miss", "false_alarm"}
    holds = holds and all(is_number(cost, 1e-100, 1e100) for cost in costs.values())
    require("costs", given, holds, "a cost above zero for miss and for false_alarm")
    return float(costs.get("miss", 1)), float(costs.get("false_alarm", 1))


def decision_of(answers: Answers, rule: Rule, threshold: float | None) -> Decision | None:
    """None unless there are probabilities for two classes, and rows of both."""
    positive = answers.target.positive
    if positive is None or answers.probabilities is None:
        return None
    scores, inside, weights = _parts(answers)
    if not (weights @ inside and weights @ ~inside):
        return None

    def cut_off(at: float, flagged: np.ndarray) -> CutOff:
        found, missed, wrong = (
            float(weights @ rows)
            for rows in (flagged & inside, ~flagged & inside, flagged & ~inside)
        )
        precision = found / (found + wrong) if found + wrong else None
        lift = None if precision is None else precision * float(weights.sum()) / (found + missed)
        cost = None if rule.costs is None else missed * rule.costs[0] + wrong * rule.costs[1]
        return CutOff(at, float(flagged.mean()), precision, found / (found + missed), lift, cost)

    tops = np.quantile(scores, 1 - np.array(_SHOWN_SHARES), method="higher").tolist()
    used = 0.5 if threshold is None else threshold
    rounded = {float(f"{top:.2g}") for top in tops} - {float(f"{used:.2g}")}
    shown = {at for at in rounded if 0 < at <= scores.max()} | {used}
    return Decision(
        answers.classes[positive],
        threshold,
        str(rule),
        cut_off(0, answers.predicted == positive).cost,
        rule.costs
        and float(np.min(np.multiply(rule.costs, [weights @ inside, weights @ ~inside]))),
        tuple(cut_off(at, scores >= at) for at in sorted(shown, reverse=True)),
    )


def _parts(answers: Answers) -> tuple[Floats, np.ndarray, Floats]:
    positive = answers.target.positive
    weights = answers.row_weights
    return cast(Floats, answers.probabilities)[:, positive], answers.labels == positive, weights


def _threshold(levels: Floats, merits: Floats) -> float:
    """The shortest number between the best level and the next one down."""
    best = int(np.argmax(merits))
    high, low = levels[best], levels[best + 1] if best + 1 < len(levels) else 0.0
    rounded = (float(f"{(high + low) / 2:.{digits}g}") for digits in range(2, 18))
    return next((number for number in rounded if low < number < high), float(high))


def _smoothed(scores: Floats, inside: np.ndarray, weights: Floats) -> Floats:
    """Platt scaling: each row's chance of the positive class, given its score."""
    from scipy.special import expit, logit

    edge = min(0.01, 1 / len(scores))
    design = np.column_stack([logit(np.clip(scores, edge, 1 - edge)), np.ones(len(scores))])
    truth, weights = np.where(inside, 1 - edge, edge), weights / weights.mean()
    fitted = np.array([0.0, logit(np.average(truth, weights=weights))])
    for _ in range(_NEWTON_STEPS):
        chance = expit(design @ fitted)
        curvature = (design.T * (weights * chance * (1 - chance))) @ design + 1e-6 * np.eye(2)
        step = np.linalg.solve(curvature, design.T @ (weights * (truth - chance)))
        fitted += step / max(1, np.abs(design @ step).max() / 4)
        if np.abs(step).max() < 1e-4:
            break
    smoothed: Floats = np.clip(expit(design @ fitted), 1e-12, 1 - 1e-12)
    return smoothed
