"""ROC, precision-recall and calibration curves of held-out answers."""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Flags, Floats
from hornbeam.evaluation.metrics import flagged_from_the_top
from hornbeam.evaluation.results import Answers, Scores
from hornbeam.render.report.blocks import Block, Line, Lines, Section, round_axis
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import ACCENT, DISTINCT_COLOURS, GREY, RULE, class_colour

_MOST_NAMED = 7
_WEAKEST = 4
_MOST_LINES = 30
_STEPS = 200  # a curve keeps a point for each such step along either axis
_MOST_BINS, _BIN_ROWS = 10, 30


class Cutoffs(NamedTuple):
    """What flagging every row at or above each distinct score gives, from the highest down."""

    false_alarms: Floats
    recall: Floats
    precision: Floats


def cutoffs(scores: Floats, inside: Flags, weights: Floats) -> Cutoffs:
    _, found, wrong = flagged_from_the_top(scores, weights * inside, weights * ~inside)
    return Cutoffs(wrong / wrong[-1], found / found[-1], found / (found + wrong))


def calibration(scores: Floats, happened: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """For equal bins of the stated probability: its mean, and how often the thing happened.

    A bin with few rows would be mostly noise, so it joins the next.
    """
    bins = np.minimum((scores * _MOST_BINS).astype(np.intp), _MOST_BINS - 1)
    least = min(_BIN_ROWS, max(5, len(scores) // 50))
    groups, rows = [0], 0
    for count in np.bincount(bins, minlength=_MOST_BINS)[:-1]:
        rows += count
        groups.append(groups[-1] + (rows >= least))
        rows *= rows < least
    group = np.array(groups)[bins]
    if np.count_nonzero(group == groups[-1]) < least:
        group = np.minimum(group, max(0, groups[-1] - 1))
    totals = np.bincount(group, weights)
    stated, seen = (np.bincount(group, weights * each) / totals for each in (scores, happened))
    return stated, seen


def curve_section(answers: Answers, scores: Scores, target: str) -> Section | None:
    # Across periods, a drifting base rate would pass for skill.
    *earlier, answers = answers.by_period()
    if answers.weights is not None:
        answers = answers.take(answers.weights > 0)
    weights = answers.row_weights
    totals = np.bincount(answers.labels, weights, len(answers.classes))
    present, probabilities = np.flatnonzero(totals).tolist(), answers.probabilities
    if probabilities is None or len(present) < 2:
        return None

    if (positive := answers.target.positive) is not None:
        named = drawn = [positive]
        subject = class_name(answers.classes[positive], target)
        intro = f"The model gives each row a probability of {subject}."
        reliability = calibration(probabilities[:, positive], answers.labels == positive, weights)
        happened = "How often it was so"
    else:
        named = drawn = present
        intro = "Each curve sets one class against all the others."
        if len(present) > _MOST_NAMED:
            drawn = sorted(
                present, key=lambda k: scores.per_class[k].found - scores.per_class[k].rows
            )
            named = drawn[:_WEAKEST]
            drawn = named + sorted(drawn[_WEAKEST:], key=lambda k: -totals[k])[:_MOST_LINES]
            intro += f" The {_WEAKEST} classes with the most missed rows are in colour."
        stated = probabilities[np.arange(len(weights)), answers.predicted]
        reliability = calibration(stated, answers.labels == answers.predicted, weights)
        happened = "How often the answer was right"

    roc, precision = [], []
    for label in sorted(drawn, key=lambda k: k in named):
        curve = cutoffs(probabilities[:, label], answers.labels == label, weights)
        text, colour = "", RULE
        if label in named:
            text = name(answers.classes[label]) if len(drawn) > 1 else "This model"
            own = len(answers.classes) <= DISTINCT_COLOURS
            colour = class_colour(label if own else named.index(label))
        roc.append(_line(text, np.r_[0, curve.false_alarms], np.r_[0, curve.recall], colour))
        # Each precision holds for all the recall that its cut-off added.
        steps = np.r_[0, np.repeat(curve.recall, 2)[:-1]], np.repeat(curve.precision, 2)
        precision.append(_line(text, *steps, colour))
    roc.append(Line("Guessing", [0, 1], [0, 1], GREY, dashed=True))
    if len(drawn) == 1:
        rate = totals[drawn[0]] / totals.sum()
        precision.append(Line("Guessing", [0, 1], [rate, rate], GREY, dashed=True))
    calibrated = [
        Line("This model", reliability[0].tolist(), reliability[1].tolist(), ACCENT, dots=True),
        Line("Ideal", [0, 1], [0, 1], GREY, dashed=True),
    ]
    blocks = [
        _chart(
            "roc",
            "ROC curve",
            "Nearer the top left is better: more found for fewer false alarms.",
            roc,
            ("False alarms", "Found (recall)"),
        ),
        _chart(
            "precision_recall",
            "Precision and recall",
            "Nearer the top right is better: still right as it finds more.",
            precision,
            ("Found (recall)", "Right when flagged (precision)"),
        ),
        _chart(
            "calibration",
            "Calibration",
            "Near the diagonal, its probabilities can be taken at face value.",
            calibrated,
            ("Stated probability", happened),
        ),
    ]
    intro += " The curves are those of the last period." * bool(earlier)
    return Section("How far its probabilities can be trusted", intro, blocks)


def _line(label: str, x: Floats, y: Floats, colour: str) -> Line:
    """With only the points on either side of a visible step."""
    moves = (np.diff(np.round(x * _STEPS)) != 0) | (np.diff(np.round(y * _STEPS)) != 0)
    kept = np.r_[True, moves] | np.r_[moves, True]
    return Line(label, x[kept].tolist(), y[kept].tolist(), colour)


def _chart(key: str, title: str, note: str, lines: list[Line], axes: tuple[str, str]) -> Block:
    x, y = (round_axis(each, 0, 1, "%") for each in axes)
    return Lines(name=key, title=title, note=note, lines=lines, x=x, y=y)
