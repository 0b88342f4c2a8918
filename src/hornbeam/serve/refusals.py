"""Replies, and the refusals that become them."""

from collections.abc import Mapping
from typing import Any

import msgspec
from fastapi import Response

Place = tuple[str | int, ...]  # a record's position in a list, then a field's name


def json_reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    body = value if isinstance(value, bytes) else msgspec.json.encode(value)
    return Response(body, status, headers, "application/json")


class Refusal(Exception):
    def __init__(self, status: int, detail: Any, headers: Mapping[str, str] | None = None) -> None:
        self.reply = json_reply({"detail": detail}, status, headers)


def invalid(place: Place, kind: str, message: str, part: str = "body") -> Refusal:
    """A 422 in the shape that FastAPI's clients know."""
    return Refusal(422, [{"loc": [part, *place], "msg": message, "type": kind}])
