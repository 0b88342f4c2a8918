"""What the form's page is sent. All is read and worded here, and the page only lays it out."""

import msgspec
import xxhash
from msgspec import Struct

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Matrix
from hornbeam.core.wording import counted, percent
from hornbeam.explain.explanations import Explanation, Explanations
from hornbeam.model import Model
from hornbeam.serve.description import describe_model
from hornbeam.serve.form_fields import FormFields, Offer, Remark
from hornbeam.serve.refusals import Refusal

_MOST_REASONS = 8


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
    reasons_title: str
    reasons: list[Figure]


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
        model = self._model
        # With two classes the reasons keep one direction, also when the answer flips.
        toward = model.classes[1] if len(model.classes) == 2 else None
        row = Explanations(model, encoded, toward, n_jobs=1)[0]
        likeliest = sorted(row.probabilities.items(), key=lambda each: -each[1])
        figures = [Figure(str(label), percent(share, 1), share) for label, share in likeliest]
        title = f"What each value adds to the {row.scale} of {row.toward}"
        return Answer(str(row.label), figures, "", title, _reasons(row))


def _reasons(row: Explanation) -> list[Figure]:
    def amount(value: float, sign: str = "") -> str:
        return f"{value:{sign}.1%}" if row.scale == "probability" else f"{value:{sign}.3f}"

    parts = row.table(_MOST_REASONS)
    largest = max(abs(part) for _, _, part in parts) or 1
    return [
        Figure("On average", amount(row.baseline)),
        *(Figure(name, amount(part, "+"), part / largest, value) for name, value, part in parts),
        Figure("With these values", amount(row.output)),
    ]
