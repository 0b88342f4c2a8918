"""The kinds of model, by name. Flags, recipes and the automatic choice offer whatever is here."""

from typing import Any

from hornbeam.learners.base import Learner
from hornbeam.learners.boosting.learner import BoostingLearner
from hornbeam.learners.linear.logistic import LogisticLearner
from hornbeam.learners.trees.forest import ForestLearner, TreeLearner

# The easiest to read comes first, and so wins a tie.
LEARNERS: dict[str, type[Learner[Any]]] = {
    kind.name: kind for kind in (TreeLearner, LogisticLearner, ForestLearner, BoostingLearner)
}
# For each name that a user can give, the kinds of model that it may turn out to be.
MODELS = {
    "auto": (TreeLearner, LogisticLearner, ForestLearner),
    **{name: (kind,) for name, kind in LEARNERS.items()},
    "pruned_tree": (LEARNERS["tree"],),
}
