"""Compiling every kernel, so that no later run stops to compile."""

from typing import Any, get_args

import numpy as np

from hornbeam.api.first_run import SMALL_TABLE
from hornbeam.api.train import train, train_and_score
from hornbeam.core.provenance import TaskName


def warm_up() -> None:
    """Compile all kernels for this machine and keep them, as when building a container image.

    Without it, each kernel is compiled when it is first needed.
    """
    for model in ("pruned_tree", "forest", "boosting"):
        for task in get_args(TaskName):
            run = train_and_score(SMALL_TABLE, "y", model=model, task=task)
            run.model.explain([{"x": 0.0}]).to_json()
    # Boosting has more kernels: for many categories, large trees, and threads that share a tree.
    rows = np.arange(40_000)
    large: dict[str, Any] = {f"x{at}": rows % (at + 2) for at in range(10)}
    large |= {"z": [f"c{row % 300}" for row in rows], "y": rows % 13 > 6}
    train(large, "y", model="boosting", n_estimators=1, max_leaf_nodes=300, n_jobs=2)
