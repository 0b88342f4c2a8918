"""Using a second core for the kernels that `auto` needs on its first run."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from subprocess import DEVNULL

import numpy as np

from hornbeam.core.forks import start_interpreter
from hornbeam.core.provenance import TaskName
from hornbeam.core.threads import count_threads
from hornbeam.fitting.recipe import Recipe
from hornbeam.selection.candidates import model_name

# Enough different values to need sorting.
SMALL_TABLE = {"x": np.arange(600.0), "y": np.arange(600) // 300}


@contextmanager
def compiling_in_parallel(recipe: Recipe, task: TaskName) -> Iterator[None]:
    """If the block has to compile, a second process compiles the forest's kernels meanwhile.

    `auto` tries boosting first, and Numba compiles on one thread. Nothing waits for the process:
    a kernel that has not reached the cache in time is compiled here.
    """
    with ExitStack() as stack:

        @cache
        def start() -> None:
            with suppress(OSError):
                process = start_interpreter(
                    _compile_forest, task, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
                )
                stack.enter_context(process)
                stack.callback(process.kill)

        # In a frozen program, a new interpreter would be the program itself.
        has_spare_core = count_threads(recipe.n_jobs) > 1 and not hasattr(sys, "frozen")
        if model_name(recipe.model) == "auto" and has_spare_core:
            from hornbeam.kernels.runtime.cache import before_compiling

            before_compiling.append(start)
            stack.callback(before_compiling.remove, start)
        yield


def _compile_forest(task: TaskName) -> None:
    import hornbeam

    gc.disable()
    # The kernels that predict come last, since boosting may have compiled them by then.
    hornbeam.train(SMALL_TABLE, "y", model="forest", task=task, ccp_alpha=0.1, n_jobs=1)
    for model in ("pruned_tree", "forest"):
        hornbeam.train_and_score(SMALL_TABLE, "y", model=model, task=task, n_jobs=1)
