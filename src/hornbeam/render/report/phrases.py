"""How the page words classes and scores."""

import math

from hornbeam.core.schema import Label
from hornbeam.core.wording import percent, printable, shortened
from hornbeam.evaluation.results import Metric

METRIC_NAMES: dict[Metric, str] = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "log_loss": "log loss",
}


def name(value: object) -> str:
    return shortened(printable(value), 60)


def class_name(label: Label, target: str) -> str:
    """A label such as 1 or "yes" says little without the target's name."""
    bare = isinstance(label, str) and len(label) > 3 and label.casefold() not in ("true", "false")
    return name(label) if bare or not target else f"{name(target)} = {name(label)}"


def is_share(metric: Metric) -> bool:
    return metric in ("accuracy", "balanced_accuracy")


def score_text(metric: Metric, score: float | None) -> str:
    if score is None or math.isnan(score):
        return "–"
    return percent(score, 1) if is_share(metric) else f"{score:.3f}"


def difference_text(metric: Metric, difference: float) -> str:
    """A difference of scores; for shares, in percentage points."""
    return (
        f"{round(100 * difference, 1) + 0:.1f}"
        if is_share(metric)
        else f"{round(difference, 3) + 0:.3f}"
    )


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
