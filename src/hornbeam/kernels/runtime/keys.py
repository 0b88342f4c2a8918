"""Keys: integers in the order of the floats that they stand for, which compare more quickly."""

from typing import Any

import numpy as np

from hornbeam.core.schema import Floats, Indices
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import LANES, as_bits, bitcast, load, store, where
from hornbeam.kernels.runtime.pointers import Pointer, on_stack

MISSING_KEY = 2**63 - 1
_TOGETHER = 4  # searches, so that the processor overlaps their waits


@inline
def _from_bits(bits: Any) -> Any:
    return bits ^ ((bits >> 63) & MISSING_KEY)


@inline
def key_of(value: float) -> int:
    """Both zeros share a key, and NaN comes last."""
    key: int = _from_bits(bitcast(value + 0.0)) if value == value else MISSING_KEY
    return key


def keys_of(values: Floats) -> Indices:
    """For an array with no NaN."""
    keys: Indices = _from_bits(np.add(values, 0.0, dtype=np.float64).view(np.int64))
    return keys


@inline
def count_below(edges: Pointer, n_edges: int, values: Pointer, size: int, counts: Pointer) -> bool:
    """Count the edges below each value. Gives whether any value may be missing.

    The edges are ascending keys, and their number is a power of two. The last is never counted.
    The values arrive as the bits of floats and leave as keys. They go by whole `LANES`.
    """
    missing, below = 0, on_stack(_TOGETHER)
    for at in range(0, size, LANES):
        some = bitcast(load(values, at)) + 0.0
        store(values, at, where(some == some, _from_bits(bitcast(some)), MISSING_KEY))
        missing |= as_bits(some == some) ^ (1 << LANES) - 1
    for at in range(0, size, _TOGETHER):
        for lane in range(_TOGETHER):
            below[lane] = 0
        step = n_edges >> 1
        while step:
            for lane in range(_TOGETHER):
                further = below[lane] + step
                below[lane] = where(edges[further - 1] < values[at + lane], further, below[lane])
            step >>= 1
        for lane in range(_TOGETHER):
            counts[at + lane] = below[lane]
    return missing != 0
