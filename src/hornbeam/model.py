"""A trained model: cells -> schema -> steps -> predictor -> output -> answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.checks import require_threshold
from hornbeam.core.display import Displayable
from hornbeam.core.errors import InputError
from hornbeam.core.provenance import Provenance
from hornbeam.core.schema import Feature, Floats, Label, Matrix, Schema
from hornbeam.core.sketch import Sketch
from hornbeam.core.summary import ColumnSummary, Shifts
from hornbeam.core.target import Encoded
from hornbeam.drift import Drift, Screen, check
from hornbeam.predictors.base import Predictor, Voters
from hornbeam.predictors.forest import ClassForest
from hornbeam.predictors.intervals import Intervals
from hornbeam.predictors.linear import require_finite
from hornbeam.predictors.output import Output
from hornbeam.steps.base import Step, apply_steps
from hornbeam.tables.encoding.records import RecordEncoder

if TYPE_CHECKING:
    from hornbeam.explain.coefficients import Equation, Odds
    from hornbeam.explain.effects import Effects
    from hornbeam.explain.explanations import Explanations
    from hornbeam.explain.rules import Rule

_PROBABILITIES_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Prediction:
    """One record's answer."""

    label: Label
    probabilities: dict[Label, float]  # empty for a number

    @property
    def value(self) -> Any:
        """The predicted number or label."""
        return self.label

    def __repr__(self) -> str:
        if not self.probabilities:
            return f"Prediction(value={self.value!r})"
        return f"Prediction(label={self.label!r}, probabilities={self.probabilities!r})"


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayable):
    """A fitted model that reads raw tables, matching columns by name."""

    schema: Schema
    steps: tuple[Step, ...]
    predictor: Predictor
    output: Output
    provenance: Provenance
    sketch: Sketch | None = None  # of the training rows, and of their groups
    summaries: tuple[ColumnSummary, ...] | None = None  # of the schema's features in training

    @property
    def target(self) -> str:
        """The name of the predicted column."""
        return self.output.target.name

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels that it can answer, sorted; none if it predicts a number."""
        return self.output.target.classes

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """What the predictor sees, after the steps."""
        features = self.schema.features
        for step in self.steps:
            features = step.features_after(features)
        return features

    def predict(self, table: Any) -> NDArray[Any]:
        """Each row's label or number. `table` is a path, a data frame or a list of records."""
        return self.output.target.decode(self.predicted(self._screened(table)))

    def predict_proba(self, table: Any) -> Floats:
        """Each row's probabilities, in the order of `classes`."""
        if not self.classes:
            raise InputError(f"The model predicts a number, {self.target!r}, not probabilities.")
        return self.probabilities(self._screened(table))

    def predict_interval(self, table: Any, coverage: float = 0.9) -> Floats:
        """Each row's lower and upper bound, which hold that share of the true values."""
        return self.intervals.around(self.predict(table), coverage)

    @property
    def intervals(self) -> Intervals:
        if self.classes:
            raise InputError(f"Intervals are for numbers, and {self.target!r} has classes.")
        if self.output.intervals is None:
            raise InputError(
                "The model has no intervals, which come from the rows that `train` holds out."
            )
        return self.output.intervals

    def predict_one(self, record: Mapping[str, Any]) -> Prediction:
        """The answer for one record, which maps each column's name to its value or to None."""
        chosen, probabilities = self.answer(self.records.encode([record]))
        by_class = dict(zip(self.classes, probabilities[0].tolist(), strict=True))
        return Prediction(self.output.target.decode_one(chosen[0]), by_class)

    def with_threshold(self, threshold: float | None) -> "Model":
        """The same model, answering the positive class from that probability up.

        With None it answers the likelier class.
        """
        if self.output.positive is None:
            raise InputError(
                f"A threshold is for two classes, not for {self.output.target.describe()}."
            )
        require_threshold(threshold)
        output = replace(self.output, threshold=None if threshold is None else float(threshold))
        recipe = {
            k: v for k, v in self.provenance.recipe.items() if k not in ("flag_share", "threshold")
        }
        # A threshold that was given overrides the rule that chose one in training.
        given = {"threshold": 0.5 if threshold is None else float(threshold)}
        return replace(
            self, output=output, provenance=replace(self.provenance, recipe=recipe | given)
        )

    def check(self, table: Any) -> Drift:
        """How far each column has moved from the training rows. The table needs no labels."""
        return check(self, self.encode(table))

    def effects(self, table: Any, columns: Sequence[str] | None = None) -> "Effects":
        """Partial dependence: the mean answer for those rows as each column takes other values."""
        from hornbeam.explain.effects import effects_of

        return effects_of(self, self.encode(table), columns)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which `hornbeam.load` reads."""
        from hornbeam.store import save

        save(self, path)

    def explain(
        self, table: Any, *, toward: Label | None = None, tree: int | None = None
    ) -> "Explanations":
        """Each row's SHAP contributions, and its path through a single tree or the `tree` named.

        They speak of the class `toward`: by default the positive of two, or else each row's answer.
        """
        from hornbeam.explain.explanations import explain

        return explain(self, table, toward, tree)

    def to_text(self, *, tree: int = 0, max_depth: int | None = None, fold: bool = False) -> str:
        """A tree as indented text. `fold` hides the splits whose sides agree."""
        from hornbeam.explain.outline import outline_of
        from hornbeam.render.models import outline_text

        return outline_text(outline_of(self, tree, max_depth, fold))

    def rules(
        self, *, tree: int = 0, max_depth: int | None = None, fold: bool = False
    ) -> "list[Rule]":
        """One rule for each leaf of a tree."""
        from hornbeam.explain.outline import outline_of
        from hornbeam.explain.rules import leaf_rules

        return leaf_rules(outline_of(self, tree, max_depth, fold))

    def draw(
        self,
        path: str | PathLike[str],
        *,
        tree: int = 0,
        max_depth: int | None = None,
        fold: bool = False,
    ) -> None:
        """Draw a tree to a .svg, .png or .dot file."""
        from hornbeam.explain.outline import outline_of
        from hornbeam.render.drawing import draw

        draw(outline_of(self, tree, max_depth, fold), path)

    def coefficients(self) -> "list[Odds] | list[Equation]":
        """A linear model's coefficients, with odds ratios for classes, in the table's own units."""
        from hornbeam.explain.coefficients import coefficients

        return coefficients(self)

    def export(
        self,
        path: str | PathLike[str],
        format: str | None = None,
        *,
        table: str | None = None,
        keep: Sequence[str] = (),
    ) -> None:
        """Write the model with its steps as "onnx", "sql" or "python"; by default, as `path` ends.

        For SQL, `table` is the table that the query reads and `keep` the columns it carries along.
        """
        from hornbeam.export import export

        export(self, path, format, table=table, keep=keep)

    def encode(self, table: Any) -> Matrix:
        """The table as a matrix of the schema's features."""
        from hornbeam.tables.encoding.encode import encode_table

        return encode_table(self.schema, table)

    def _screened(self, table: Any) -> Matrix:
        encoded, screen = self.encode(table), Screen(self)
        screen.add(encoded)
        screen.warn()
        return encoded

    @cached_property
    def shifts(self) -> Shifts:
        return Shifts(self.summaries or (), self.schema.features)

    @cached_property
    def records(self) -> RecordEncoder:
        return RecordEncoder(self.schema)

    def prepare(self, encoded: Matrix) -> Matrix:
        """An encoded matrix after the steps: what the predictor takes."""
        matrix = apply_steps(self.steps, encoded)
        if not self.predictor.takes_missing:
            require_finite(matrix, self.features)
        return matrix

    def scores(self, encoded: Matrix, n_jobs: int | None = None) -> Floats:
        """The predictor's raw scores for an encoded matrix."""
        return self.predictor.scores(self.prepare(encoded), n_jobs)

    def probabilities(self, encoded: Matrix, n_jobs: int | None = None) -> Floats:
        """For an encoded matrix: rows by classes, or by the one number."""
        return self.output.linked(self.scores(encoded, n_jobs), n_jobs)

    def answer(
        self, encoded: Matrix, n_jobs: int | None = None, voters: Voters | None = None
    ) -> tuple[Encoded, Floats]:
        """For an encoded matrix: each row's encoded label, and its probabilities."""
        return self._answer(self.prepare(encoded), n_jobs, voters)

    def _answer(
        self, matrix: Matrix, n_jobs: int | None, voters: Voters | None = None
    ) -> tuple[Encoded, Floats]:
        output, predictor = self.output, self.predictor
        predicted, probabilities = output.answer(predictor.scores(matrix, n_jobs, voters), n_jobs)
        if output.ties == "first_seen" and output.threshold is None:
            cast(ClassForest, predictor).break_ties(predicted, probabilities, matrix, voters)
        return predicted, probabilities

    def predicted(self, encoded: Matrix, n_jobs: int | None = None) -> Encoded:
        """The labels of `answer`, without holding every row's probabilities at once."""
        matrix, size = self.prepare(encoded), _PROBABILITIES_AT_ONCE // max(1, len(self.classes))
        blocks = (matrix[start : start + size] for start in range(0, len(matrix) or 1, size))
        return np.concatenate([self._answer(block, n_jobs)[0] for block in blocks])

    # What scikit-learn's scorers and inspection tools ask of a fitted estimator.

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self.classes)

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        raise InputError("A Model is trained already. To train another, call `train`.")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for a number. Unlike `evaluate`, it takes the rows to be new."""
        from hornbeam.estimators.mixins import mixin_for

        return float(type(mixin_for(self.output.target.task)).score(self, X, y, sample_weight))

    def __sklearn_tags__(self) -> Any:
        from hornbeam.estimators.mixins import mixin_for

        return mixin_for(self.output.target.task).__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return (
            f"<hornbeam.Model: {self.provenance.learner} predicting {self.target!r} "
            f"({self.output.target.describe()}) from {len(self.schema.columns)} columns>"
        )
