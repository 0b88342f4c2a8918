"""Floats as integers that compare alike."""

import numpy as np

from hornbeam.kernels.jit import inline

MISSING_KEY = 2**63 - 1


@inline
def key_of(value: float) -> int:
    """An integer in the order of the values. Both zeros share one, and NaN comes last."""
    bits = np.float64(value + 0.0).view(np.int64)
    return bits ^ ((bits >> 63) & MISSING_KEY) if value == value else MISSING_KEY  # type: ignore[return-value]
