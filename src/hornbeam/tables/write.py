"""Writing result tables, a batch of rows at a time."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from hornbeam.core.errors import InputError
from hornbeam.core.files import FilePath, write_atomically
from hornbeam.tables.chunks import with_escaped_names
from hornbeam.tables.names import unescaped
from hornbeam.tables.values.series import numbers_of

# A spreadsheet runs what starts with one of these, unless it is a number or signs alone.
_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_HARMLESS = r"^\s*(?:[-+=@]+|[-+]?(?:[0-9][0-9.,]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?)\s*$"
_JSON = ("json", "jsonl", "ndjson")
_SHEET_DIGITS = 15
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767


def write_table(
    batches: pl.DataFrame | Iterable[pl.DataFrame],
    path: FilePath | None = None,
    *,
    inputs: Iterable[FilePath | None] = (),
    format: str | None = None,
) -> None:
    """Write to `path`, in the format that its name ends with; or CSV to standard output."""
    batches = [batches] if isinstance(batches, pl.DataFrame) else batches
    name = "" if path is None else str(path).lower()
    format = format or Path(name.removesuffix(".gz")).suffix[1:]
    batches = (_writable(batch, format) for batch in batches)
    with ExitStack() as stack:
        if name in ("", "-") or path is None:
            sys.stdout.flush()
            file = sys.stdout.buffer
        else:
            file = stack.enter_context(write_atomically(path, inputs))
        if name.endswith(".gz"):
            import gzip

            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if format == "xlsx":
            _write_workbook(batches, file)
        elif format == "parquet":
            _write_parquet(batches, file)
        elif format == "json":
            _write_json(batches, file)
        elif format in ("jsonl", "ndjson"):
            for batch in batches:
                file.write(batch.write_ndjson().encode())
        else:
            _write_csv(batches, file, "\t" if format == "tsv" else ",")
        file.flush()


def _writable(batch: pl.DataFrame, format: str) -> pl.DataFrame:
    """Under the user's names, and with each column as a type that the format holds."""
    columns = (_as_held(column.alias(""), format) for column in batch)
    return pl.DataFrame(dict(zip(map(unescaped, batch.columns), columns, strict=True)))


def _as_held(column: pl.Series, format: str) -> pl.Series:
    dtype = column.dtype
    if format == "parquet" and dtype != pl.Object:
        return column
    if dtype == pl.Duration:
        return numbers_of(column)
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    is_held_whole = format in _JSON and not re.search("Binary|Object", str(dtype))
    if (dtype.is_nested() or dtype == pl.Object) and not is_held_whole:
        return pl.Series(list(map(_as_json, column.to_list())), dtype=pl.String)
    return column


def _as_json(value: Any) -> str | None:
    def spell(other: Any) -> str:
        return other.hex() if isinstance(other, bytes) else str(other)

    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=spell)


def _write_csv(batches: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> None:
    for number, batch in enumerate(batches):
        if number == 0:
            names = _as_plain_text(pl.Series(batch.columns, dtype=pl.String))
            header = pl.DataFrame([names.to_list()], orient="row")
            file.write(header.write_csv(include_header=False, separator=separator).encode())
        batch = with_escaped_names(batch)
        texts = [c for c in batch if c.dtype in (pl.String, pl.Categorical, pl.Enum)]
        batch = batch.with_columns(_as_plain_text(text.cast(pl.String)) for text in texts)
        file.write(batch.write_csv(include_header=False, separator=separator).encode())


def _as_plain_text(texts: pl.Series) -> pl.Series:
    if not (risky := texts.str.contains(_FORMULA)).any():
        return texts
    risky &= ~texts.str.contains(_HARMLESS)
    return ("'" + texts).zip_with(risky.fill_null(False), texts).alias(texts.name)


def _write_json(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    file.write(b"[")
    for number, batch in enumerate(batch for batch in batches if batch.height):
        file.write(b"," * (number > 0) + batch.write_json()[1:-1].encode())
    file.write(b"]\n")


def _write_parquet(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    from tempfile import TemporaryDirectory

    # Polars cannot append to a Parquet file, but it can stream many into one.
    with TemporaryDirectory() as folder:
        parts = []
        for number, batch in enumerate(batches):
            parts.append(Path(folder, f"{number}.parquet"))
            with _as_disk_failure(pl.exceptions.ComputeError):
                batch.write_parquet(parts[-1], compression="lz4")
        with _as_disk_failure(pl.exceptions.ComputeError):
            pl.scan_parquet(parts, glob=False).sink_parquet(file)


@contextmanager
def _as_disk_failure(kind: type[Exception]) -> Iterator[None]:
    """These libraries report a full disk with errors of their own."""
    try:
        yield
    except kind as error:
        raise OSError(f"the disk may be full ({error})") from error


def _write_workbook(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    packed = BytesIO()  # a zip left half-written would complain again when it is collected
    with _as_disk_failure(FileCreateError), Workbook(packed, options) as workbook:
        sheet = workbook.add_worksheet()
        # Even with the option above, text such as {=A1} would be taken for a formula.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for kind in (int, Decimal):
            sheet.add_write_handler(kind, _write_long_number)
        written = 0
        for batch in batches:
            if written + batch.height > _SHEET_ROWS or batch.width > _SHEET_COLUMNS:
                raise InputError(
                    f"A workbook holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} "
                    "columns. Write a .csv or .parquet file instead."
                )
            if not written:
                sheet.write_row(0, 0, batch.columns)
            for row in batch.iter_rows():
                written += 1
                if sheet.write_row(written, 0, row):
                    raise InputError(
                        f"Row {written} has a cell of more than {_SHEET_CELL:,} characters, "
                        "which a workbook cannot hold. Write a .csv or .parquet file instead."
                    )
    file.write(packed.getbuffer())


def _write_long_number(sheet: Any, row: int, column: int, number: int | Decimal, *_: Any) -> Any:
    """As text, if a spreadsheet would round it. None leaves it to be written as a number."""
    if len(Decimal(number).as_tuple().digits) <= _SHEET_DIGITS:
        return None
    return sheet.write_string(row, column, str(number))
