"""Whether a model has learned anything, and from which columns."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.evaluation.results import Scores
from hornbeam.explain.explanations import Explanations
from hornbeam.selection.run import TrainingRun

_Z = 1.96  # standard errors in a 95% interval
_EXPLAINED_ROWS = 64


class Drivers(NamedTuple):
    sizes: dict[str, float]  # the strongest first; only columns that count
    needed: bool  # whether the model does clearly worse without each


def find_drivers(run: TrainingRun) -> Drivers:
    """By permutation importance; or by SHAP, where a good model could spare any one column."""
    importances = run.evaluation.importances if run.evaluation else None
    columns = importances.columns if importances else ()
    # A row or two that change their answer are chance.
    least = 2 / importances.rows if importances else 0
    needed = {each.column: each.mean for each in columns if each.mean > max(each.spread, least)}
    if needed or not (run.evaluation and beats_guessing(run.evaluation.test)):
        return Drivers(needed, True)
    matrix = run.data.matrix
    explained = Explanations(run.model, matrix[:: len(matrix) // _EXPLAINED_ROWS + 1])
    sizes = np.abs(explained.contributions).mean(axis=0)
    order = np.argsort(-sizes, kind="stable")
    return Drivers({explained.columns[i]: float(sizes[i]) for i in order if sizes[i] > 0}, False)


def beats_guessing(scores: Scores) -> bool:
    return likely_range(scores.accuracy, scores.rows)[0] > scores.majority_accuracy


def likely_range(share: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    prior = _Z**2 / rows
    reach = _Z * math.sqrt(max(0, share * (1 - share)) / rows + prior / (4 * rows))
    low, high = ((share + prior / 2 + side) / (1 + prior) for side in (-reach, reach))
    return round(low, 12), round(high, 12)
