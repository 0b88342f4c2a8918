"""The `inspect` command."""

from typing import Annotated, Any

import typer

from hornbeam.cli.options import JsonFlag, TableArgument, flag, reads_tables
from hornbeam.cli.output import notice, print_json, print_table, say
from hornbeam.core.errors import spell_options
from hornbeam.tables.options import SEPARATORS, ReadOptions

_SEPARATOR_NAMES = {separator: name for name, separator in SEPARATORS.items()}
_SHOWN_CLASSES = 50


@reads_tables
def inspect(
    table: TableArgument,
    target: Annotated[
        str | None, flag("--target -t COLUMN", "Count this column's classes.")
    ] = None,
    json: JsonFlag = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show how a table is understood: its layout, columns and classes."""
    from hornbeam.tables.summary import summarise

    summary = summarise(table, reading, target)
    if json:
        problems = [spell_options(problem, as_flags=True) for problem in summary["problems"]]
        print_json(summary | {"problems": problems})
    else:
        _print_layout(summary)
        say()
        _print_columns(summary["columns"])
        if summary["target"]:
            say()
            _print_classes(summary["target"])
    for problem in summary["problems"]:
        notice(f"Error: {problem}")
    if summary["problems"]:
        raise typer.Exit(1)


def _print_layout(summary: dict[str, Any]) -> None:
    header = summary["header"]
    facts = [
        (
            "Format",
            " in ".join(filter(None, [summary["format"], summary["compression"]])),
            "--input-format",
        ),
        ("Encoding", summary["encoding"], "--encoding"),
        (
            "Separator",
            _SEPARATOR_NAMES.get(summary["separator"], summary["separator"]),
            "--separator",
        ),
        ("Sheet", summary["sheet"], "--sheet"),
        ("Header", None if header is None else _lines(header) or "none", "--header, --names"),
        *(("Skipped", f"{_lines(lines)}: {why}", "") for why, lines in summary["skipped"].items()),
        ("Decimal mark", " and ".join(map(repr, summary["decimal_marks"])), "--decimal"),
        ("Date order", " and ".join(summary["date_orders"]), "--date-order"),
        ("Size", f"{summary['rows']:,} rows, {len(summary['columns']):,} columns", ""),
    ]
    print_table([], [fact for fact in facts if fact[1]])


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else ""


def _print_columns(columns: list[dict[str, Any]]) -> None:
    def values(column: dict[str, Any]) -> str:
        if column["range"]:
            return " to ".join(
                f"{end:.10g}" if isinstance(end, float) else str(end) for end in column["range"]
            )
        text = ", ".join(f"{value} ({count:,})" for value, count in column["commonest"].items())
        return text if len(text) <= 50 else f"{text[:47]}..."

    print_table(
        ["Column", "Kind", "Missing", "Distinct", "Left out", "Values"],
        [
            (
                c["name"],
                c["kind"],
                f"{c['missing']:,}",
                f"{c['distinct']:,}",
                c["left_out"] or "",
                values(c),
            )
            for c in columns
        ],
    )
    say("Override a kind with --categorical, --numeric or --dates; missing values with --missing.")


def _print_classes(target: dict[str, Any]) -> None:
    classes = target["classes"]
    if classes:
        labelled = sum(entry["rows"] for entry in classes)
        rows = [(str(c["label"]), f"{c['rows']:,}", f"{c['rows'] / labelled:.1%}") for c in classes]
        print_table([target["name"], "Rows", "Share"], rows[:_SHOWN_CLASSES])
        if len(rows) > _SHOWN_CLASSES:
            say(f"and {len(rows) - _SHOWN_CLASSES:,} more classes")
    else:
        say(f"The target {target['name']!r} is a number.")
    if target["unlabelled"]:
        say(f"Rows without a label, which training leaves out: {target['unlabelled']:,}")
