"""What evaluation finds, as frozen plain data with a JSON form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from hornbeam.core.display import Result
from hornbeam.core.schema import Floats, Indices, Label
from hornbeam.core.target import Encoded, Target

if TYPE_CHECKING:
    import polars as pl

NO_BETTER_THAN_GUESSING = "On held-out rows, this model is not clearly better than guessing."


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model said about some rows, beside the truth."""

    target: Target
    labels: Encoded
    predicted: Encoded
    probabilities: "Floats | None"  # None from a classifier that gives none
    weights: "Floats | None" = None
    rows: "Indices | None" = None  # positions in the user's table
    periods: "Indices | None" = None  # where rows were held out in time order, each row's fold

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.classes

    @property
    def row_weights(self) -> Floats:
        """The weights, or ones where there are none."""
        return np.ones(len(self.labels)) if self.weights is None else self.weights

    def take(self, rows: Any) -> "Answers":
        taken: list[Any] = [None if array is None else array[rows] for array in self._arrays]
        return Answers(self.target, *taken)

    @staticmethod
    def join(parts: "Sequence[Answers]") -> "Answers":
        arrays = zip(*(part._arrays for part in parts), strict=True)
        joined: list[Any] = [None if some[0] is None else np.concatenate(some) for some in arrays]
        return Answers(parts[0].target, *joined)

    def by_period(self) -> "list[Answers]":
        if self.periods is None:
            return [self]
        return [
            replace(self.take(self.periods == at), periods=None) for at in np.unique(self.periods)
        ]

    @property
    def _arrays(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)[1:]]


@dataclass(frozen=True)
class ClassScores(Result):
    label: Label
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it has no row
    f1: float | None  # None if both
    found: int  # of its `rows`
    rows: int
    predicted: int


@dataclass(frozen=True)
class Scores(Result):
    """Shares follow the rows' weights, if they have any; counts are of rows."""

    rows: int
    accuracy: float
    balanced_accuracy: float
    f1: float  # the mean over the classes
    roc_auc: float | None  # the mean of each class against the rest
    average_precision: float | None  # of the positive class, where there are two
    log_loss: float | None
    brier: float | None
    majority_accuracy: float  # of always guessing the commonest class of these rows
    per_class: tuple[ClassScores, ...]
    confusion: tuple[tuple[int, ...], ...]  # a row for each true class
    is_weighted: bool = False


@dataclass(frozen=True)
class NumberScores(Result):
    rows: int
    rmse: float
    mae: float
    r2: float | None  # None if the rows all have one value
    mean_rmse: float  # of always guessing the mean of these rows
    mean_mae: float


@dataclass(frozen=True)
class CutOff(Result):
    """What answering the positive class from one probability up gives."""

    threshold: float
    flagged: float  # the share of rows
    precision: float | None
    recall: float
    lift: float | None  # the precision over the share of the positive class
    cost: float | None  # of all misses and false alarms, where their costs are known


@dataclass(frozen=True)
class Decision(Result):
    positive: Label
    threshold: float | None  # None where the likelier class is the answer
    rule: str  # how the threshold came about
    cost: float | None  # of the scored answers
    guessing_cost: float | None  # of flagging every row or none, whichever is cheaper
    cut_offs: tuple[CutOff, ...]  # from the highest threshold down


@dataclass(frozen=True)
class Subgroup(Result):
    value: str
    rows: int
    score: float
    low: float | None  # a 95% interval; None for very few rows
    high: float | None
    guessing: float
    recall: float | None  # of the positive class


@dataclass(frozen=True)
class Subgroups(Result):
    column: str
    metric: str
    groups: tuple[Subgroup, ...]


@dataclass(frozen=True)
class Importance(Result):
    column: str
    mean: float  # how much worse the score gets when the column is shuffled
    spread: float  # the standard deviation over the shuffles


@dataclass(frozen=True)
class Importances(Result):
    metric: str
    rows: int
    columns: tuple[Importance, ...]  # the most important first


@dataclass(frozen=True)
class Evaluation(Result):
    """One model's scores on rows that it did not learn from."""

    model: str
    method: str  # how rows were held out, such as "5-fold cross-validation"
    basis: str  # the same in plain words
    test: Any  # Scores, or NumberScores
    periods: tuple[Any, ...]  # where rows were held out in time order, each fold's scores
    beats_guessing: bool  # by more than noise
    train_accuracy: float | None  # None where the training rows are unknown
    train_rmse: float | None
    importances: Importances | None
    answers: Answers = field(repr=False, compare=False)  # for the held-out rows
    decision: Decision | None = None  # for two classes
    subgroups: Subgroups | None = None  # on request

    @property
    def held_out(self) -> "pl.DataFrame":
        """Each scored row's number in the table (from 1), its `actual` label and its answer."""
        import polars as pl

        from hornbeam.predictions import answer_columns

        answers = self.answers.take(np.argsort(cast(Indices, self.answers.rows), kind="stable"))
        numbers = {"row": answers.rows, "period": answers.periods}
        columns = [
            pl.Series(name, at + 1, pl.Int64) for name, at in numbers.items() if at is not None
        ]
        columns.append(pl.Series("actual", answers.target.decode(answers.labels)))
        return pl.DataFrame(
            columns + answer_columns(answers.target, answers.predicted, answers.probabilities)
        )


@dataclass(frozen=True)
class Standing(Result):
    """One model's place in a comparison."""

    name: str
    mean: float
    spread: float  # the standard deviation of `scores`
    scores: tuple[float, ...]  # one for each fold
    train: float | None  # the mean score on training rows, where it was measured
    within_noise: bool  # of the best; true of the best itself


@dataclass(frozen=True)
class Comparison(Result):
    metric: str
    method: str
    basis: str
    rows: int
    baseline: float  # the score of a model that sees no column
    standings: tuple[Standing, ...]  # the best first
    kept: str | None = None  # what an automatic choice kept, and why if that is not the best
    why: str = ""

    @property
    def best(self) -> Standing:
        return self.standings[0]


@dataclass(frozen=True)
class SweepPoint(Result):
    value: int | None  # a depth or a number of trees; None is unlimited depth
    class_weight: str  # "none", "balanced" or "custom"
    train: float
    test: float
    spread: float  # the standard deviation of `test` over the folds
    per_class: tuple[ClassScores, ...]  # on the test rows


@dataclass(frozen=True)
class Sweep(Result):
    model: str
    setting: Literal["max_depth", "n_estimators"]
    metric: str
    method: str
    points: tuple[SweepPoint, ...]  # by class weight, then by value
    best: SweepPoint
    sampled: bool = False  # whether it used only some of the rows

    @property
    def can_overfit(self) -> bool:
        """More trees never make a forest worse but by luck, so its best score only names noise."""
        return self.setting == "max_depth" or self.model == "boosting"
