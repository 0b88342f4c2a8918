"""JSON Lines, and JSON files that hold a list of records."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.tables.chunks import Chunk
from hornbeam.tables.formats.decoding import numbered_lines
from hornbeam.tables.formats.frames import as_frame, check_keys
from hornbeam.tables.options import ReadOptions


def read_json_lines(blocks: Iterator[bytes], options: ReadOptions) -> Iterator[Chunk]:
    """A key that a record lacks is a missing value."""
    keys: dict[str, None] = {}
    count = values = 0
    for batch in numbered_lines(blocks):
        lines = [(n, line) for n, line in batch if line.strip() and not options.skips(n)]
        records = [_parse(line, number) for number, line in lines]
        numbers = [number for number, _ in lines]
        if records:
            _require_objects(records, numbers, "Line")
            keys |= dict.fromkeys(key for record in records for key in record)
            count, values = count + len(records), values + sum(map(len, records))
            check_keys(count, len(keys), values)
            frame = as_frame([keys | records[0], *records[1:]])
            yield Chunk(frame, pl.Series(numbers))


def read_json(blocks: Iterator[bytes]) -> Iterator[Chunk]:
    records = _parse(b"".join(blocks).decode(), 1)
    records = records if isinstance(records, list) else [records]
    numbers = range(1, len(records) + 1)
    _require_objects(records, numbers, "Item")
    yield Chunk(as_frame(records), numbers)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"Line {first_line + error.lineno - 1}, character {error.colno}"
        raise InputError(f"{where} is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"Line {first_line} is nested too deeply, or has too long a number."
        ) from None


def _require_objects(records: Sequence[Any], numbers: Sequence[int], unit: str) -> None:
    for number, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f"{unit} {number} is not a JSON object of column names and values.")
