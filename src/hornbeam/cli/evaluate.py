"""The `evaluate` command."""

from typing import Annotated, Any

import typer

from hornbeam.cli.options import JsonFlag, flag
from hornbeam.cli.output import print_json, progress, say
from hornbeam.cli.recipe_flags import (
    Folds,
    HeldOut,
    ModelName,
    Scheduler,
    TestSize,
    connected,
    takes_recipe,
)
from hornbeam.core.errors import InputError
from hornbeam.core.files import check_output
from hornbeam.fitting.recipe import Recipe


@takes_recipe
def evaluate(
    files: Annotated[
        list[str],
        typer.Argument(metavar="[MODEL] TABLE", help="A table, or a saved model and a table."),
    ],
    model: ModelName = None,
    folds: Folds = None,
    test_size: TestSize = None,
    by: Annotated[str | None, flag("--by COLUMN", "Score its subgroups too.")] = None,
    held_out: HeldOut = None,
    scheduler: Scheduler = None,
    json: JsonFlag = False,
    *,
    recipe: Recipe,
) -> None:
    """Score a kind of model by cross-validation, or a saved model on a labelled table."""
    if len(files) > 2 or (len(files) == 2 and model is not None):
        raise InputError("Give a saved model and a table, or a table and --model.")

    if held_out is not None:
        check_output(held_out, files)

    from hornbeam import store
    from hornbeam.api import experiments
    from hornbeam.tables.write import write_table

    options: dict[str, Any] = vars(recipe) | {"model": model or recipe.model}
    if len(files) == 2:
        options["model"] = store.load(files[0])
    if folds is not None:
        options["folds"] = folds
    with connected(scheduler) as client, progress("Evaluating") as advance:
        result = experiments.evaluate(
            files[-1],
            test_size=test_size,
            importances=True,
            by=by,
            client=client,
            progress=advance,
            **options,
        )
    if held_out is not None:
        write_table(result.held_out, held_out)
    if json:
        print_json(result.to_dict())
    else:
        say(f"{result}\n\nModel: {result.model}")
