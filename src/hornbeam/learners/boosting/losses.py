"""What boosting minimises. The kernels hold each loss's arithmetic for a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Floats
from hornbeam.kernels.boosting.losses import LOGISTIC, SOFTMAX, Objective

# Where a class is very rare, Newton's step overshoots by far.
_LARGEST_LOG_STEP = 2.0


@dataclass(frozen=True)
class LogLoss:
    """Of two classes, only the second is scored."""

    n_outputs: int  # of the predictor

    @property
    def objective(self) -> Objective:
        if self.n_outputs == 2:
            return Objective(LOGISTIC, 1, _LARGEST_LOG_STEP)
        return Objective(SOFTMAX, self.n_outputs, _LARGEST_LOG_STEP)

    def baseline(self, targets: NDArray[Any], weights: Floats) -> Floats:
        """The best constant scores. A class with no weight counts as a tenth of a row."""
        totals = np.bincount(targets.astype(np.intp), weights, self.n_outputs)
        totals = np.where(totals > 0, totals, weights[weights > 0].min() / 10)
        scores: Floats = np.log(totals / totals.sum())
        return scores[1:] - scores[0] if self.n_outputs == 2 else scores


Loss = LogLoss
