"""What every learner takes and offers.

The command line lists the learners for `--help`, so they import numeric libraries only on use.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

from hornbeam.core.checks import require, require_known
from hornbeam.core.provenance import Provenance, TaskName
from hornbeam.learners.settings import SETTINGS, CommonSettings, declared

if TYPE_CHECKING:
    from hornbeam.core.progress import Progress
    from hornbeam.core.schema import Feature
    from hornbeam.core.target import Target
    from hornbeam.learners.data import TrainingData
    from hornbeam.predictors.base import Predictor, Voters
    from hornbeam.predictors.output import Link, Output
    from hornbeam.steps.base import StepSpec

Settings = TypeVar("Settings", bound=CommonSettings)


class Learner(Generic[Settings]):
    """A kind of model. An instance holds checked settings, and turns rows into a predictor."""

    name: ClassVar[str]  # what users call it
    title: ClassVar[str]  # what a sentence calls it
    task: ClassVar[TaskName] = "classification"
    settings_type: ClassVar[type]
    own_defaults: ClassVar[Mapping[str, Any]] = {}  # where they differ from the settings' own
    takes_missing: ClassVar[bool] = True
    link: ClassVar[Link] = "identity"

    def __init__(self, **given: Any) -> None:
        known = declared(self.settings_type)
        require_known(given, known, f"{self.name} setting")
        for name, value in given.items():
            require(name, value, known[name].allowed.holds(value), known[name].allowed.words)
        self.settings = cast(Settings, self.defaults() | given)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        usual = {name: setting.default for name, setting in declared(cls.settings_type).items()}
        return usual | dict(cls.own_defaults)

    def having(self, **changes: Any) -> Self:
        return type(self)(**{**self.settings, **changes})

    def default_steps(self, features: tuple[Feature, ...]) -> Sequence[StepSpec]:
        """The steps that make any table fit for this learner."""
        return ()

    def output(self, target: Target) -> Output:
        from hornbeam.predictors.output import Output

        return Output(target, self.link, cast(Any, self.settings.get("ties", "class_order")))

    @property
    def n_members(self) -> int:
        """How many parts of the model can be fitted apart, such as a forest's trees."""
        return 1

    def fit(
        self, data: TrainingData, progress: Progress | None = None, members: range | None = None
    ) -> Predictor:
        """With `members`, only those. Each is the same whichever others are fitted with it."""
        raise NotImplementedError

    def join(self, parts: Iterable[Any]) -> Predictor:
        """The whole predictor, from what `fit` gave for consecutive members."""
        raise NotImplementedError

    def out_of_bag(self, data: TrainingData) -> Voters | None:
        """For each member, the rows that it does not learn from; None if members see every row."""
        return None

    def provenance(self, data: TrainingData, data_hash: str = "") -> Provenance:
        settings = {k: plain_setting(v) for k, v in self.settings.items() if k in SETTINGS}
        seed = int(self.settings["random_state"])
        return Provenance(self.name, settings, seed, data_hash, *data.matrix.shape)


def plain_setting(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(sorted((str(label), float(weight)) for label, weight in value.items()))
    return value.item() if hasattr(value, "item") else value
