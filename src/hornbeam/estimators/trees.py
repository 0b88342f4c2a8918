"""The decision tree and the random forest as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, ClassVar, Unpack, cast

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Floats, Indices
from hornbeam.core.target import Encoded
from hornbeam.estimators.base import Classifier, Estimator, Regressor
from hornbeam.explain.nodes import TreeNode, describe_nodes
from hornbeam.fitting.dataset import Dataset
from hornbeam.learners.data import TrainingData
from hornbeam.learners.settings import (
    ForestSettings,
    RegressionForestSettings,
    RegressionTreeSettings,
    TreeSettings,
)
from hornbeam.learners.trees.forest import (
    ForestLearner,
    RegressionForestLearner,
    RegressionTreeLearner,
    TreeLearner,
)
from hornbeam.learners.trees.growing import Bag
from hornbeam.predictors.forest import ClassForest, Forest
from hornbeam.predictors.tree import Tree


class _Trees(Estimator):
    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the decrease in impurity."""
        schema = self._model.schema
        widths = [len(column.features) for column in schema.columns]
        return np.add.reduceat(self._forest.importances, np.cumsum(widths) - widths)

    def apply(self, X: Any) -> Indices:
        """The leaf that each row ends in; for a forest, rows by trees."""
        return self._forest.leaves(self._encode(X), self.n_jobs)

    @property
    def _forest(self) -> Forest:
        return cast(Forest, self._model.predictor)


class _OneTree(_Trees):
    @property
    def tree_(self) -> Tree:
        """The tree as arrays with an entry for each node."""
        return self._forest.only_tree

    def nodes(self) -> list[TreeNode]:
        """The nodes in preorder, in the names of the columns, categories and classes."""
        return describe_nodes(self.tree_, self._model.features, self._model.classes)

    def to_text(self) -> str:
        """The tree as indented text."""
        return self._model.to_text()

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        return len(self.tree_.levels) - 1

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return len(self._forest.nodes.rows)

    def apply(self, X: Any) -> Indices:
        return super().apply(X)[:, 0]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Each `ccp_alpha` at which the tree shrinks, and its leaves' impurity from there on."""
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        alphas, step = np.unique(tree.collapse_alpha, return_inverse=True)
        unpruned = (tree.impurity * tree.weight)[tree.is_leaf].sum() / tree.weight[0]
        return Bunch(ccp_alphas=alphas, impurities=unpruned + np.bincount(step, tree.gain).cumsum())


class _ManyTrees(_Trees):
    tree_type: ClassVar[type[_OneTree]]
    oob_score: Any

    def learner(self) -> ForestLearner:
        learner = cast(ForestLearner, super().learner())
        if self.oob_score and not learner.settings["bootstrap"]:
            raise InputError("oob_score needs bootstrap=True: without it no row is out of bag.")
        return learner

    @property
    def estimators_(self) -> list[Any]:
        """Each tree as a fitted estimator that takes the forest's input."""
        model, names = self._model, self.tree_type().get_params()
        shared = {
            name: value
            for name, value in vars(self).items()
            if name in names or name in ("classes_", "n_features_in_", "feature_names_in_")
        }
        trees = [self.tree_type() for _ in range(len(self._forest))]
        for estimator, tree in zip(trees, self._forest, strict=True):
            alone = replace(self._forest, nodes=tree.nodes, votes=tree.votes)
            if isinstance(alone, ClassForest):
                alone = replace(alone, voting="soft")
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
            learner.bags(TrainingData(blank, model.features, labels, model.output.target, weights))
        )

    def _after_fit(self, learner: ForestLearner, data: Dataset) -> None:
        weights = None if data.weights is None else data.weights.copy()
        self._drawn_from = learner, data.labels.astype(np.int16 if data.classes else float), weights
        if self.oob_score:
            answer = self._model.answer(data.matrix, self.n_jobs, learner.out_of_bag(data))
            self._keep_out_of_bag(data.labels, *answer)

    def _keep_out_of_bag(self, labels: Encoded, predicted: Encoded, probabilities: Floats) -> None:
        raise NotImplementedError

    def _score_out_of_bag(self, usual: Any, truth: Any, guess: Any) -> None:
        score = self.oob_score if callable(self.oob_score) else usual
        self.oob_score_ = float(score(truth, guess)) if len(truth) else np.nan


class _TreeClassifier(Classifier):
    @property
    def n_classes_(self) -> int:
        return len(self._model.classes)


class DecisionTreeClassifier(_OneTree, _TreeClassifier):
    """Exact CART in float64, with missing values and sets of categories.

    The parameters are scikit-learn's, with `n_jobs` and `ties`: a tied vote goes to the first class
    in sorted order ("class_order"), or to that of the leaf's earliest row ("first_seen").
    """

    learner_type = TreeLearner

    def __init__(self, **settings: Unpack[TreeSettings]) -> None:
        super().__init__(**settings)


class DecisionTreeRegressor(_OneTree, Regressor):
    """Exact CART for squared error in float64, with missing values and sets of categories.

    The parameters are scikit-learn's, with `n_jobs`.
    """

    learner_type = RegressionTreeLearner

    def __init__(self, **settings: Unpack[RegressionTreeSettings]) -> None:
        super().__init__(**settings)


class RandomForestClassifier(_ManyTrees, _TreeClassifier):
    """A forest of exact trees, the same for a seed on any number of threads.

    The parameters are scikit-learn's, with `ties` as for a tree, `voting` ("soft" or "hard") and
    `feature_sampling`: draw `max_features` columns for each "split", or once for each "tree".
    """

    learner_type = ForestLearner
    tree_type = DecisionTreeClassifier

    def __init__(  # type: ignore[misc]  # as in scikit-learn, one setting may come by position
        self,
        n_estimators: int = ForestLearner.defaults()["n_estimators"],
        *,
        oob_score: Any = False,
        **settings: Unpack[ForestSettings],
    ) -> None:
        super().__init__(n_estimators=n_estimators, **settings)
        self.oob_score = oob_score

    def _keep_out_of_bag(self, labels: Encoded, predicted: Encoded, probabilities: Floats) -> None:
        self.oob_decision_function_, scored = probabilities, ~np.isnan(probabilities[:, 0])
        truth, guess = self.classes_[labels[scored]], self.classes_[predicted[scored]]
        self._score_out_of_bag(_accuracy, truth, guess)


class RandomForestRegressor(_ManyTrees, Regressor):
    """The mean of exact regression trees, the same for a seed on any number of threads.

    The parameters are scikit-learn's, with `feature_sampling` as for classes.
    """

    learner_type = RegressionForestLearner
    tree_type = DecisionTreeRegressor

    def __init__(  # type: ignore[misc]  # as in scikit-learn, one setting may come by position
        self,
        n_estimators: int = ForestLearner.defaults()["n_estimators"],
        *,
        oob_score: Any = False,
        **settings: Unpack[RegressionForestSettings],
    ) -> None:
        super().__init__(n_estimators=n_estimators, **settings)
        self.oob_score = oob_score

    def _keep_out_of_bag(self, labels: Encoded, predicted: Encoded, probabilities: Floats) -> None:
        self.oob_prediction_, scored = predicted, ~np.isnan(predicted)
        self._score_out_of_bag(_r2, labels[scored], predicted[scored])


def _accuracy(truth: Any, guess: Any) -> float:
    return float(np.mean(truth == guess))


def _r2(truth: Floats, guess: Floats) -> float:
    from sklearn.metrics import r2_score

    return float(r2_score(truth, guess))
