"""The preprocessing steps as scikit-learn transformers."""

from dataclasses import fields
from typing import Any, ClassVar, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Feature, Floats, Matrix, Schema
from hornbeam.estimators.inputs import as_array, is_frame, is_matched_by_name, learn_schema
from hornbeam.steps import specs
from hornbeam.steps.base import StepSpec
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale
from hornbeam.steps.specs import Columns
from hornbeam.tables.encoding.encode import encode_table
from hornbeam.tables.names import find_columns


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives back the kind of table it is given. Columns that it does not change, and all dates
    and times, pass through as they are."""

    spec_type: ClassVar[Any]

    def spec(self) -> StepSpec:
        settings = {field.name: getattr(self, field.name) for field in fields(self.spec_type)}
        spec: StepSpec = self.spec_type(**settings)
        return spec

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the step's statistics from `X`. `y` is ignored."""
        schema, matrix = learn_schema(X, takes_missing=True)
        places = [place for place, feature in enumerate(schema.features) if not feature.part]
        if len(places) < len(schema.features):
            matrix = matrix[:, places]
        self._schema = Schema(tuple(column for column in schema.columns if not column.parts))
        self._names = schema.names
        self.step_ = self.spec().fit(matrix, self._schema.features)
        self._after = self.step_.features_after(self._schema.features)
        self._typed = self._typed_categories(X, matrix)
        self.n_features_in_ = len(schema.columns)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if is_frame(X) and all(isinstance(name, str) for name in nw.from_native(X).columns):
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        return self

    def transform(self, X: Any) -> Any:
        """`X` after the step, as the same kind of table."""
        check_is_fitted(self)
        frame = nw.from_native(X, eager_only=True) if is_frame(X) else None
        has_names = hasattr(self, "feature_names_in_")
        if frame is not None and is_matched_by_name(X, self._names, has_names):
            by_text = {str(name): name for name in frame.columns}
            found = map(by_text.__getitem__, find_columns(self._names, list(by_text)))
            own = dict(zip(self._names, found, strict=True))
        else:
            X = as_array(X)
            if X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            if frame is None:
                return self._transform_array(X)
            own = dict(zip(self._names, frame.columns, strict=True))
            X = dict(zip(self._names, X.T, strict=True))
        backend = nw.get_native_namespace(frame)
        made = {
            own.get(name, name): nw.new_series(name, values, backend=backend)
            for name, values in self._made(X).items()
        }
        for name in self._typed:
            if frame.schema[own[name]] in (nw.Categorical, nw.Enum):
                made[own[name]] = made[own[name]].cast(nw.Categorical)
        result = frame.with_columns(series.alias(name) for name, series in made.items())
        places = {name: place for place, name in enumerate(result.columns)}
        return result[:, [places[own.get(name, name)] for name in self._names_out]].to_native()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        given = self._names if input_features is None else tuple(input_features)
        if len(given) != len(self._names):
            raise InputError(f"input_features should have length equal to {len(self._names)}.")
        if hasattr(self, "feature_names_in_") and given != self._names:
            raise InputError("input_features is not equal to feature_names_in_.")
        renamed = dict(zip(self._names, given, strict=True))
        source = {feature.name: feature.source for feature in self._after}
        stems = ((name, source.get(name, name)) for name in self._names_out)
        return np.array([renamed[stem] + name[len(stem) :] for name, stem in stems], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _transform_array(self, array: NDArray[Any]) -> NDArray[Any]:
        if array.dtype == np.float64 and self._schema.is_numeric:
            result = self.step_.apply(array)
            return result.copy() if result is array else result
        columns = dict(zip(self._names, array.T, strict=True))
        columns |= self._made(columns)
        stacked = np.empty((len(array), len(self._names_out)), object)
        for place, name in enumerate(self._names_out):
            stacked[:, place] = columns[name]
        has_text = any(feature.categories is not None for feature in self._after)
        return stacked if has_text else stacked.astype(np.float64)

    def _made(self, table: Any) -> dict[str, Any]:
        """The columns that the step changes or adds. It reads no others, so none can stop it."""
        changed, consulted = self._columns_used
        read = sorted({*changed, *consulted})
        if not read:
            return {}
        encoded = encode_table(Schema(tuple(self._schema.columns[i] for i in read)), table)
        matrix = np.zeros((len(encoded), len(self._schema.columns)), order="F")
        matrix[:, read] = encoded
        sources = {self._schema.names[column] for column in changed}
        return {
            feature.name: self._decoded(feature, values)
            for feature, values in zip(self._after, self.step_.apply(matrix).T, strict=True)
            if feature.source in sources
        }

    def _decoded(self, feature: Feature, values: Floats) -> Any:
        if feature.categories is None:
            return values
        return self._typed[feature.name][values.astype(np.intp)].tolist()

    def _typed_categories(self, X: Any, matrix: Matrix) -> dict[str, NDArray[Any]]:
        """For each category column that is filled, its categories as the table had typed them."""
        typed = {}
        for column in self._columns_used[0] if isinstance(self.step_, Fill) else ():
            feature = self._schema.features[column]
            if feature.categories is not None:
                codes, rows = np.unique(matrix[:, column], return_index=True)
                rows, place = rows[~np.isnan(codes)], self._names.index(feature.name)
                cells = nw.from_native(X)[rows, place] if is_frame(X) else as_array(X)[rows, place]
                typed[feature.name] = np.array(list(cells), dtype=object)
        return typed

    @property
    def _columns_used(self) -> tuple[list[int], list[int]]:
        """Those that the step changes, and those that it only consults."""
        step = self.step_
        if isinstance(step, GroupFill):
            return [step.column], step.by.tolist()
        if isinstance(step, Dummies):
            return step.columns.tolist(), []
        if isinstance(step, Rescale):
            return np.flatnonzero((step.offsets != 0) | (step.scales != 1)).tolist(), []
        assert isinstance(step, Fill)
        return np.flatnonzero(~np.isnan(step.values)).tolist(), []

    @property
    def _names_out(self) -> list[str]:
        after = dict.fromkeys(feature.name for feature in self._after if feature.indicates is None)
        dropped = set(self._schema.names).difference(after)
        dummies = [feature.name for feature in self._after if feature.name not in after]
        return [name for name in self._names if name not in dropped] + dummies


class MeanImputer(Transformer):
    """Fills missing values in number columns (by default, all) with the training mean."""

    spec_type = specs.MeanImputation

    def __init__(self, columns: Columns | None = None) -> None:
        self.columns = columns


class MostFrequentImputer(Transformer):
    """Fills a column's missing values (by default, every column's) with its commonest value, the
    first seen among equals."""

    spec_type = specs.MostFrequentImputation

    def __init__(self, column: Columns | None = None) -> None:
        self.column = column


class GroupMedianImputer(Transformer):
    """Fills a column's missing values with the median of the rows that match in the `by` columns,
    or with the overall median where there were none."""

    spec_type = specs.GroupMedianImputation

    def __init__(self, column: str | int, by: Columns) -> None:
        self.column = column
        self.by = by


class DummyEncoder(Transformer):
    """Replaces columns (by default, those with categories) by a 0/1 column for each sorted
    category but the first. A missing or unseen category is missing in all of them."""

    spec_type = specs.DummyEncoding

    def __init__(self, columns: Columns | None = None, max_categories: int | None = None) -> None:
        self.columns = columns
        self.max_categories = max_categories


class Standardizer(Transformer):
    """Gives number columns (by default, all) a training mean of 0 and deviation of 1."""

    spec_type = specs.Standardization

    def __init__(self, columns: Columns | None = None) -> None:
        self.columns = columns
