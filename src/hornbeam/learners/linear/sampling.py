"""Smaller problems that stand in for a large one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.learners.linear.objective import Objective

# With fewer parameters, a few more iterations cost less than choosing the rows with care.
_MANY_PARAMETERS = 48


@dataclass(frozen=True, eq=False)
class Sampler:
    objective: Objective

    def thinned(self, stride: int) -> Objective:
        """About one row in `stride`, weighted so that its mean loss estimates the whole's."""
        whole = self.objective
        if stride == 1:
            return whole
        rows: Indices | slice = slice(None, None, stride)
        weights = whole.weights
        if np.prod(whole.shape) >= _MANY_PARAMETERS:
            chances = np.minimum(1, self._leverage / stride)
            rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chances)), prepend=0))
            weights = (1 if weights is None else weights) / (chances * stride)
        return replace(
            whole,
            matrix=np.ascontiguousarray(whole.matrix[rows]),
            labels=whole.labels[rows].copy(),
            weights=None if weights is None else weights[rows].copy(),
            penalty=whole.penalty / stride,
        )

    @cached_property
    def _leverage(self) -> Floats:
        """How unusual each row is, with a mean of 1. An even sample would miss the few rows that
        have a rare category or class, and with them all the curvature of its coefficients."""
        whole = self.objective

        def squares(rows: slice) -> Floats:
            centred = whole.matrix[rows] - whole.centre
            centred *= centred
            return centred

        totals = whole.summed(lambda rows: squares(rows).sum(axis=0))
        shares = 1 / np.where(totals > 0, totals, np.inf)
        leverage: Floats = 1 / np.bincount(whole.labels)[whole.labels]
        for rows in whole.blocks():
            leverage[rows] += squares(rows) @ shares
        leverage /= leverage.mean()
        return leverage
