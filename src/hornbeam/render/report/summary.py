"""The page's opening: how good the model is and what drives it, in plain words."""

from dataclasses import dataclass

from hornbeam.core.wording import counted, listed, percent
from hornbeam.evaluation.results import NO_BETTER_THAN_GUESSING, Scores
from hornbeam.render.report.blocks import Bar, Bars, Block
from hornbeam.render.report.data import contrast
from hornbeam.render.report.drivers import Drivers, likely_range
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import GREY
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
    scores = run.evaluation.test
    low, high = likely_range(scores.accuracy, scores.rows)
    decimals = int(max(scores.accuracy, scores.majority_accuracy) > 0.95 or high - low < 0.02)
    right, guess, least, most = (
        percent(share, decimals) for share in (scores.accuracy, scores.majority_accuracy, low, high)
    )
    is_more_often_right = low > scores.majority_accuracy
    if not run.evaluation.beats_guessing:
        verdict = NO_BETTER_THAN_GUESSING
    elif is_more_often_right:
        verdict = f"The model is right {right} of the time, against {guess} for guessing."
    else:
        how = "less often than" if high < scores.majority_accuracy else "not clearly more than"
        verdict = (
            f"The model tells likelier rows from less likely ones (ROC AUC {scores.roc_auc:.2f}), "
            f"but is right {right} of the time, {how} guessing ({guess})."
        )
    sentences = [
        f"That was measured on {counted(scores.rows, 'row')}. {run.evaluation.basis}",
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
    note = _rarest_class(scores, run.model.target)
    blocks: list[Block] = [
        Bars(name="accuracy", title="How often it is right", note=note, bars=rights, whole=1)
    ]
    blocks.append(_drivers_block(drivers))
    target, strongest = run.model.target, next(iter(drivers.sizes), None)
    example = "" if strongest is None else contrast(run.data, strongest, target)
    return Summary(verdict, sentences, blocks, cautions + _weaknesses(scores, target), example)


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
    if len(scores.per_class) > 2 and isinstance(scores.per_class[0].label, str):
        target = ""  # a list of names reads well enough alone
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
