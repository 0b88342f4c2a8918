"""The kinds of model, by name. Flags, recipes and the automatic choice offer whatever is here."""

from typing import Any

from hornbeam.core.provenance import TaskName
from hornbeam.learners.base import Learner
from hornbeam.learners.boosting.learner import BoostingLearner, BoostingRegressionLearner
from hornbeam.learners.linear.learners import LogisticLearner, RidgeLearner
from hornbeam.learners.trees.forest import (
    ForestLearner,
    RegressionForestLearner,
    RegressionTreeLearner,
    TreeLearner,
)

# The easiest to read comes first, and so wins a tie.
LEARNERS: tuple[type[Learner[Any]], ...] = (
    TreeLearner,
    LogisticLearner,
    ForestLearner,
    BoostingLearner,
    RegressionTreeLearner,
    RidgeLearner,
    RegressionForestLearner,
    BoostingRegressionLearner,
)
MODELS = ("auto", *dict.fromkeys(kind.name for kind in LEARNERS), "pruned_tree")


def kinds_named(model: str, task: TaskName | None = None) -> list[type[Learner[Any]]]:
    """The kinds that one of `MODELS` may turn out to be, for that task or for any."""
    name = model.removeprefix("pruned_")
    return [kind for kind in LEARNERS if name in ("auto", kind.name) and task in (None, kind.task)]
