"""The form's fields: what each offers, and how the text typed into them is read."""

import re
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Column, Matrix, Schema
from hornbeam.core.wording import listed, quote
from hornbeam.explain.origins import own_value
from hornbeam.explain.wording import value_text
from hornbeam.model import Model
from hornbeam.predictors.linear import NotFinite
from hornbeam.tables.encoding.records import RecordEncoder
from hornbeam.tables.encoding.unseen import Unseen
from hornbeam.tables.values.notation import AMBIGUOUS_NUMBER

_SUGGESTED_CATEGORIES = 1000
_DAY = 86_400
_EXAMPLES = {"date": "Such as 2024-03-31 18:30", "time": "Such as 09:30"}


class Offer(Struct):
    name: str
    hint: str
    suggestions: tuple[str, ...]
    typical: str


class Remark(Struct):
    """What is said at a field about its text."""

    error: str = ""
    read_as: str = ""
    warning: str = ""


class FormField:
    def __init__(self, column: Column, model: Model, start: int) -> None:
        """`start` is the place of the column's first feature, which for a date is its instant."""
        self.column = column
        self._feature, self._place = column.features[0], start
        self._summary = model.summaries[self._place] if model.summaries else None

    def offer(self) -> Offer:
        column, summary = self.column, self._summary
        hint = _EXAMPLES.get(column.kind) or listed(column.categories, 4, "or")
        typical = ""
        if summary and summary.typical is not None:
            typical = self._quantile_text(summary.typical)
        if summary and (usual := summary.usual_range):
            low, high = map(self._quantile_text, usual)
            hint = f"Typically {typical}" + f"; usually {low} to {high}" * (low != high)
        return Offer(column.name, hint, column.categories[:_SUGGESTED_CATEGORIES], typical)

    def error(self, text: str) -> str:
        """Why the text cannot be read, if it cannot."""
        name = self.column.name
        try:
            RecordEncoder(Schema((self.column,))).encode([{name: _cell(text)}], Unseen())
        except InputError as error:
            return str(error).removeprefix(f"Row 1, column {quote(name)}: ")
        return ""

    def remark(self, text: str, row: Sequence[float], unseen: Unseen) -> Remark:
        if self.column.name in unseen.counts:
            return Remark(warning=f"Training never saw {quote(text)}, so it counts as missing.")
        cell = row[self._place]
        read, is_far = self._text(cell), self._summary and self._summary.is_far(cell)
        return Remark(
            read_as="" if text.strip() in ("", read) else f"Read as {read}.",
            warning="This is far outside the usual values in training." if is_far else "",
        )

    def _quantile_text(self, cell: float) -> str:
        """Quantiles are rounded, which would give a time of day to dates that have none."""
        is_day = self.column.kind == "date" and "hour" not in self.column.parts
        return self._text(cell - cell % _DAY if is_day else cell)

    def _text(self, cell: float) -> str:
        """A cell as text that reads back as that cell, whatever the other fields hold."""
        value = own_value(self._feature, cell)
        if isinstance(value, str):
            return value
        text = value_text(value)
        text += "0" * bool(re.match(AMBIGUOUS_NUMBER, text))
        reading = self.column.reading
        return text.replace(".", reading.decimal or ".") if reading else text


class FormFields:
    def __init__(self, model: Model) -> None:
        self._model, columns = model, model.schema.columns
        starts = accumulate((len(column.features) for column in columns), initial=0)
        self._fields = [FormField(c, model, at) for c, at in zip(columns, starts, strict=False)]

    def offers(self) -> list[Offer]:
        return [field.offer() for field in self._fields]

    def read(self, texts: Sequence[str]) -> "tuple[Matrix | None, list[Remark]]":
        """The texts as a table's one row, or None if a remark is an error."""
        model, typed, unseen = self._model, list(zip(self._fields, texts, strict=True)), Unseen()
        try:
            record = {field.column.name: _cell(text) for field, text in typed}
            encoded = model.records.encode([record], unseen)
            model.prepare(encoded)
        except NotFinite as error:
            message = "This model cannot take a missing, unseen or infinite value here."
            return None, [Remark(message * (name == error.column)) for name in model.schema.names]
        except InputError:
            # Reading stops at the first fault, and the form shows them all.
            remarks = [Remark(field.error(text)) for field, text in typed]
            if any(remark.error for remark in remarks):
                return None, remarks
            raise
        row = encoded[0].tolist()
        return encoded, [field.remark(text, row, unseen) for field, text in typed]


def _cell(text: str) -> str | None:
    return text if text.strip() else None
