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
from hornbeam.cli.output import notice, print_json, print_table, progress, say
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
            "--summary, --effects, --json or --output, all.",
        ),
    ] = None,
    toward: Annotated[
        str | None,
        flag(
            "--toward CLASS",
            "The class to explain. Default: the positive of two, or else each row's answer.",
        ),
    ] = None,
    tree: Annotated[
        int | None,
        flag("--tree N", "Also show the path through this one of several trees."),
    ] = None,
    summary: Annotated[
        bool, flag("--summary", "Each column's mean absolute contribution over the rows.")
    ] = False,
    effects: Annotated[
        bool, flag("--effects", "The mean answer as each column takes other values.")
    ] = False,
    top: Annotated[int, flag("--top N", "How many columns to print.", min=1)] = 10,
    output: Annotated[
        str | None, flag("--output -o FILE", "Write the contributions as a table (.csv...).")
    ] = None,
    keep: KeepFlag = None,
    json: JsonFlag = False,
    *,
    reading: ReadOptions,
) -> None:
    """Explain rows' predictions: each column's SHAP contribution, and a tree's path."""
    if summary + effects + (output is not None) > 1:
        raise InputError("Give only one of --summary, --effects and --output.")
    if output not in (None, "-"):
        check_output(str(output), [model, table])

    from hornbeam.core.wording import counted, number_text
    from hornbeam.explain.batches import ExplainedTable
    from hornbeam.explain.explanations import threshold_text
    from hornbeam.render.text import effects_text, explanation_text
    from hornbeam.store import load
    from hornbeam.tables.write import write_table

    trained = load(model)
    explained = ExplainedTable(trained, table, reading, split_names(keep), toward, tree)
    if not (total := explained.height) and (rows or not (json or output)):
        raise InputError("The table has no rows to explain.")
    chosen = _row_places(split_names(rows), total)
    if effects:
        found = explained.effects(chosen)
        if json:
            print_json(found.to_dict())
        else:
            say(effects_text(found, top))
    elif summary:
        with progress("Explaining") as report:
            measure, sizes = explained.summary(chosen, report)
        if json:
            print_json({"rows": len(chosen), "measure": measure, "columns": sizes})
        else:
            over = counted(len(chosen), "row")
            say(f"How far each column moves the {measure}, on average over {over}:")
            print_table([], [(column, number_text(size)) for column, size in sizes.items()][:top])
    elif output is not None:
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
        if rule := threshold_text(trained):
            say(f"\n{rule}")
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
