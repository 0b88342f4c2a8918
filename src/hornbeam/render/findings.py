"""Sentences and tables that the terminal and the page both show."""

from collections.abc import Sequence
from typing import TypeAlias

from hornbeam.core.wording import counted, listed, number_text, percent, printable
from hornbeam.drift import Drift
from hornbeam.evaluation.metrics import METRICS
from hornbeam.evaluation.results import Decision, Evaluation, NumberScores, Scores, Subgroups

Cells: TypeAlias = tuple[list[str], list[list[str]]]  # a header and rows

WEIGHTED = "Shares and scores are weighted; counts are of rows."
TO_FIND_MORE = "To find more, set a cut-off in training: --costs, --flag-share or --threshold."
_FEW_FOUND = 0.6
_MOST_COLUMNS = 15


def misses_most(evaluation: Evaluation) -> bool:
    """Whether a lower cut-off would be worth a look."""
    positive = evaluation.answers.target.positive
    recall = None if positive is None else evaluation.test.per_class[positive].recall
    return evaluation.beats_guessing and recall is not None and recall < _FEW_FOUND


def decision_sentence(decision: Decision) -> str:
    answer = f"The answer is {printable(decision.positive)}"
    if decision.threshold is None:
        return f"{answer} where that is the likelier class. Other cut-offs would give:"
    cost = "" if decision.cost is None else f" The scored rows cost {number_text(decision.cost)}."
    return f"{answer} from a probability of {decision.threshold:g} up, {decision.rule}.{cost}"


def guessing_cost_sentence(decision: Decision) -> str:
    if decision.guessing_cost is None:
        return ""
    cost = number_text(decision.guessing_cost)
    return f"The cheaper of flagging every row and flagging none costs {cost}."


def cut_off_table(decision: Decision) -> Cells:
    header = ["cut-off", "flagged", "precision", "recall", "lift", "cost", ""]
    used = 0.5 if decision.threshold is None else decision.threshold
    rows = [
        [
            f"{one.threshold:g}",
            *(_share(share) for share in (one.flagged, one.precision, one.recall)),
            "-" if one.lift is None else f"{one.lift:.1f}",
            "-" if one.cost is None else number_text(one.cost),
            "in use" * (one.threshold == used),
        ]
        for one in decision.cut_offs
    ]
    if decision.cost is None:
        for row in (header, *rows):
            del row[5]
    return header, rows


def period_table(periods: Sequence[Scores | NumberScores]) -> Cells:
    # Each column's title, with its field and its metric.
    shown = {"RMSE": ("rmse", "rmse"), "guessing": ("mean_rmse", "rmse"), "R²": ("r2", "r2")}
    if isinstance(periods[0], Scores):
        shown = {
            "accuracy": ("accuracy", "accuracy"),
            "guessing": ("majority_accuracy", "accuracy"),
            "ROC AUC": ("roc_auc", "roc_auc"),
            "log loss": ("log_loss", "log_loss"),
        }
    return ["period", "rows", *shown], [
        [
            str(number),
            f"{scores.rows:,}",
            *(METRICS[metric].text(getattr(scores, field)) for field, metric in shown.values()),
        ]
        for number, scores in enumerate(periods, 1)
    ]


def subgroup_table(result: Subgroups) -> Cells:
    metric, has_recall = (
        METRICS[result.metric],
        any(one.recall is not None for one in result.groups),
    )
    header = [result.column, "rows", metric.title, "95% interval", "guessing"]
    return header + ["recall"] * has_recall, [
        [
            one.value,
            f"{one.rows:,}",
            metric.text(one.score),
            "too few rows"
            if one.low is None
            else f"{metric.text(one.low)} to {metric.text(one.high)}",
            metric.text(one.guessing),
            *[_share(one.recall)] * has_recall,
        ]
        for one in result.groups
    ]


def drift_sentence(drift: Drift) -> str:
    rows, moved = counted(drift.rows, "row"), [one.column for one in drift.columns if one.moved]
    if moved:
        return f"These {rows} are unlike the training rows in {listed(moved)}."
    limit = f" With so few rows, a shift of up to {percent(min(1, drift.noise))} could be chance."
    return f"In these {rows}, no column that the model uses has clearly moved." + limit * (
        drift.noise > 0.2
    )


def drift_table(drift: Drift) -> Cells:
    most = max(_MOST_COLUMNS, sum(one.moved for one in drift.columns))
    return ["column", "", "largest change", "shift", "reliance"], [
        [one.column, "moved" * one.moved, one.change, percent(one.shift), percent(one.reliance)]
        for one in drift.columns[:most]
    ]


def _share(share: float | None) -> str:
    return "-" if share is None else percent(share, 1)
