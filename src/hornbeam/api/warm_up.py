"""Compiling every kernel, so that no later run stops to compile."""

import numpy as np

from hornbeam.api.train import train_and_score


def warm_up() -> None:
    """Compile all kernels for this machine and keep them, as when building a container image.

    Without it, each kernel is compiled when it is first needed.
    """
    # Enough different values to need sorting, and each kind of work once.
    table = {"x": np.arange(600.0), "y": np.arange(600) // 300}
    for model in ("pruned_tree", "forest", "boosting"):
        train_and_score(table, "y", model=model).model.explain([{"x": 0.0}]).to_json()
