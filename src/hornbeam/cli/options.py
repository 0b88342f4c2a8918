"""Arguments and flags that several commands share."""

import csv
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from hornbeam.cli import headings
from hornbeam.tables.options import FORMATS, SEPARATORS, ReadOptions

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A CSV, text, xlsx, Parquet, JSON Lines or ARFF file, or - for standard input.",
    ),
]
ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="A saved model file.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def split_names(values: Iterable[str] | None) -> list[str]:
    """The names in a flag that is repeated, or lists them with commas. "a,b" in quotes is one."""
    rows = csv.reader((value.replace("\n", " ") for value in values or ()), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def flag(usage: str, help: str, heading: str = headings.COMMON, **more: Any) -> Any:
    """`usage` is the flag's names and then any placeholder for its value: "--output -o FILE"."""
    *names, last = usage.split()
    names, metavar = ([*names, last], None) if last.startswith("-") else (names, last)
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=heading, **more)


def optional(kind: Any, usage: str, help: str, heading: str = headings.COMMON) -> Any:
    return Annotated[kind | None, flag(usage, help, heading)]


KeepFlag = Annotated[list[str] | None, flag("--keep --id COLUMNS", "Carry these columns along.")]
_reading = functools.partial(optional, heading=headings.READING)
_READING_FLAGS = {
    "format": _reading(str, "--input-format NAME", f"The table's format: {', '.join(FORMATS)}."),
    "encoding": _reading(str, "--encoding NAME", "Its encoding, such as utf-8, cp932 or cp1252."),
    "separator": _reading(str, "--separator CHAR", f"One character, or {', '.join(SEPARATORS)}."),
    "sheet": _reading(str, "--sheet NAME", "The workbook's sheet, by name or number."),
    "header": _reading(str, "--header LINES", "The header's line (3), lines (4-6), or none."),
    "names": _reading(list[str], "--names NAMES", "Column names to use, with commas."),
    "skip": _reading(list[str], "--skip LINES", "Lines to leave out, such as 2,10-12."),
    "decimal": _reading(str, "--decimal MARK", "The decimal mark: . or ,"),
    "date_order": _reading(str, "--date-order ORDER", "How to read 01/02/03: dmy, mdy or ymd."),
    "missing": _reading(
        list[str], "--missing TEXT", "Read this as missing; COLUMN=TEXT for one column."
    ),
    "not_missing": _reading(list[str], "--not-missing TEXT", "Keep this (NA, ?) as a category."),
    "categorical": _reading(list[str], "--categorical COLUMNS", "Read these as categories."),
    "numeric": _reading(list[str], "--numeric COLUMNS", "Read these as numbers."),
    "dates": _reading(list[str], "--dates COLUMNS", "Read these as dates."),
    "keep_case": Annotated[
        bool,
        flag("--keep-case", "Keep categories apart that differ only in case.", headings.READING),
    ],
}
_LISTS = ("names", "skip", "categorical", "numeric", "dates")


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the reading flags, gathered in its keyword-only `reading` parameter."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        chosen = {name: arguments.pop(f"reading_{name}") for name in _READING_FLAGS}
        chosen |= {name: split_names(chosen[name]) for name in _LISTS}
        command(**arguments, reading=ReadOptions(**chosen))

    signature = inspect.signature(command, eval_str=True)
    parameters = [kept for name, kept in signature.parameters.items() if name != "reading"]
    parameters += [
        inspect.Parameter(
            f"reading_{name}",
            inspect.Parameter.KEYWORD_ONLY,
            default=False if name == "keep_case" else None,
            annotation=annotation,
        )
        for name, annotation in _READING_FLAGS.items()
    ]
    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags
