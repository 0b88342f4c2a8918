"""The `check` command."""

import typer

from hornbeam.cli.options import JsonFlag, ModelArgument, TableArgument, reads_tables
from hornbeam.cli.output import print_json, say
from hornbeam.tables.options import ReadOptions

_MOVED = 3  # an error gives 1, and a wrong flag 2


@reads_tables
def check(
    model: ModelArgument, table: TableArgument, json: JsonFlag = False, *, reading: ReadOptions
) -> None:
    """Compare a table with the model's training rows. The exit status is 3 if it has moved."""
    from hornbeam.store import load
    from hornbeam.tables.read import read_table

    trained = load(model)
    drift = trained.check(
        read_table(table, reading, schema=trained.schema, columns=trained.schema.names)
    )
    if json:
        print_json(drift.to_dict())
    else:
        say(drift)
    if not drift.ok:
        raise typer.Exit(_MOVED)
