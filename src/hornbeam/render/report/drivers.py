"""Whether a model has learned anything, and from which columns."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.explain.explanations import Explanations
from hornbeam.selection.run import TrainingRun

_Z = 1.96  # standard errors in a 95% interval
_EXPLAINED_ROWS = 64
_LEAST_RISE = 1e-4


class Drivers(NamedTuple):
    sizes: dict[str, float]  # the strongest first; only columns that count
    needed: bool  # whether the model does clearly worse without each


def find_drivers(run: TrainingRun) -> Drivers:
    """By permutation importance; or by SHAP, where a good model could spare any one column."""
    importances = run.evaluation.importances if run.evaluation else None
    columns = importances.columns if importances else ()
    if not (run.evaluation and run.evaluation.beats_guessing):
        return Drivers({}, True)
    needed = {
        each.column: each.mean for each in columns if each.mean > max(2 * each.spread, _LEAST_RISE)
    }
    if needed:
        return Drivers(needed, True)
    matrix = run.data.matrix
    explained = Explanations(run.model, matrix[:: len(matrix) // _EXPLAINED_ROWS + 1])
    sizes = np.abs(explained.contributions).mean(axis=0)
    order = np.argsort(-sizes, kind="stable")
    return Drivers({explained.columns[i]: float(sizes[i]) for i in order if sizes[i] > 0}, False)


def likely_range(share: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    prior = _Z**2 / rows
    reach = _Z * math.sqrt(max(0, share * (1 - share)) / rows + prior / (4 * rows))
    low, high = ((share + prior / 2 + side) / (1 + prior) for side in (-reach, reach))
    return round(low, 12), round(high, 12)
