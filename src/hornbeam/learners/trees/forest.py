"""Learning a random forest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from hornbeam.core.checks import is_share, is_whole, require, require_choice
from hornbeam.core.progress import Progress
from hornbeam.core.schema import Floats, Indices
from hornbeam.kernels.growing.random import draw
from hornbeam.kernels.growing.state import GrowthRules, Ranked
from hornbeam.learners.data import TrainingData
from hornbeam.learners.trees.tree import MaxFeatures, TreeLearner
from hornbeam.predictors.forest import Forest, Voting

_LEAST_KEPT = 0.1


class Bag(NamedTuple):
    """What one tree learned from."""

    counts: Indices  # for each row of the dataset, how often it was drawn
    columns: Indices


@dataclass(frozen=True, kw_only=True)
class ForestLearner(TreeLearner):
    name: ClassVar[str] = "forest"
    max_features: MaxFeatures = "sqrt"
    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: int | float | None = None
    feature_sampling: Literal["split", "tree"] = "split"
    voting: Voting = "soft"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            "n_estimators",
            self.n_estimators,
            is_whole(self.n_estimators, 1),
            "a whole number from 1 up",
        )
        require_choice("bootstrap", self.bootstrap, (True, False))
        require_choice("feature_sampling", self.feature_sampling, ("split", "tree"))
        require_choice("voting", self.voting, ("soft", "hard"))
        if self.max_samples is not None:
            require("max_samples", self.max_samples, self.bootstrap, "None when bootstrap is off")
            holds = is_whole(self.max_samples, 1) or is_share(self.max_samples)
            require("max_samples", self.max_samples, holds, "None, a count or a share of the rows")

    def fit(self, data: TrainingData, progress: Progress | None = None) -> Forest:
        return self.grow(data, range(self.n_estimators), progress)

    def bags(self, data: TrainingData, trees: range | None = None) -> Iterator[Bag]:
        """Each tree's rows and columns, drawn again from the seed."""
        growth = self.prepare(data)
        ranked, rules = growth.ranked, growth.rules
        drawn = np.empty(ranked.n_rows, np.int32)
        for tree in range(self.n_estimators) if trees is None else trees:
            counts = np.zeros(len(data.labels), np.int32)
            columns = np.empty(ranked.n_columns + 1, np.int64)
            draw(ranked, rules, tree, drawn, columns)
            counts[ranked.origins] = drawn
            yield Bag(counts, columns[: rules.columns_per_tree])

    def out_of_bag(self, data: TrainingData, forest: Forest) -> Floats:
        """Each row's probabilities by the trees that never drew it; NaN if there is none."""
        bags = self.bags(data, range(len(forest)))
        voters = np.array([np.packbits(bag.counts == 0, bitorder="little") for bag in bags])
        return forest.predict_proba(data.matrix, self.n_jobs, voters)

    @property
    def _voting(self) -> Voting:
        return self.voting

    def _keep_probabilities(self, factors: Floats, data: TrainingData) -> Floats:
        """Class weights work partly by dropping draws of the lighter classes.

        Weights alone barely move a tree that grows until its leaves are pure. Drawing the heavier
        classes more often would, but would leave none of their rows out of bag. The draws that
        stay weigh more by as much, so each class has its full weight on average.
        """
        if not self.bootstrap or self.class_weight is None:
            return np.ones(len(factors))
        heaviest = factors[data.labels].max() or 1.0
        return np.clip(factors / heaviest, _LEAST_KEPT, 1)

    def _rules(self, ranked: Ranked, keep: Floats) -> GrowthRules:
        rules = super()._rules(ranked, keep)
        if self.feature_sampling == "tree":
            rules = rules._replace(columns_per_tree=rules.columns_per_split)
        if not self.bootstrap:
            return rules
        draws = self.max_samples or 1.0
        if not is_whole(draws, 1):
            draws = max(1, int(draws * ranked.n_rows))
        require(
            "max_samples",
            self.max_samples,
            draws <= 100 * ranked.n_rows,
            "at most 100 times the rows",
        )
        return rules._replace(draws=int(draws))
