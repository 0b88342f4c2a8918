"""The `report` command."""

from dataclasses import asdict
from typing import Annotated

from hornbeam.cli.options import ModelArgument, TableArgument, flag, reads_tables
from hornbeam.cli.output import notice, progress
from hornbeam.core.files import check_output
from hornbeam.tables.options import ReadOptions


@reads_tables
def report(
    model: ModelArgument,
    table: TableArgument,
    output: Annotated[
        str | None, flag("--output -o FILE", "Default: the model's name, with .html.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write an HTML report on how a model does on a labelled table.

    Given the table that the model learned from, it trains again with rows held out, so that the
    scores are honest.
    """
    output = output or f"{model.removesuffix('.hb')}.html"
    check_output(output, [model, table])

    from hornbeam.api.assess import assess
    from hornbeam.render.report import write_report
    from hornbeam.store import load

    with progress("Scoring") as show_progress:
        run = assess(load(model), table, progress=show_progress, **asdict(reading))
    write_report(run, output)
    notice(f"Wrote the report to {output}.")
