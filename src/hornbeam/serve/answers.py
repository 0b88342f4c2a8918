"""A model's answers to a request's body, as JSON. Nothing here waits on the network."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from operator import length_hint
from typing import Any, TypeAlias

import msgspec
import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_EXPLAINED_RECORDS, MAX_REQUEST_CELLS, MAX_REQUEST_RECORDS
from hornbeam.core.schema import Floats, Matrix
from hornbeam.explain.explanations import Explanations
from hornbeam.model import Model
from hornbeam.predictors.forest import Forest
from hornbeam.predictors.structure import Ensemble
from hornbeam.serve.fields import Field
from hornbeam.serve.records import Record, RecordReader
from hornbeam.serve.refusals import invalid
from hornbeam.tables.encoding.unseen import Unseen

Answer: TypeAlias = dict[str, Any]
_Work: TypeAlias = Callable[[Matrix, float | None], Iterable[Answer]]

_ALL_CORES_BUT_ONE = -2  # the last is for other requests
_WARM_UP_ROWS = 100


class ModelService:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.fields = {column.name: Field(column) for column in model.schema.columns}
        self.example = {name: field.example for name, field in self.fields.items()}
        self.class_keys = [c if isinstance(c, str) else _json(c) for c in model.classes]
        cells = max(len(model.features), len(model.schema.features)) + len(model.classes)
        self.most_predicted = max(1, min(MAX_REQUEST_RECORDS, MAX_REQUEST_CELLS // cells))
        self.most_explained = min(self.most_predicted, MAX_EXPLAINED_RECORDS)
        self._reader = RecordReader(self.fields)

    def predict(self, body: bytes, interval: float | None = None) -> bytes:
        return self._answer(body, self.most_predicted, self._predictions, interval)

    def explain(self, body: bytes, interval: float | None = None) -> bytes:
        return self._answer(body, self.most_explained, self._explanations, interval)

    def interval(self, text: str) -> float:
        """The coverage that a query asks for, if the model can give it."""
        coverage: Any = text  # which the model refuses in its own words, unless it is a number
        with suppress(ValueError):
            coverage = float(text)
        try:
            self.model.intervals.around(np.empty(0), coverage)
        except InputError as error:
            raise invalid(("interval",), "value_error", str(error), "query") from None
        return float(coverage)

    def warm_up(self) -> None:
        """Compile or load every kernel that a request can reach."""
        model, one = self.model, self.model.records.encode([self.example])
        if isinstance(model.predictor, Forest):
            # Preparing a whole forest takes time and memory, so it waits for a request to explain.
            model = replace(model, predictor=model.predictor.first(1))
        if isinstance(model.predictor, Ensemble):
            Explanations(model, one).to_json()
        list(self._predictions(one.repeat(min(_WARM_UP_ROWS, self.most_predicted), axis=0), None))

    def _answer(self, body: bytes, most: int, work: _Work, interval: float | None) -> bytes:
        content = self._reader.read(body, most)
        records = content if isinstance(content, list) else [content]
        if not records:
            return b"[]"
        unseen, unread = Unseen(), iter(records)
        try:
            encoded = self.model.records.encode(unread, unseen)
        except InputError as error:
            place = (len(records) - length_hint(unread) - 1,) if records is content else ()
            raise invalid(place, "value_error", str(error)) from None
        try:
            answers = work(encoded, interval)
            if unseen.counts:
                answers = self._flagged(answers, records, unseen)
            texts = [msgspec.json.encode(answer) for answer in answers]
        except InputError as error:
            raise invalid((), "value_error", str(error)) from None
        return b"[%b]" % b",".join(texts) if records is content else texts[0]

    def _predictions(self, encoded: Matrix, interval: float | None) -> Iterator[Answer]:
        n_jobs = 1 if len(encoded) == 1 else _ALL_CORES_BUT_ONE
        chosen, probabilities = self.model.answer(encoded, n_jobs)
        classes, keys = self.model.classes, self.class_keys
        if not classes:
            yield from self._numbers(chosen, interval)
            return
        for row, position in enumerate(chosen.tolist()):
            shares = dict(zip(keys, probabilities[row].tolist(), strict=True))
            yield {"label": classes[position], "probabilities": shares}

    def _numbers(self, values: Floats, interval: float | None) -> Iterator[Answer]:
        if interval is None:
            return ({"value": value} for value in values.tolist())
        rows = np.column_stack([values, self.model.intervals.around(values, interval)]).tolist()
        return ({"value": value, "lower": lower, "upper": upper} for value, lower, upper in rows)

    def _explanations(self, encoded: Matrix, interval: float | None) -> Iterator[Answer]:
        explanations = Explanations(self.model, encoded, n_jobs=_ALL_CORES_BUT_ONE).to_json()
        predictions = self._predictions(encoded, interval)
        left_out = () if self.model.classes else ("label", "probabilities", "toward")
        for explanation, prediction in zip(explanations, predictions, strict=True):
            reasons = {key: x for key, x in explanation.items() if key not in left_out}
            yield reasons | prediction

    def _flagged(
        self, answers: Iterable[Answer], records: list[Record], unseen: Unseen
    ) -> Iterator[Answer]:
        for answer, record in zip(answers, records, strict=True):
            names = [name for name in unseen.counts if self.fields[name].is_unseen(record[name])]
            yield (answer | {"unseen": {name: record[name] for name in names}}) if names else answer


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
