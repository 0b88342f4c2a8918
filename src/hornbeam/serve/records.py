"""A request's body as checked records."""

from typing import Any, TypeAlias

import msgspec

from hornbeam.core.errors import suggest
from hornbeam.core.wording import listed, quote
from hornbeam.serve.fields import JSON_TYPES, Field
from hornbeam.serve.refusals import Place, Refusal, invalid

Record: TypeAlias = dict[str, Any]

_LONGEST_NAME = 1000  # that an error repeats

# Typed decoding stops at the first list or object inside a record, and builds nothing of it.
_Scalar: TypeAlias = str | bool | int | float | None
_decode_body = msgspec.json.Decoder(dict[str, _Scalar] | list[msgspec.Raw]).decode
_decode_record = msgspec.json.Decoder(dict[str, _Scalar]).decode
_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_value = msgspec.json.Decoder(_Scalar).decode


class RecordReader:
    def __init__(self, fields: dict[str, Field]) -> None:
        self._fields = fields
        self._types = {name: field.types for name, field in fields.items()}

    def read(self, body: bytes, most: int) -> Record | list[Record]:
        try:
            return self._read(body, most)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise invalid((), "json_invalid", f"The body is not valid JSON: {error}.") from None
        except RecursionError:
            raise invalid((), "too_deep", "A record's values cannot be nested.") from None

    def _read(self, body: bytes, most: int) -> Record | list[Record]:
        body = body.removeprefix(b"\xef\xbb\xbf")
        try:
            content = _decode_body(body)
        except msgspec.ValidationError:
            raise self._why_not_a_record(body, ()) from None
        if isinstance(content, dict):
            return self._checked(content, ())
        if len(content) > most:
            message = f"Send at most {most:,} records at once, not {len(content):,}."
            raise invalid((), "too_long", message)
        # One record at a time, so that other requests get turns at the interpreter.
        return [self._listed(text, position) for position, text in enumerate(content)]

    def _listed(self, text: msgspec.Raw, position: int) -> Record:
        try:
            return self._checked(_decode_record(text), (position,))
        except msgspec.ValidationError:
            raise self._why_not_a_record(text, (position,)) from None

    def _checked(self, record: Record, place: Place) -> Record:
        types = self._types
        for name, value in record.items():
            if name not in types:
                raise self._unknown(name, place)
            if type(value) not in types[name]:
                raise self._wrong_type(name, JSON_TYPES[type(value)], place)
        if len(record) < len(types):
            absent = [name for name in types if name not in record]
            message = (
                f"The record lacks {listed(absent, show=quote)}. Send null for a missing value."
            )
            raise invalid((*place, absent[0]), "missing", message)
        return record

    def _why_not_a_record(self, text: bytes | msgspec.Raw, place: Place) -> Refusal:
        try:
            values = _decode_names(text)
        except msgspec.ValidationError:
            values = {}
        for name, value in values.items():
            if name not in self._fields:
                return self._unknown(name, place)
            try:
                _decode_value(value)
            except msgspec.ValidationError:
                nested = {ord("["): "array", ord("{"): "object"}.get(memoryview(value)[0])
                return self._wrong_type(name, nested or "a number this large", place)
        message = "Send a record (an object of column names and plain values), or a list of them."
        return invalid(place, "not_a_record", message)

    def _unknown(self, name: str, place: Place) -> Refusal:
        name = name[:_LONGEST_NAME]
        hint = (
            suggest(name, self._fields)
            or f" Its fields are {listed(list(self._fields), show=quote)}."
        )
        message = f"The model has no field {quote(name)}.{hint}"
        return invalid((*place, name), "extra_forbidden", message)

    def _wrong_type(self, name: str, found: str, place: Place) -> Refusal:
        message = f"Field {quote(name)} takes {' or '.join(self._fields[name].json_types)}"
        return invalid((*place, name), "wrong_type", f"{message}, not {found}.")
