"""The `train` command."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from hornbeam.api.recipe_files import write_recipe
from hornbeam.cli.headings import RUNNING
from hornbeam.cli.options import JsonFlag, TableArgument, flag
from hornbeam.cli.output import notice, print_json, progress, say
from hornbeam.cli.recipe_flags import HeldOut, ModelName, Scheduler, connected, takes_recipe
from hornbeam.core.errors import InputError
from hornbeam.core.files import check_output
from hornbeam.fitting.recipe import Recipe


@takes_recipe
def train(
    table: TableArgument,
    output: Annotated[str | None, flag("--output -o FILE", "Save the model here.")] = None,
    model: ModelName = None,
    report: Annotated[str | None, flag("--report FILE", "Write an HTML report here.")] = None,
    save_recipe: Annotated[
        str | None, flag("--save-recipe FILE", "Write this run's choices as TOML.", RUNNING)
    ] = None,
    pin: Annotated[
        bool, flag("--pin", "Save the model and settings that were chosen in the recipe.", RUNNING)
    ] = False,
    held_out: HeldOut = None,
    scheduler: Scheduler = None,
    sample_rows: Annotated[
        int | None,
        flag(
            "--sample-rows N",
            "For Parquet on a cluster: rows for a tree. Default: what fits.",
            RUNNING,
        ),
    ] = None,
    json: JsonFlag = False,
    *,
    recipe: Recipe,
    recipe_file: str | None,
) -> None:
    """Train a model, and score it on rows that it did not learn from."""
    parts = Path(table).expanduser().rglob("*")  # of a folder; a file has none
    _check_outputs([output, report, save_recipe, held_out], [table, recipe_file, *map(str, parts)])
    if pin and save_recipe is None:
        raise InputError("--pin changes what --save-recipe writes. Give that too.")
    recipe = replace(recipe, model=model or recipe.model)
    if sample_rows is not None:
        recipe = replace(recipe, sample_rows=sample_rows)

    from hornbeam.api.train import run_recipe
    from hornbeam.selection.leakage import MOST_NAMED
    from hornbeam.tables.write import write_table

    with connected(scheduler) as client, progress("Training") as advance:
        run = run_recipe(table, recipe, report is not None, client, advance)
    # Files come first, so that a reader who leaves early, as `head` does, loses no work.
    if output is not None:
        run.model.save(output)
    if save_recipe is not None:
        write_recipe(run.recipe if pin and run.recipe else recipe, save_recipe)
    if held_out is not None and run.evaluation:
        write_table(run.evaluation.held_out, held_out)
    if report is not None:
        from hornbeam.render.report import write_report

        write_report(run, report)
    if json:
        print_json(run.to_dict())
    else:
        say(run)
    sys.stdout.flush()
    for leak in run.leaks[:MOST_NAMED]:
        notice(f"Note: {leak}")
    for what, path in (("model", output), ("report", report), ("recipe", save_recipe)):
        if path is not None:
            notice(f"Saved the {what} to {path}.")
    if output is None:
        notice("The model was not saved. To keep it, add -o FILE.")


def _check_outputs(outputs: list[str | None], inputs: list[str | None]) -> None:
    taken = set()
    for path in (path for path in outputs if path is not None):
        check_output(path, inputs)
        if (place := Path(path).expanduser().resolve()) in taken:
            raise InputError(f"Cannot write two outputs to {path}. Give each its own name.")
        taken.add(place)
