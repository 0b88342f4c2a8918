"""The decision tree and the random forest as scikit-learn classifiers."""

from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Floats, Indices
from hornbeam.estimators.base import Classifier
from hornbeam.explain.nodes import TreeNode, describe_nodes
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.forest import Bag, ForestLearner
from hornbeam.learners.trees.tree import MaxFeatures, TreeLearner
from hornbeam.learners.weights import ClassWeight
from hornbeam.predictors.forest import Forest, Ties, Voting
from hornbeam.predictors.tree import Criterion, Tree
from hornbeam.render.models import tree_text


class _Trees(Classifier):
    takes_missing = True

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the decrease in impurity."""
        schema = self._model.schema
        widths = [len(column.features) for column in schema.columns]
        return np.add.reduceat(self._forest.importances, np.cumsum(widths) - widths)

    @property
    def n_classes_(self) -> int:
        return len(self._model.classes)

    def apply(self, X: Any) -> Indices:
        """The leaf that each row ends in; for a forest, rows by trees."""
        return self._forest.leaves(self._encode(X), self.n_jobs)

    @property
    def _forest(self) -> Forest:
        return cast(Forest, self._model.predictor)

    def _keep_settings(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})


class DecisionTreeClassifier(_Trees):
    """Exact CART in float64, with missing values and sets of categories.

    The parameters are scikit-learn's, with `n_jobs` and `ties`: a tied vote goes to the first class
    in sorted order ("class_order"), or to that of the leaf's earliest row ("first_seen").
    """

    learner_type = TreeLearner

    def __init__(
        self,
        *,
        criterion: Criterion = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        class_weight: ClassWeight = None,
        ties: Ties = "class_order",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_settings(locals())

    @property
    def tree_(self) -> Tree:
        """The tree as arrays with an entry for each node."""
        return self._forest.only_tree

    def nodes(self) -> list[TreeNode]:
        """The nodes in preorder, in the names of the columns, categories and classes."""
        return describe_nodes(self.tree_, self._model.features, self._model.classes)

    def to_text(self) -> str:
        return tree_text(self.tree_, self._model.features, self._model.classes)

    def get_depth(self) -> int:
        return len(self.tree_.levels) - 1

    def get_n_leaves(self) -> int:
        return len(self._forest.nodes.rows)

    def apply(self, X: Any) -> Indices:
        return super().apply(X)[:, 0]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Each `ccp_alpha` at which the tree shrinks, and its leaves' impurity from there on."""
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        alphas, step = np.unique(tree.collapse_alpha, return_inverse=True)
        unpruned = (tree.impurity * tree.weight)[tree.is_leaf].sum() / tree.weight[0]
        return Bunch(ccp_alphas=alphas, impurities=unpruned + np.bincount(step, tree.gain).cumsum())


class RandomForestClassifier(_Trees):
    """A forest of exact trees, the same for a seed on any number of threads.

    The parameters are scikit-learn's, with `ties` as for a tree, `voting` ("soft" or "hard") and
    `feature_sampling`: draw `max_features` columns for each "split", or once for each "tree".
    """

    learner_type = ForestLearner
    oob_score: Any

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: Criterion = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        class_weight: ClassWeight = None,
        ties: Ties = "class_order",
        bootstrap: bool = True,
        max_samples: int | float | None = None,
        oob_score: bool = False,
        feature_sampling: Literal["split", "tree"] = "split",
        voting: Voting = "soft",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_settings(locals())

    def learner(self) -> ForestLearner:
        learner = cast(ForestLearner, super().learner())
        if self.oob_score and not learner.bootstrap:
            raise InputError("oob_score needs bootstrap=True: without it no row is out of bag.")
        return learner

    @property
    def estimators_(self) -> list[DecisionTreeClassifier]:
        """Each tree as a fitted classifier that takes the forest's input."""
        model, names = self._model, DecisionTreeClassifier().get_params()
        shared = {
            name: value
            for name, value in vars(self).items()
            if name in names or name in ("classes_", "n_features_in_", "feature_names_in_")
        }
        trees = [DecisionTreeClassifier() for _ in range(len(self._forest))]
        for estimator, tree in zip(trees, self._forest, strict=True):
            alone = replace(self._forest, nodes=tree.nodes, voting="soft")
            estimator.__dict__.update(shared, model_=replace(model, predictor=alone))
        return trees

    @property
    def estimators_samples_(self) -> list[Indices]:
        """Each tree's rows, each as often as it was drawn."""
        return [np.repeat(np.arange(len(bag.counts)), bag.counts) for bag in self._bags()]

    @property
    def estimators_features_(self) -> list[Indices]:
        """The columns that each tree could use, as positions in `model_.features`."""
        return [bag.columns for bag in self._bags()]

    def _bags(self) -> list[Bag]:
        model = self._model
        learner, labels, weights = self._drawn_from
        blank = np.broadcast_to(0.0, (len(labels), len(model.features)))
        return list(
            learner.bags(TrainingData(blank, model.features, labels, model.classes, weights))
        )

    def _after_fit(self, learner: ForestLearner, data: TrainingData) -> None:
        weights = None if data.weights is None else data.weights.copy()
        self._drawn_from = learner, data.labels.astype(np.int16), weights
        if self.oob_score:
            self.oob_decision_function_ = learner.out_of_bag(data, self._forest)
            scored = ~np.isnan(self.oob_decision_function_[:, 0])
            chosen = self.oob_decision_function_[scored].argmax(axis=1)
            score = self.oob_score if callable(self.oob_score) else _accuracy
            truth, guess = self.classes_[data.labels[scored]], self.classes_[chosen]
            self.oob_score_ = float(score(truth, guess)) if scored.any() else np.nan


def _accuracy(truth: Any, guess: Any) -> float:
    return float(np.mean(truth == guess))
