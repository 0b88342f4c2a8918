"""A model's answers to a request's body, as JSON. Nothing here waits on the network."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import length_hint
from typing import Any, TypeAlias

import msgspec

from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_EXPLAINED_RECORDS, MAX_REQUEST_CELLS, MAX_REQUEST_RECORDS
from hornbeam.core.schema import Matrix
from hornbeam.explain.explanations import Explanations
from hornbeam.model import Model
from hornbeam.predictors.forest import Forest
from hornbeam.serve.fields import Field
from hornbeam.serve.records import Record, RecordReader
from hornbeam.serve.refusals import invalid
from hornbeam.tables.encoding.unseen import Unseen

Answer: TypeAlias = dict[str, Any]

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

    def predict(self, body: bytes) -> bytes:
        return self._answer(body, self.most_predicted, self._predictions)

    def explain(self, body: bytes) -> bytes:
        return self._answer(body, self.most_explained, self._explanations)

    def warm_up(self) -> None:
        """Compile or load every kernel that a request can reach."""
        model, one = self.model, self.model.records.encode([self.example])
        if isinstance(model.predictor, Forest):
            # Preparing a whole forest takes time and memory, so it waits for a request to explain.
            Explanations(replace(model, predictor=model.predictor.first(1)), one).to_json()
        list(self._predictions(one.repeat(min(_WARM_UP_ROWS, self.most_predicted), axis=0)))

    def _answer(self, body: bytes, most: int, work: Callable[[Matrix], Iterable[Answer]]) -> bytes:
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
            answers = work(encoded)
            if unseen.counts:
                answers = self._flagged(answers, records, unseen)
            texts = [msgspec.json.encode(answer) for answer in answers]
        except InputError as error:
            raise invalid((), "value_error", str(error)) from None
        return b"[%b]" % b",".join(texts) if records is content else texts[0]

    def _predictions(self, encoded: Matrix) -> Iterator[Answer]:
        n_jobs = 1 if len(encoded) == 1 else _ALL_CORES_BUT_ONE
        chosen, probabilities = self.model.answer(encoded, n_jobs)
        classes, keys = self.model.classes, self.class_keys
        for row, position in enumerate(chosen.tolist()):
            shares = dict(zip(keys, probabilities[row].tolist(), strict=True))
            yield {"label": classes[position], "probabilities": shares}

    def _explanations(self, encoded: Matrix) -> Iterator[Answer]:
        explanations = Explanations(self.model, encoded, n_jobs=_ALL_CORES_BUT_ONE).to_json()
        for explanation, prediction in zip(explanations, self._predictions(encoded), strict=True):
            yield explanation | prediction

    def _flagged(
        self, answers: Iterable[Answer], records: list[Record], unseen: Unseen
    ) -> Iterator[Answer]:
        for answer, record in zip(answers, records, strict=True):
            names = [name for name in unseen.counts if self.fields[name].is_unseen(record[name])]
            yield (answer | {"unseen": {name: record[name] for name in names}}) if names else answer


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
