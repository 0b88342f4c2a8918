"""A whole model as ONNX, SQL or plain Python.

`pipeline` describes a model's features as `expressions`, and `votes` its trees' leaves. Each
format renders those.
"""

from collections.abc import Sequence
from pathlib import Path

from hornbeam.core.errors import HornbeamError, InputError, suggest
from hornbeam.core.files import FilePath, check_output, write_atomically
from hornbeam.model import Model

FORMATS = {".onnx": "onnx", ".sql": "sql", ".py": "python"}


def export(
    model: Model,
    path: FilePath,
    format: str | None = None,
    *,
    table: str | None = None,
    keep: Sequence[str] = (),
) -> None:
    """Write `model` to `path`, in the format that the path's ending names unless one is given.

    For SQL, `table` is the table that the query reads and `keep` the columns it carries along.
    """
    format = choose_format(format, path)
    check_output(path)
    content = render(model, format, table=table, keep=keep)
    with write_atomically(path) as file:
        file.write(content)


def choose_format(format: str | None, path: FilePath | None) -> str:
    if format is None:
        if (ending := Path(path or "").suffix.lower()) not in FORMATS:
            raise InputError(
                "Give a format (onnx, sql or python), or an output ending in .onnx, .sql or .py."
            )
        return FORMATS[ending]
    if format.lower() not in FORMATS.values():
        raise InputError(
            f"The format must be onnx, sql or python, not {format!r}."
            + suggest(format, FORMATS.values())
        )
    return format.lower()


def render(
    model: Model, format: str, *, table: str | None = None, keep: Sequence[str] = ()
) -> bytes:
    if format == "sql":
        from hornbeam.export.sql import to_sql

        return to_sql(model, table or "data", [keep] if isinstance(keep, str) else keep).encode()
    if table is not None or keep:
        raise InputError(f"A table and columns to keep are for SQL only, not for {format}.")
    if format == "python":
        from hornbeam.export.python import to_python

        return to_python(model).encode()
    try:
        from hornbeam.export.onnx import to_onnx
    except ModuleNotFoundError as error:
        raise HornbeamError(
            f"Exporting to ONNX needs the {error.name} package: pip install onnx"
        ) from None
    return to_onnx(model)
