"""The `inspect` command."""

from hornbeam.cli.options import JsonFlag, TableArgument, reads_tables
from hornbeam.cli.output import print_json, print_table
from hornbeam.tables.reading import Reading


@reads_tables
def inspect(table: TableArgument, json: JsonFlag = False, *, reading: Reading) -> None:
    """Show how a table is read."""
    from hornbeam.tables.read import read_table
    from hornbeam.tables.series import count_missing, kind_of

    rows = [(c.name, kind_of(c), count_missing(c)) for c in read_table(table, reading)]
    if json:
        print_json(rows)
    else:
        print_table(["column", "kind", "missing"], rows)
