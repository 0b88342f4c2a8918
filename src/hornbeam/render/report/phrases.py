"""How the page words classes and scores."""

import math

from hornbeam.core.schema import Label
from hornbeam.core.wording import number_text, percent, printable, shortened
from hornbeam.evaluation.metrics import METRICS


def name(value: object) -> str:
    """Whole, as the page wraps its text and long names may differ anywhere; up to a limit."""
    return shortened(printable(value), 1000)


def class_name(label: Label, target: str) -> str:
    """A label such as 1 or "yes" says little without the target's name."""
    bare = isinstance(label, str) and len(label) > 3 and label.casefold() not in ("true", "false")
    return name(label) if bare or not target else f"{name(target)} = {name(label)}"


def score_text(metric: str, score: float | None) -> str:
    if score is None or math.isnan(score):
        return "–"
    return percent(score, 1) if METRICS[metric].is_share else METRICS[metric].text(score)


def difference_text(metric: str, difference: float) -> str:
    """A difference of scores; for shares, in percentage points."""
    if METRICS[metric].has_units:
        return number_text(difference, 3)
    return (
        f"{round(100 * difference, 1) + 0:.1f}"
        if METRICS[metric].is_share
        else f"{difference:z.{4 if metric == 'brier' else 3}f}"
    )
