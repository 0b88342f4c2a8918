"""The `predict` command."""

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
from hornbeam.cli.output import notice
from hornbeam.core.files import check_output
from hornbeam.tables.options import ReadOptions


@reads_tables
def predict(
    model: ModelArgument,
    table: TableArgument,
    output: Annotated[
        str | None,
        flag(
            "--output -o FILE",
            "A .csv, .tsv, .xlsx, .parquet, .jsonl or .json file. Default: CSV, printed.",
        ),
    ] = None,
    keep: KeepFlag = None,
    keep_all: Annotated[bool, flag("--keep-all", "Carry every column along.")] = False,
    interval: Annotated[
        float | None,
        flag("--interval SHARE", "For a number: add a range that holds it that often."),
    ] = None,
    threads: Annotated[int | None, flag("--threads N", "Default: all cores.")] = None,
    scheduler: Annotated[
        str | None, flag("--scheduler ADDRESS", "Predict a folder of Parquet on this Dask cluster.")
    ] = None,
    json: JsonFlag = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write each row's prediction, with any class probabilities, in the order of the rows."""
    if output not in (None, "-"):
        check_output(str(output), [model, table])

    from hornbeam.predictions import Predictions
    from hornbeam.store import load
    from hornbeam.tables.write import write_table

    carried = None if keep_all else split_names(keep)
    format = "json" if json else None
    if scheduler is None:
        predictions = Predictions(load(model), table, reading, carried, threads, interval)
        write_table(predictions, output, inputs=[model, table], format=format)
        predictions.unseen.warn()
        predictions.screen.warn()
        rows = predictions.rows
    else:
        from hornbeam import cluster

        with cluster.connect(scheduler) as client:
            rows = cluster.predict(
                load(model),
                table,
                output,
                client=client,
                keep=carried,
                reading=reading,
                format=format,
                interval=interval,
            )
    if output not in (None, "-"):
        notice(f"Wrote {rows:,} prediction{'s' * (rows != 1)} to {output}.")
