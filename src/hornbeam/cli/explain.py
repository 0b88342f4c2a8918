"""The `explain` command."""

from typing import Annotated

from hornbeam.cli.options import (
    JsonFlag,
    KeepFlag,
    ModelArgument,
    TableArgument,
    flag,
    reads_tables,
    split_names,
)
from hornbeam.cli.output import notice, print_json, progress, say
from hornbeam.core.errors import InputError
from hornbeam.core.files import check_output
from hornbeam.tables.options import ReadOptions

_PRINTED_ROWS = 5


@reads_tables
def explain(
    model: ModelArgument,
    table: TableArgument,
    rows: Annotated[
        list[str] | None,
        flag(
            "--rows --row ROWS",
            f"Such as 1,10-12, counted from 1. Default: the first {_PRINTED_ROWS}; with "
            "--json or --output, all.",
        ),
    ] = None,
    toward: Annotated[
        str | None, flag("--toward CLASS", "The class to explain. Default: each row's answer.")
    ] = None,
    tree: Annotated[
        int | None,
        flag("--tree N", "The forest's tree to show the path in. Default: the first that agrees."),
    ] = None,
    top: Annotated[int, flag("--top N", "How many columns to print.", min=1)] = 10,
    output: Annotated[
        str | None, flag("--output -o FILE", "Write the contributions as a table (.csv...).")
    ] = None,
    keep: KeepFlag = None,
    json: JsonFlag = False,
    *,
    reading: ReadOptions,
) -> None:
    """Explain rows' predictions: the path taken, and each column's SHAP contribution."""
    if output not in (None, "-"):
        check_output(str(output), [model, table])

    from hornbeam.core.wording import counted
    from hornbeam.explain.batches import ExplainedTable
    from hornbeam.render.text import explanation_text
    from hornbeam.store import load
    from hornbeam.tables.write import write_table

    explained = ExplainedTable(load(model), table, reading, split_names(keep), toward, tree)
    if not (total := explained.height) and (rows or not (json or output)):
        raise InputError("The table has no rows to explain.")
    chosen = _row_places(split_names(rows), total)
    if output is not None:
        with progress("Explaining") as report:
            frames = explained.frames(chosen, report)
            write_table(frames, output, inputs=[model, table], format="json" if json else None)
        if output != "-":
            notice(f"Wrote the contributions for {counted(len(chosen), 'row')} to {output}.")
    elif json:
        with progress("Explaining") as report:
            answers = [
                {"row": place + 1, **({"kept": kept} if kept else {}), **each.to_json()}
                for place, kept, each in explained.rows(chosen, report)
            ]
        print_json(answers)
    else:
        shown = chosen if rows else chosen[:_PRINTED_ROWS]
        for count, (place, kept, each) in enumerate(explained.rows(shown)):
            names = "".join(f", {name} {value}" for name, value in kept.items())
            say("\n" * (count > 0) + f"Row {place + 1}{names}: {explanation_text(each, top)}")
        if len(shown) < len(chosen):
            notice(f"\nThat was {len(shown)} of {total:,} rows. Use --rows, --json or --output.")


def _row_places(parts: list[str], total: int) -> list[int]:
    places: list[int] = []
    for part in parts:
        ends = [int(end) if end.isdecimal() else 0 for end in part[:40].split("-", 1)]
        if not 1 <= ends[0] <= ends[-1] <= total:
            raise InputError(
                f"--rows takes numbers or ranges within the table's rows, 1-{total}; not {part!r}."
            )
        places += range(ends[0] - 1, ends[-1])
    return places or list(range(total))
