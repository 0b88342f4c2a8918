"""What the form's page is sent. All is read and worded here, and the page only lays it out."""

import msgspec
import numpy as np
import xxhash
from msgspec import Struct

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Matrix
from hornbeam.core.wording import counted, number_text, percent
from hornbeam.explain.explanations import Explanation, Explanations, threshold_text
from hornbeam.explain.wording import digits_to_show
from hornbeam.model import Model
from hornbeam.serve.description import describe_model
from hornbeam.serve.form_fields import FormFields, Offer, Remark
from hornbeam.serve.refusals import Refusal

_MOST_REASONS = 8
_COVERAGE = 0.9


class Layout(Struct):
    model: str  # differs between models, so that an open page notices a restart with another
    target: str
    about: str
    fields: list[Offer]


class Question(Struct):
    model: str
    texts: list[str]  # in the order of the fields


class Figure(Struct):
    name: str
    text: str
    bar: float | None = None  # a share of the full width; a reason's has a sign
    value: str = ""  # for a reason: the column's own


class Answer(Struct):
    verdict: str
    figures: list[Figure]
    rule: str
    measure: str  # what the reasons add up to
    reasons: list[Figure]
    note: str


class Reply(Struct):
    remarks: list[Remark]
    answer: Answer | None


class Form:
    def __init__(self, model: Model) -> None:
        self._model, self._fields = model, FormFields(model)
        learner, rows = model.provenance.learner.replace("_", " "), model.provenance.rows
        about = f"A {learner} model, trained on {counted(rows, 'row')}."
        fingerprint = xxhash.xxh3_64_hexdigest(msgspec.json.encode(describe_model(model)))
        self.layout = Layout(fingerprint, model.target, about, self._fields.offers())

    def reply(self, body: bytes) -> bytes:
        try:
            question = msgspec.json.decode(body, type=Question)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refusal(422, f"The form could not be read: {error}.") from None
        if (question.model, len(question.texts)) != (self.layout.model, len(self.layout.fields)):
            raise Refusal(409, "The form was made for another model.")
        try:
            encoded, remarks = self._fields.read(question.texts)
            answer = None if encoded is None else self._answer(encoded)
        except InputError as error:
            raise Refusal(422, str(error)) from None
        return msgspec.json.encode(Reply(remarks, answer))

    def _answer(self, encoded: Matrix) -> Answer:
        row = Explanations(self._model, encoded, n_jobs=1)[0]
        likeliest = sorted(row.probabilities.items(), key=lambda each: -each[1])
        figures = [Figure(str(label), percent(share, 1), share) for label, share in likeliest]
        return Answer(
            verdict=str(row.label) if figures else row.verdict,
            figures=figures or self._range(float(row.label)),
            rule=threshold_text(self._model),
            measure=row.measure,
            reasons=_reasons(row),
            note=row.note,
        )

    def _range(self, value: float) -> list[Figure]:
        try:
            (ends,) = self._model.intervals.around(np.array([value]), _COVERAGE).tolist()
        except InputError:  # it has no intervals, or too few held-out rows for this one
            return []
        digits = digits_to_show(value, ends[1] - ends[0])
        text = " to ".join(number_text(end, digits) for end in ends)
        return [Figure(f"{_COVERAGE:.0%} range", text)]


def _reasons(row: Explanation) -> list[Figure]:
    parts = row.table(_MOST_REASONS)
    largest = max(abs(amount) for _, _, amount in parts) or 1
    return [
        Figure("On average", row.amount_text(row.baseline)),
        *(
            Figure(name, row.amount_text(amount, signed=True), amount / largest, value)
            for name, value, amount in parts
        ),
        Figure("With these values", row.amount_text(row.output)),
    ]
