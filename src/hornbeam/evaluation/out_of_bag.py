"""Held-out answers from one ensemble: each row asks the members that never learned from it."""

from collections.abc import Sequence

import numpy as np

from hornbeam.core.folds import Fold
from hornbeam.core.schema import Indices
from hornbeam.evaluation.cross_validation import FoldResult, score_rows, scored_folds
from hornbeam.evaluation.importance import Permutations
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model
from hornbeam.predictors.base import Voters

# With fewer trees, too few of them leave out any one row to speak for the whole forest.
_FEWEST_TREES = 50
# A bootstrap leaves out 37% of the rows. Large groups leave a row far fewer trees than that.
_LEAST_SHARE_OF_TREES = 0.3


def out_of_bag_voters(pipeline: Pipeline, rows: Dataset, folds: Sequence[Fold]) -> Voters | None:
    """For the folds' test rows. None where their answers would leak, or misjudge the whole model.

    Steps learn from every row. A bootstrap takes no notice of time, and a tree that drew any row of
    a group must not answer for the others.
    """
    learner, splitter = pipeline.learner, rows.splitter
    is_bootstrap = "bootstrap" in learner.settings
    if pipeline.specs or (
        is_bootstrap and (learner.n_members < _FEWEST_TREES or splitter.times is not None)
    ):
        return None
    if not (voters := learner.out_of_bag(rows)):
        return None
    if is_bootstrap and splitter.groups is not None:
        voters = _for_whole_groups(voters, splitter.groups)
        if np.bitwise_count(voters.bits).sum() < _LEAST_SHARE_OF_TREES * learner.n_members * len(
            rows
        ):
            return None
    return voters if all(voters.cover(fold.test) for fold in folds) else None


def out_of_bag_results(
    model: Model,
    rows: Dataset,
    folds: Sequence[Fold],
    voters: Voters,
    permutations: Permutations | None = None,
    n_jobs: int | None = None,
) -> list[FoldResult]:
    """What cross-validation on those folds would give, with no further fit."""
    return [
        score_rows(model, rows.take(test), permutations, n_jobs, voters.take(test))
        for _, test in scored_folds(rows, folds)
    ]


def _for_whole_groups(voters: Voters, groups: Indices) -> Voters:
    masks = (np.unpackbits(bits, count=len(groups), bitorder="little") for bits in voters.bits)
    return Voters.of(np.bincount(groups, 1 - mask)[groups] == 0 for mask in masks)
