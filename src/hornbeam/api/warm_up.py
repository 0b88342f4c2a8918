"""Compiling every kernel during the first training, so that no later run stops to compile."""

import numpy as np

import hornbeam
from hornbeam.learners.trees.forest import ForestLearner


def compile_remaining_kernels() -> None:
    """Do each kind of work once, on enough distinct values to need sorting."""
    table = {"x": np.arange(600.0), "y": np.arange(600) // 300}
    learner = ForestLearner(n_estimators=2, ccp_alpha=0.01, n_jobs=1)
    run = hornbeam.train_and_score(table, target="y", model=learner)
    run.model.explain([{"x": 0.0}]).to_json()
    next(learner.bags(run.data))
