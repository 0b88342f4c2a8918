"""Turning the two values that a split lies between into its threshold."""

import math

from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.pointers import Located, Pointer, float_at


@inline
def threshold_between(low: float, high: float) -> float:
    """Halfway, if a float lies there that is below `high`."""
    middle = (low + high) / 2
    middle = middle if math.isfinite(middle) else low / 2 + high / 2
    return (middle if middle < high else low) + 0.0


@kernel
def fill_thresholds(
    matrix: Located,
    category_counts: Pointer,
    columns: Pointer,
    below: Pointer,
    above: Pointer,
    thresholds: Pointer,
) -> None:
    """The last four have an entry for each split; `below` and `above` are as in `NodeLists`."""
    for split in range(len(columns)):
        if category_counts[columns[split]]:
            thresholds[split] = below[split]
        elif above[split] < 0:
            thresholds[split] = math.inf
        else:
            cells = matrix[0] + columns[split] * matrix[2]
            low = float_at(matrix, cells + below[split] * matrix[1])
            high = float_at(matrix, cells + above[split] * matrix[1])
            thresholds[split] = threshold_between(low, high)
