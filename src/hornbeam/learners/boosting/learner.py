"""Gradient boosting as a kind of model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from hornbeam.core.checks import require
from hornbeam.core.errors import InputError, option
from hornbeam.core.limits import MAX_BOOSTED_CLASSES
from hornbeam.learners.base import Learner
from hornbeam.learners.settings import (
    BoostingClassSettings,
    BoostingNumberSettings,
    BoostingSettings,
)

if TYPE_CHECKING:
    from hornbeam.core.progress import Progress
    from hornbeam.core.target import Target
    from hornbeam.learners.data import TrainingData
    from hornbeam.predictors.base import Voters
    from hornbeam.predictors.boosted import Boosted
    from hornbeam.predictors.output import Link, Output

AUTO = "auto"  # a setting that is left open
_MEMBERS = 5


class BoostingLearner(Learner[BoostingSettings]):
    """With early stopping it averages members, each stopped on its own fold; else it has one."""

    name = "boosting"
    title = "gradient boosting model"
    settings_type: ClassVar[type] = BoostingClassSettings
    own_defaults: ClassVar[Mapping[str, Any]] = dict.fromkeys(
        (
            "n_estimators",
            "learning_rate",
            "max_leaf_nodes",
            "max_depth",
            "min_samples_leaf",
            "subsample",
            "max_features",
            "l2_regularization",
            "early_stopping",
        ),
        AUTO,
    )
    link: ClassVar[Link] = "softmax"

    def __init__(self, **given: Any) -> None:
        signs = given.get("monotonic_cst")
        if isinstance(signs, Iterable) and not isinstance(signs, Mapping | str):
            given["monotonic_cst"] = dict(enumerate(signs))
        left_open = [name for name in self.own_defaults if str(given.get(name)) == AUTO]
        super().__init__(**{name: value for name, value in given.items() if name not in left_open})

    @property
    def stops_early(self) -> bool:
        chosen = self.settings["early_stopping"]
        return str(self.settings["n_estimators"]) == AUTO if str(chosen) == AUTO else bool(chosen)

    @property
    def n_members(self) -> int:
        return _MEMBERS if self.stops_early else 1

    def fit(
        self, data: TrainingData, progress: Progress | None = None, members: range | None = None
    ) -> Boosted:
        from hornbeam.learners.boosting.fitting import fit_members

        if len(data.classes) > MAX_BOOSTED_CLASSES:
            raise InputError(
                f"Boosting takes at most {MAX_BOOSTED_CLASSES:,} classes, not "
                f"{len(data.classes):,}. Use {option('model', 'forest')}."
            )
        given = {name: value for name, value in self.settings.items() if str(value) != AUTO}
        return fit_members(given, data, members or range(self.n_members), self.n_members, progress)

    def join(self, parts: Iterable[Boosted]) -> Boosted:
        from hornbeam.predictors.boosted import join_members

        return join_members(list(parts))

    def out_of_bag(self, data: TrainingData) -> Voters | None:
        from hornbeam.learners.boosting.folds import held_out_voters

        return held_out_voters(data, self.n_members) if self.stops_early else None


class BoostingRegressionLearner(BoostingLearner):
    task = "regression"
    settings_type = BoostingNumberSettings
    link = "identity"

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        quantile = self.settings.get("quantile")
        holds = quantile == 0.5 or self.settings.get("loss") == "quantile"
        require("quantile", quantile, holds, f"used with {option('loss', 'quantile')}")

    def output(self, target: Target) -> Output:
        from hornbeam.predictors.output import Output

        return Output(target, "exp" if self.settings.get("loss") == "poisson" else self.link)
