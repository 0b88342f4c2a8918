"""The page's opening: how good the model is and what drives it, in plain words."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from hornbeam.core.wording import counted, listed, number_text, percent
from hornbeam.evaluation.metrics import likely_range
from hornbeam.evaluation.results import NO_BETTER_THAN_GUESSING, Decision, Evaluation, Scores
from hornbeam.model import Model
from hornbeam.render.findings import (
    TO_FIND_MORE,
    WEIGHTED,
    decision_sentence,
    drift_sentence,
    misses_most,
)
from hornbeam.render.report.blocks import Bar, Bars, Block
from hornbeam.render.report.data import contrast
from hornbeam.render.report.drivers import Drivers
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import ACCENT, GREY
from hornbeam.selection.leakage import MOST_NAMED
from hornbeam.selection.run import TrainingRun

_MOST_DRIVERS = 5
_WEAK_RECALL = 0.6
_CLEAR_GAIN = 0.1
_FEW_ROWS = 100


@dataclass(frozen=True)
class Summary:
    verdict: str
    sentences: list[str]
    blocks: list[Block]
    cautions: list[str]
    example: str = ""  # what the strongest driver does


def summarise(run: TrainingRun, drivers: Drivers) -> Summary:
    cautions = [str(leak) for leak in run.leaks[:MOST_NAMED]]
    if run.evaluation is None:
        why = "It could not be scored on rows set aside, so how well it does is not known."
        return Summary("This model has not been tested.", [why], [], cautions)
    evaluation, strongest = run.evaluation, next(iter(drivers.sizes), None)
    if evaluation.decision and evaluation.decision.threshold is not None:
        own = _of_cut_off(evaluation, evaluation.decision, run.model.target)
    else:
        own = (_of_classes if run.model.classes else _of_numbers)(evaluation, run.model)
    rows = evaluation.test.rows
    sentences = [f"That was measured on {counted(rows, 'row')}. {evaluation.basis}", *own.sentences]
    if evaluation.answers.weights is not None:
        sentences.append(WEIGHTED)
    cautions += own.cautions
    if run.drift and not run.drift.ok:
        cautions.append(drift_sentence(run.drift))
    if rows < _FEW_ROWS:
        cautions.append(f"With only {counted(rows, 'row')} to test on, the scores are rough.")
    return Summary(
        own.verdict if evaluation.beats_guessing else NO_BETTER_THAN_GUESSING,
        sentences,
        [*own.blocks, _drivers_block(drivers)],
        cautions,
        "" if strongest is None else contrast(run.data, strongest, run.model.target),
    )


def _of_numbers(evaluation: Evaluation, model: Model) -> Summary:
    scores, answers = evaluation.test, evaluation.answers
    error, guess = number_text(scores.mae, 3), number_text(scores.mean_mae, 3)
    verdict = f"The model is off by {error} on average, against {guess} for guessing."
    errors = np.abs(answers.labels - answers.predicted)
    half, most = np.quantile(
        errors, [0.5, 0.9], method="inverted_cdf", weights=answers.weights
    ).tolist()
    sentences = [
        f"Half of its answers were within {number_text(half, 3)}, and nine in ten within "
        f"{number_text(most, 3)}. Guessing means always answering with the mean."
    ]
    bars = [Bar("This model", scores.mae, error), Bar("Guessing", scores.mean_mae, guess, GREY)]
    return Summary(verdict, sentences, [Bars(name="error", title="Mean error", bars=bars)], [])


def _of_classes(evaluation: Evaluation, model: Model) -> Summary:
    target = model.target
    scores = evaluation.test
    low, high = likely_range(scores.accuracy, scores.rows)
    decimals = int(max(scores.accuracy, scores.majority_accuracy) > 0.95 or high - low < 0.02)
    right, guess, least, most = (
        percent(share, decimals) for share in (scores.accuracy, scores.majority_accuracy, low, high)
    )
    is_more_often_right = low > scores.majority_accuracy
    if is_more_often_right:
        verdict = f"The model is right {right} of the time, against {guess} for guessing."
    else:
        how = "less often than" if high < scores.majority_accuracy else "not clearly more than"
        verdict = (
            "The model tells likelier rows from less likely ones "
            f"(ROC AUC {scores.roc_auc or 0.5:.2f}), "
            f"but is right {right} of the time, {how} guessing ({guess})."
        )
    sentences = [
        f"On more rows like these, expect between {least} and {most}.",
        "Guessing means always answering with the commonest class.",
    ]
    chance = 1 / sum(each.rows > 0 for each in scores.per_class)
    if not is_more_often_right and scores.balanced_accuracy > chance + _CLEAR_GAIN:
        sentences.append(
            "Guessing never finds a rarer class, though: counting each class alike, the model "
            f"scores {percent(scores.balanced_accuracy)} against {percent(chance)}."
        )
    rights = [
        Bar("This model", scores.accuracy, percent(scores.accuracy, 1)),
        Bar("Guessing", scores.majority_accuracy, percent(scores.majority_accuracy, 1), GREY),
    ]
    note = _found(scores, target, evaluation.answers.target.positive)
    blocks: list[Block] = [
        Bars(name="accuracy", title="How often it is right", note=note, bars=rights, whole=1)
    ]
    return Summary(
        verdict,
        sentences,
        blocks,
        _weaknesses(scores, target) + [TO_FIND_MORE] * misses_most(evaluation),
    )


def _of_cut_off(evaluation: Evaluation, decision: Decision, target: str) -> Summary:
    """A cut-off gives up accuracy on purpose, so the page leads with what it was chosen for."""
    scores, answers, label = (
        evaluation.test,
        evaluation.answers,
        class_name(decision.positive, target),
    )
    positive = cast(int, answers.target.positive)
    sought, sentences = scores.per_class[positive], [decision_sentence(decision)]
    flagged = float(np.mean(answers.predicted == positive))
    verdict = (
        f"The model flags {percent(flagged)} of the rows, and finds {percent(sought.recall or 0)} "
        f"of those with {label}."
    )
    base_rate = float(np.average(answers.labels == positive, weights=answers.weights))
    key, title = "precision", f"Share of rows with {label}"
    shares = [("Flagged rows", sought.precision or 0, ACCENT), ("All rows", base_rate, GREY)]
    bars = [Bar(rows, share, percent(share, 1), colour) for rows, share, colour in shares]
    if decision.cost is not None and decision.guessing_cost is not None:
        cost, guess = number_text(decision.cost), number_text(decision.guessing_cost)
        verdict += f" Its mistakes cost {cost}, against {guess} for guessing."
        sentences.append("Guessing means flagging every row or none, whichever is cheaper.")
        key, title = "cost", "Cost of the mistakes"
        bars = [
            Bar("This model", decision.cost, cost),
            Bar("Guessing", decision.guessing_cost, guess, GREY),
        ]
    chart = Bars(name=key, title=title, note=_found(scores, target, positive), bars=bars)
    return Summary(verdict, sentences, [chart], [])


def _drivers_block(drivers: Drivers) -> Block:
    key, title = "drivers", "What drives it"
    columns = list(drivers.sizes)[:_MOST_DRIVERS]
    if not columns:
        return Block(name=key, title=title, note="No column makes a clear difference.")
    names = listed([name(column) for column in columns[:3]])
    note = f"It leans most on {names}."
    if not drivers.needed:
        note = f"It could do without any one column, but {names} move its answers most."
    bars = [Bar(name(column), drivers.sizes[column], "") for column in columns]
    return Bars(name=key, title=title, note=note, bars=bars)


def _found(scores: Scores, target: str, positive: int | None) -> str:
    sought = scores.per_class[positive or 0]
    return (
        f"It found {sought.found:,} of the {counted(sought.rows, 'row')} with "
        f"{class_name(sought.label, target)}, and raised "
        f"{counted(sought.predicted - sought.found, 'false alarm')} for it."
        if positive is not None
        else f"Counting all {len(scores.per_class):,} classes alike, it finds "
        f"{percent(scores.balanced_accuracy)} of each on average."
    )


def _weaknesses(scores: Scores, target: str) -> list[str]:
    notes = []
    if len(scores.per_class) > 2 and isinstance(scores.per_class[0].label, str):
        target = ""  # a list of names reads well enough alone
    weak = [each for each in scores.per_class if each.rows and (each.recall or 0) < _WEAK_RECALL]
    if weak:
        cases = [
            f"{class_name(each.label, target)} (found {each.found:,} of {each.rows:,})"
            for each in sorted(weak, key=lambda each: each.found - each.rows)
        ]
        notes.append(f"It often misses {listed(cases, 4)}.")
    return notes
