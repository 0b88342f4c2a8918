"""Whether a model has learned anything, and from which columns."""

from typing import NamedTuple

import numpy as np

from hornbeam.explain.explanations import Explanations
from hornbeam.selection.run import TrainingRun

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
    least = _LEAST_RISE * run.data.target.impurity_unit(run.data.labels) ** 0.5
    needed = {each.column: each.mean for each in columns if each.mean > max(2 * each.spread, least)}
    if needed:
        return Drivers(needed, True)
    matrix = run.data.matrix
    explained = Explanations(run.model, matrix[:: len(matrix) // _EXPLAINED_ROWS + 1])
    sizes = np.abs(explained.contributions).mean(axis=0)
    order = np.argsort(-sizes, kind="stable")
    return Drivers({explained.columns[i]: float(sizes[i]) for i in order if sizes[i] > 0}, False)
