"""Fitting a tree or a forest: from its settings to the rows and rules that the kernels take."""

import math

import numpy as np

from hornbeam.core.checks import is_whole, require
from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_ROWS
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats
from hornbeam.core.threads import count_threads
from hornbeam.kernels.growing.rank import sort_by_class
from hornbeam.kernels.growing.state import GrowthRules, SortedRows
from hornbeam.kernels.runtime.keys import keys_of
from hornbeam.kernels.runtime.pointers import allocate
from hornbeam.learners.data import TrainingData
from hornbeam.learners.settings import ForestSettings
from hornbeam.learners.trees.growing import Growth
from hornbeam.learners.trees.ranking import empty_columns, stable_order
from hornbeam.learners.weights import class_factors, row_weights
from hornbeam.predictors.forest import ClassForest, Forest, NumberForest
from hornbeam.predictors.tree import Criterion

_UNLIMITED = 2**31
_EXACT_TOTAL = 2**26  # below this, products of two whole weights fit a float
_LEAST_KEPT = 0.1


def fit_trees(
    settings: ForestSettings, data: TrainingData, trees: range, progress: Progress | None
) -> Forest:
    growth = prepare(settings, data)
    nodes, votes = growth.grow(trees, count_threads(settings["n_jobs"]), progress)
    shape = growth.table.ranked.category_counts, data.target.n_outputs
    if not data.classes:
        return NumberForest(nodes, *shape, votes).pruned(settings["ccp_alpha"])
    criterion: Criterion = "entropy" if growth.rules.entropy else "gini"
    forest = ClassForest(nodes, *shape, votes, criterion, settings.get("voting", "soft"))
    return forest.pruned(settings["ccp_alpha"])


def prepare(settings: ForestSettings, data: TrainingData) -> Growth:
    """The columns are not yet ranked. Settings for forests or for classes may be absent."""
    check_size(data)
    if data.classes:
        factors = class_factors(settings["class_weight"], data)
        keep = _keep_probabilities(settings, factors, data)
        table = _sort_by_class(data, row_weights(factors / keep, data))
    else:
        keep, table = np.ones(1), _sort_by_target(data)
    n_rows = table.ranked.n_rows
    draws = _count_draws(settings, n_rows)
    own = table.weights[:n_rows]
    heaviest = float(own.max())
    if not math.isfinite(heaviest * max(draws, n_rows)):
        raise InputError("The weights are too large to add up. Divide them all by one number.")
    total = heaviest * draws or own.sum()
    whole = bool(total < _EXACT_TOTAL and (own == np.rint(own)).all())
    unit = 1.0 if whole else math.ldexp(1, math.frexp(heaviest)[1] - 1)
    if not whole:
        np.maximum(own / unit, 2.0**-900, out=own)

    entropy, max_depth = settings["criterion"] in ("entropy", "log_loss"), settings["max_depth"]
    min_leaf = count_rows(settings["min_samples_leaf"], n_rows)
    per_split = count_columns(settings["max_features"], len(data.features))
    by_tree = settings.get("feature_sampling") == "tree"
    rules = GrowthRules(
        entropy=entropy,
        first_seen=settings.get("ties") == "first_seen",
        whole_weights=whole,
        weights_are_repeats=whole and not draws and settings.get("class_weight") is None,
        max_depth=_UNLIMITED if max_depth is None else min(int(max_depth), _UNLIMITED),
        max_leaves=min(int(settings["max_leaf_nodes"] or 0), _UNLIMITED),
        min_rows_split=max(count_rows(settings["min_samples_split"], n_rows), 2 * min_leaf),
        min_rows_leaf=min_leaf,
        min_weight_share=float(settings["min_weight_fraction_leaf"]),
        min_gain_share=float(settings["min_impurity_decrease"]) * (math.log(2) if entropy else 1),
        columns_per_tree=per_split if by_tree else len(data.features),
        columns_per_split=per_split,
        draws=draws,
        thinned=bool((keep < 1).any()),
        keep=keep,
        seed=int(settings["random_state"]) % 2**63,
    )
    return Growth(data, table, rules, unit)


def _keep_probabilities(settings: ForestSettings, factors: Floats, data: TrainingData) -> Floats:
    """In a bootstrap, class weights work partly by dropping draws of the lighter classes.

    Weights alone barely move a tree that grows until its leaves are pure. Drawing the heavier
    classes more often would, but would leave none of their rows out of bag. The draws that
    stay weigh more by as much, so each class has its full weight on average.
    """
    if not settings.get("bootstrap") or settings["class_weight"] is None:
        return np.ones(len(factors))
    return np.clip(factors / (factors[data.labels].max() or 1.0), _LEAST_KEPT, 1)


def _sort_by_class(data: TrainingData, weights: Floats) -> SortedRows:
    """A row with no weight is left out, as if it were absent."""
    table = _empty_table(data, int(np.count_nonzero(weights)))
    sort_by_class(data.labels.astype(np.int16), weights, table)
    return table


def _sort_by_target(data: TrainingData) -> SortedRows:
    order = stable_order(keys_of(data.labels))
    if data.weights is not None:
        order = order[data.weights[order] > 0]
    n_rows = len(order)
    table = _empty_table(data, n_rows)._replace(targets=allocate(n_rows, np.float64))
    table.ranked.origins[:], table.class_ends[0] = order, n_rows
    table.weights[:n_rows] = 1 if data.weights is None else data.weights[order]
    table.targets[:n_rows] = data.labels[order]
    return table


def _empty_table(data: TrainingData, n_rows: int) -> SortedRows:
    return SortedRows(
        ranked=empty_columns(data, n_rows),
        uninformative=np.zeros(len(data.features), np.uint8),
        labels=np.zeros(n_rows, np.int16),
        class_ends=np.zeros(data.target.n_outputs, np.int32),
        weights=allocate(n_rows, np.float64),
        targets=np.empty(0),
    )


def _count_draws(settings: ForestSettings, n_rows: int) -> int:
    if not settings.get("bootstrap"):
        return 0
    given = settings["max_samples"] or 1.0
    draws = int(given) if is_whole(given, 1) else max(1, int(given * n_rows))
    require("max_samples", given, draws <= 100 * n_rows, "at most 100 times the rows")
    return draws


def count_rows(setting: float, n_rows: int) -> int:
    return min(int(setting) if is_whole(setting, 1) else math.ceil(setting * n_rows), _UNLIMITED)


def count_columns(setting: float | str | None, n_columns: int) -> int:
    if setting is None:
        return n_columns
    if isinstance(setting, str):
        return max(1, int(math.sqrt(n_columns) if setting == "sqrt" else math.log2(n_columns)))
    return min(
        n_columns, int(setting) if is_whole(setting, 1) else max(1, int(setting * n_columns))
    )


def check_size(data: TrainingData) -> None:
    if not data.matrix.size:
        raise InputError("A tree needs at least one row and one column to learn from.")
    most_categories = max(len(feature.categories or ()) for feature in data.features)
    for things, size, limit in (
        ("rows", len(data.matrix), MAX_ROWS),
        ("classes", len(data.classes), MAX_CLASSES),
        ("categories in a column", most_categories, MAX_CATEGORIES),
    ):
        if size > limit:
            raise InputError(f"The table has {size:,} {things}, and the limit is {limit:,}.")
