"""The `compare` command."""

import re
from pathlib import Path
from typing import Annotated, Any

from hornbeam.cli.options import JsonFlag, TableArgument, flag, split_names
from hornbeam.cli.output import print_json, progress, say
from hornbeam.cli.recipe_flags import (
    MODEL_NAMES,
    Folds,
    Scheduler,
    TestSize,
    connected,
    takes_recipe,
)
from hornbeam.core.errors import InputError
from hornbeam.core.limits import MAX_SWEEP_VALUES
from hornbeam.fitting.recipe import Recipe


@takes_recipe
def compare(
    table: TableArgument,
    models: Annotated[
        list[str] | None,
        flag(
            "--models --model -m NAMES",
            f"Any of {MODEL_NAMES}; or saved models. Default: one of each kind.",
        ),
    ] = None,
    depths: Annotated[
        str | None, flag("--depths LIST", "Sweep depths, such as 1-10, and no limit.")
    ] = None,
    trees: Annotated[
        str | None, flag("--trees LIST", "Sweep numbers of trees, such as 1,10,100.")
    ] = None,
    folds: Folds = None,
    test_size: TestSize = None,
    scheduler: Scheduler = None,
    json: JsonFlag = False,
    *,
    recipe: Recipe,
) -> None:
    """Score several models, depths or numbers of trees on the same rows."""
    names = split_names(models)
    options: dict[str, Any] = vars(recipe) | {"test_size": test_size}
    del options["model"]
    if folds is not None:
        options["folds"] = folds
    if is_sweep := depths is not None or trees is not None:
        if len(names) > 1:
            raise InputError("A sweep takes one model: tree, forest or boosting.")
        options["model"] = names[0] if names else None
        options["depths"] = None if depths is None else [*_numbers("--depths", depths), None]
        options["trees"] = None if trees is None else _numbers("--trees", trees)
    else:
        options["models"] = names or None
        if any(Path(name).suffix or Path(name).name != name for name in names):
            from hornbeam.store import load

            options["models"] = {name: load(name) for name in names}

    from hornbeam.api import experiments

    work = experiments.sweep if is_sweep else experiments.compare
    with connected(scheduler) as client, progress("Comparing") as advance:
        result = work(table, client=client, progress=advance, **options)
    if json:
        print_json(result.to_dict())
    else:
        say(result)


def _numbers(flag: str, text: str) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        if flag == "--depths" and part.strip().lower() in ("none", "unlimited"):
            continue
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise InputError(f"{flag} takes numbers and ranges, such as 1-10,20; not {text!r}.")
        if len(numbers) + len(span) > MAX_SWEEP_VALUES:
            raise InputError(f"{flag} lists more than {MAX_SWEEP_VALUES:,} values.")
        numbers += span
    return numbers
