"""Handing a folder of Parquet files over to the cluster's code."""

from os import PathLike
from pathlib import Path
from typing import Any

from hornbeam.core.errors import InputError, option
from hornbeam.core.progress import Progress
from hornbeam.fitting.recipe import Recipe
from hornbeam.selection.run import TrainingRun


def in_one_piece(table: Any, recipe: Recipe, client: Any) -> Any:
    """The table for an ordinary fit; None if it is partitioned, and too large for one."""
    is_path = isinstance(table, str | PathLike)
    if recipe.sample_rows is None and not (is_path and Path(table).expanduser().is_dir()):
        return table
    if client is None or not is_path:
        raise InputError(
            f"A folder of Parquet files, or {option('sample_rows')}, is for training from files on "
            f"a Dask cluster. Give their path, and {option('client')}."
        )
    from hornbeam.cluster import DaskExecutor, whole_table

    return whole_table(table, recipe, DaskExecutor(client))


def run_on_samples(
    table: Any, recipe: Recipe, client: Any, progress: Progress | None
) -> TrainingRun:
    from hornbeam.cluster import DaskExecutor, train_on_samples

    return train_on_samples(table, recipe, DaskExecutor(client), progress)
