"""Which rows each member learns from, and which it stops on."""

from dataclasses import replace

import numpy as np

from hornbeam.core.folds import Fold, TooFewRows
from hornbeam.learners.data import TrainingData
from hornbeam.predictors.base import Voters


def stopping_folds(data: TrainingData, n_members: int) -> list[Fold]:
    """A fold for each member; none if there are too few rows. In time order, the latest two."""
    splitter = replace(data.splitter, folds=n_members, test_size=None)
    try:
        folds = replace(data, splitter=splitter).folds()
    except TooFewRows:
        return []
    if splitter.times is not None:
        return folds[-2:]
    return [folds[member % len(folds)] for member in range(n_members)]


def held_out_voters(data: TrainingData, n_members: int) -> Voters | None:
    """None in time order, where each member goes on to learn from the latest rows too."""
    if data.splitter.times is not None or not (folds := stopping_folds(data, n_members)):
        return None
    return Voters.of(np.bincount(fold.train, minlength=len(data)) == 0 for fold in folds)
