"""Learning one decision tree."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from hornbeam.core.checks import is_number, is_share, is_whole, require, require_choice
from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_ROWS
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats
from hornbeam.core.threads import count_threads
from hornbeam.kernels.growing.grow import grow
from hornbeam.kernels.growing.state import GrowthRules, Ranked
from hornbeam.kernels.runtime.jit import was_just_compiled
from hornbeam.learners.base import Learner
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.growing import Growth
from hornbeam.learners.trees.many_categories import regularise_many_categories
from hornbeam.learners.trees.ranking import rank_columns, sort_rows
from hornbeam.learners.weights import ClassWeight, class_factors, row_weights
from hornbeam.predictors.forest import Forest, Ties, Voting
from hornbeam.predictors.nodes import Nodes
from hornbeam.predictors.tree import Criterion

MaxFeatures: TypeAlias = int | float | Literal["sqrt", "log2"] | None

_UNLIMITED = 2**31
_EXACT_TOTAL = 2**26  # below this, products of two whole weights fit a float


@dataclass(frozen=True, kw_only=True)
class TreeLearner(Learner):
    name: ClassVar[str] = "tree"
    criterion: Criterion | Literal["log_loss"] = "gini"
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: MaxFeatures = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    class_weight: ClassWeight = None
    ties: Ties = "class_order"

    def __post_init__(self) -> None:
        require_choice("criterion", self.criterion, ("gini", "entropy", "log_loss"))
        require_choice("ties", self.ties, ("class_order", "first_seen"))
        for name, least in (("max_depth", 0), ("max_leaf_nodes", 2)):
            holds = getattr(self, name) is None or is_whole(getattr(self, name), least)
            require(name, getattr(self, name), holds, f"None or a whole number from {least} up")
        for name, least in (("min_samples_split", 2), ("min_samples_leaf", 1)):
            holds = is_whole(getattr(self, name), least) or is_share(getattr(self, name))
            require(
                name,
                getattr(self, name),
                holds,
                f"a whole number from {least} up, or a share of the rows",
            )
        for name in ("min_impurity_decrease", "ccp_alpha"):
            require(
                name, getattr(self, name), is_number(getattr(self, name), 0), "a number from 0 up"
            )
        holds = is_number(self.min_weight_fraction_leaf, 0, 0.5)
        require(
            "min_weight_fraction_leaf",
            self.min_weight_fraction_leaf,
            holds,
            "a number from 0 to 0.5",
        )
        value = self.max_features
        holds = value in (None, "sqrt", "log2") or is_whole(value, 1) or is_share(value)
        require(
            "max_features",
            self.max_features,
            holds,
            '"sqrt", "log2", None, a count or a share of columns',
        )
        require(
            "random_state",
            self.random_state,
            is_whole(self.random_state, 0),
            "a whole number from 0 up",
        )

    def fit(self, data: TrainingData, progress: Progress | None = None) -> Forest:
        return self.grow(data, range(1), progress)

    def grow(self, data: TrainingData, trees: range, progress: Progress | None = None) -> Forest:
        """Only these trees. Each is the same whichever others grow with it."""
        growth, threads = self.prepare(data), count_threads(self.n_jobs)
        rank_columns(data, growth.ranked, threads)
        regularise_many_categories(growth.ranked, growth.rules.weights_are_repeats)
        nodes = Nodes.join(growth.trees(trees, threads, progress))
        if was_just_compiled(grow):
            from hornbeam.api.warm_up import compile_remaining_kernels

            compile_remaining_kernels()
        counts, n_classes = growth.ranked.category_counts, len(data.classes)
        criterion: Criterion = "gini" if self.criterion == "gini" else "entropy"
        forest = Forest(nodes, counts, n_classes, criterion, self._voting, self.ties)
        if n_leaves := self.max_leaf_nodes:
            forest = forest.map(lambda tree: tree.best_first(n_leaves))
        return forest.pruned(self.ccp_alpha)

    def prepare(self, data: TrainingData) -> Growth:
        """The rows and rules of a fit, with the columns not yet ranked."""
        _check_size(data)
        factors = class_factors(self.class_weight, data)
        keep = self._keep_probabilities(factors, data)
        weights = row_weights(factors / keep, data)
        ranked = sort_rows(data, weights)
        rules = self._rules(ranked, keep)
        own = ranked.weights[: ranked.n_rows]
        heaviest = float(own.max())
        if not math.isfinite(heaviest * max(rules.draws, ranked.n_rows)):
            raise InputError("The weights are too large to add up. Divide them all by one number.")
        total = heaviest * rules.draws or own.sum()
        whole = bool(total < _EXACT_TOTAL and (own == np.rint(own)).all())
        unit = 1.0 if whole else math.ldexp(1, math.frexp(heaviest)[1] - 1)
        if not whole:
            np.maximum(own / unit, 2.0**-900, out=own)
        repeats = whole and not rules.draws and self.class_weight is None
        rules = rules._replace(whole_weights=whole, weights_are_repeats=repeats)
        return Growth(np.asarray(data.matrix, np.float64), ranked, rules, unit)

    @property
    def _voting(self) -> Voting:
        return "soft"

    def _keep_probabilities(self, factors: Floats, data: TrainingData) -> Floats:
        return np.ones(len(factors))

    def _rules(self, ranked: Ranked, keep: Floats) -> GrowthRules:
        min_leaf = _count_rows(self.min_samples_leaf, ranked.n_rows)
        min_split = max(_count_rows(self.min_samples_split, ranked.n_rows), 2 * min_leaf)
        depths = (self.max_depth, self.max_leaf_nodes and self.max_leaf_nodes - 1, _UNLIMITED)
        entropy = self.criterion != "gini"
        return GrowthRules(
            entropy=entropy,
            first_seen=self.ties == "first_seen",
            whole_weights=False,
            weights_are_repeats=False,
            max_depth=min(int(depth) for depth in depths if depth is not None),
            min_rows_split=min_split,
            min_rows_leaf=min_leaf,
            min_weight_share=float(self.min_weight_fraction_leaf),
            min_gain_share=float(self.min_impurity_decrease) * (math.log(2) if entropy else 1),
            columns_per_tree=ranked.n_columns,
            columns_per_split=_count_columns(self.max_features, ranked.n_columns),
            draws=0,
            thinned=bool((keep < 1).any()),
            keep=keep,
            seed=int(self.random_state) % 2**63,
        )


def _count_rows(setting: int | float, n_rows: int) -> int:
    return min(int(setting) if is_whole(setting, 1) else math.ceil(setting * n_rows), _UNLIMITED)


def _count_columns(setting: MaxFeatures, n_columns: int) -> int:
    if setting is None:
        return n_columns
    if isinstance(setting, str):
        return max(1, int(math.sqrt(n_columns) if setting == "sqrt" else math.log2(n_columns)))
    return min(
        n_columns, int(setting) if is_whole(setting, 1) else max(1, int(setting * n_columns))
    )


def _check_size(data: TrainingData) -> None:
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
