"""Whether a model has learned anything, and from which columns."""

from dataclasses import replace
from typing import NamedTuple

from hornbeam.core.summary import some_rows
from hornbeam.explain.explanations import Explanations
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.structure import Ensemble
from hornbeam.selection.run import TrainingRun

_FEWEST_EXPLAINED, _MOST_EXPLAINED = 128, 500
# Explaining takes time in proportion to the nodes times the rows.
_MOST_NODES, _MOST_VISITS = 150_000, 10_000_000
_MOST_LEAF_VALUES = 5_000_000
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
    sizes = explained_sample(run)[0].summary()
    return Drivers({column: size for column, size in sizes.items() if size > 0}, False)


def is_quick_to_explain(model: Model) -> bool:
    """Boosted trees cannot be sampled, and with many classes each leaf holds many values."""
    trees = model.predictor
    return not isinstance(trees, Boosted) or len(trees.values.values) <= _MOST_LEAF_VALUES


def explained_sample(run: TrainingRun) -> tuple[Explanations, str]:
    """As many rows as can be explained quickly, and a sentence on any trees that are left out."""
    model, rows, remark = run.model, _MOST_EXPLAINED, ""
    if isinstance(trees := model.predictor, Ensemble):
        affordable = max(1, len(trees) * _MOST_NODES // len(trees.nodes.column))
        if isinstance(trees, Forest) and affordable < len(trees):
            remark = f"Of the {len(trees):,} trees, {affordable:,} were used."
            model = replace(model, predictor=(trees := trees.first(affordable)))
        rows = min(rows, max(_FEWEST_EXPLAINED, _MOST_VISITS // len(trees.nodes.column)))
    return Explanations(model, some_rows(run.data.matrix, rows)), remark
