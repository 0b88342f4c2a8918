"""The decision tree and the random forest as kinds of model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from hornbeam.core.checks import require
from hornbeam.learners.base import Learner
from hornbeam.learners.settings import (
    ForestSettings,
    RegressionForestSettings,
    RegressionTreeSettings,
    TreeSettings,
)

if TYPE_CHECKING:
    from hornbeam.core.progress import Progress
    from hornbeam.core.provenance import TaskName
    from hornbeam.learners.data import TrainingData
    from hornbeam.learners.trees.growing import Bag
    from hornbeam.predictors.base import Voters
    from hornbeam.predictors.forest import Forest


class TreeLearner(Learner[ForestSettings]):
    name = "tree"
    title = "decision tree"
    settings_type: ClassVar[type] = TreeSettings

    def fit(
        self, data: TrainingData, progress: Progress | None = None, members: range | None = None
    ) -> Forest:
        from hornbeam.learners.trees.fitting import fit_trees

        return fit_trees(self.settings, data, members or range(self.n_members), progress)


class ForestLearner(TreeLearner):
    name = "forest"
    title = "random forest"
    settings_type: ClassVar[type] = ForestSettings
    own_defaults: ClassVar[Mapping[str, Any]] = {"max_features": "sqrt"}

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        draws = self.settings["max_samples"]
        holds = draws is None or self.settings["bootstrap"]
        require("max_samples", draws, holds, "None when bootstrap is off")

    @property
    def n_members(self) -> int:
        return int(self.settings["n_estimators"])

    def join(self, parts: Iterable[Forest]) -> Forest:
        forests = list(parts)
        return forests[0].made_of(forests)

    def bags(self, data: TrainingData) -> Iterator[Bag]:
        """Each tree's rows and columns, drawn again from the seed."""
        from hornbeam.learners.trees.fitting import prepare

        return map(prepare(self.settings, data).bag, range(self.n_members))

    def out_of_bag(self, data: TrainingData) -> Voters | None:
        from hornbeam.predictors.base import Voters

        if not self.settings["bootstrap"]:
            return None
        return Voters.of(bag.counts == 0 for bag in self.bags(data))


class RegressionTreeLearner(TreeLearner):
    task: ClassVar[TaskName] = "regression"
    settings_type = RegressionTreeSettings


class RegressionForestLearner(ForestLearner):
    task: ClassVar[TaskName] = "regression"
    settings_type = RegressionForestSettings
    own_defaults: ClassVar[Mapping[str, Any]] = {"max_features": 1.0}
