"""The exponential and the logarithm of eight float32 numbers, to about a part in a million.

They use only arithmetic that IEEE 754 defines, so every processor gives the same bits.
"""

import math

from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import Lanes, bitcast, maximum, minimum, short_floats

_LOG_2 = math.log(2)
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest whole number in the last bits
_ROOT_OF_HALF = 0x3F3504F3  # as bits


@inline
def exp(powers: Lanes) -> Lanes:
    """Powers are clipped to 30 either way, so that products of the results stay normal numbers."""
    powers = maximum(minimum(powers, 30.0), -30.0)
    rounded = powers * (1 / _LOG_2) + _ROUNDER
    x = powers - (rounded - _ROUNDER) * _LOG_2
    square = x * x
    tail = (x * (1 / 120) + 1 / 24) + square * (1 / 720)
    series = (x + 1.0) + square * ((x * (1 / 6) + 0.5) + square * tail)
    return bitcast(bitcast(series) + (bitcast(rounded) << 23))


@inline
def log(numbers: Lanes) -> Lanes:
    """Of numbers above zero."""
    twos = (bitcast(numbers) - _ROOT_OF_HALF) >> 23
    near_one = bitcast(bitcast(numbers) - (twos << 23))
    x = (near_one - 1.0) / (near_one + 1.0)
    square = x * x
    series = x * (2.0 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
    return series + short_floats(twos) * _LOG_2
