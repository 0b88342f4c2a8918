"""The page's opening: how good the model is and what drives it, in plain words."""

import math
from dataclasses import dataclass

from hornbeam.evaluation.results import Evaluation, Importance, Scores
from hornbeam.explain.style import ACCENT, GREY
from hornbeam.explain.wording import counted, listed, percent
from hornbeam.report.blocks import Bar, Bars, Block
from hornbeam.report.phrases import class_name, name
from hornbeam.training.run import TrainingRun

_Z = 1.96  # standard errors in a 95% interval
_MOST_DRIVERS = 5
_WEAK_RECALL = 0.6
_FEW_ROWS = 100


@dataclass(frozen=True)
class Summary:
    verdict: str
    sentences: list[str]
    blocks: list[Block]
    cautions: list[str]


def summarise(run: TrainingRun) -> Summary:
    cautions = [str(giveaway) for giveaway in run.giveaways]
    if run.evaluation is None:
        why = "There were too few rows to set any aside, so how well it does is not known."
        return Summary("This model has not been tested.", [why], [], cautions)
    scores, drivers = run.evaluation.test, _drivers(run.evaluation)
    low, high = likely_range(scores.accuracy, scores.rows)
    decimals = int(max(scores.accuracy, scores.majority_accuracy) > 0.95 or high - low < 0.02)
    right, guess, least, most = (
        percent(share, decimals) for share in (scores.accuracy, scores.majority_accuracy, low, high)
    )
    if low > scores.majority_accuracy:
        verdict = f"The model is right {right} of the time, against {guess} for guessing."
    else:
        how = "less often than" if high < scores.majority_accuracy else "not clearly more than"
        verdict = f"The model is right {right} of the time, {how} guessing ({guess})."
    sentences = [
        basis(run),
        f"On more rows like these, expect between {least} and {most}.",
        "Guessing means always answering with the commonest class.",
    ]
    rights = [
        Bar("This model", scores.accuracy, percent(scores.accuracy, 1)),
        Bar("Guessing", scores.majority_accuracy, percent(scores.majority_accuracy, 1), GREY),
    ]
    note = _rarest_class(scores, run.model.target)
    blocks: list[Block] = [
        Bars(name="accuracy", title="How often it is right", note=note, bars=rights, whole=1)
    ]
    if drivers:
        note = f"It leans most on {listed([name(each.column) for each in drivers[:3]])}."
        bars = [Bar(name(each.column), each.mean, "", ACCENT) for each in drivers]
        blocks.append(Bars(name="drivers", title="What drives it", note=note, bars=bars))
    elif run.evaluation.importances:
        note = "No single column stands out: shuffling any one of them changes little."
        blocks.append(Block(name="drivers", title="What drives it", note=note))
    return Summary(verdict, sentences, blocks, cautions + _weaknesses(scores, run.model.target))


def basis(run: TrainingRun) -> str:
    """Which rows the scores come from."""
    assert run.evaluation is not None
    rows, method = counted(run.evaluation.test.rows, "row"), run.evaluation.method
    if run.evaluation.train_accuracy is not None:
        return f"That was measured on {rows} kept out of training ({method})."
    return (
        f"That was measured on the {rows} of the table given. If the model learned from any of "
        "them, it will do worse on new rows."
    )


def likely_range(share: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    prior = _Z**2 / rows
    reach = _Z * math.sqrt(max(0, share * (1 - share)) / rows + prior / (4 * rows))
    low, high = ((share + prior / 2 + side) / (1 + prior) for side in (-reach, reach))
    return round(low, 12), round(high, 12)


def _drivers(evaluation: Evaluation) -> list[Importance]:
    columns = evaluation.importances.columns if evaluation.importances else ()
    return [each for each in columns if each.mean > each.spread][:_MOST_DRIVERS]


def _rarest_class(scores: Scores, target: str) -> str:
    rarest = min((each for each in scores.per_class[::-1] if each.rows), key=lambda c: c.rows)
    return (
        f"It found {rarest.found:,} of the {counted(rarest.rows, 'row')} with "
        f"{class_name(rarest.label, target)}, and raised "
        f"{counted(rarest.predicted - rarest.found, 'false alarm')} for it."
        if len(scores.per_class) == 2
        else f"Counting all {len(scores.per_class):,} classes alike, it finds "
        f"{percent(scores.balanced_accuracy)} of each on average."
    )


def _weaknesses(scores: Scores, target: str) -> list[str]:
    notes = []
    weak = [each for each in scores.per_class if each.rows and (each.recall or 0) < _WEAK_RECALL]
    if weak:
        cases = [
            f"{class_name(each.label, target)} (found {each.found:,} of {each.rows:,})"
            for each in sorted(weak, key=lambda each: each.found - each.rows)
        ]
        notes.append(f"It often misses {listed(cases, 4)}.")
    if scores.rows < _FEW_ROWS:
        notes.append(f"With only {counted(scores.rows, 'row')} to test on, the scores are rough.")
    return notes
