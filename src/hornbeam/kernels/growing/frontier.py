"""The splits that best-first growth could make next, as a binary heap.

An entry is a priority, the start of the node's rows, and whatever else the grower keeps.
"""

from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import bitcast
from hornbeam.kernels.runtime.pointers import Pointer, ahead

FRONTIER_WIDTH = 6


@inline
def priority_of(gain: float) -> int:
    """The gain's leading bits, so that gains which differ only by rounding are equal."""
    priority: int = (bitcast(gain) + (1 << 15)) >> 16
    return priority


@inline
def sift_up(heap: Pointer, at: int) -> None:
    """Bring a new last entry to its place."""
    while at and _precedes(heap, at, (at - 1) >> 1):
        _swap(heap, at, (at - 1) >> 1)
        at = (at - 1) >> 1


@inline
def pop_best(heap: Pointer, size: int) -> Pointer:
    """The best entry, the leftmost node among equals. It now lies just past the smaller heap."""
    last, at = size - 1, 0
    _swap(heap, 0, last)
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += child + 1 < last and _precedes(heap, child + 1, child)
        if _precedes(heap, at, child):
            break
        _swap(heap, at, child)
        at = child
    return ahead(heap, last * FRONTIER_WIDTH)


@inline
def _precedes(heap: Pointer, one: int, other: int) -> bool:
    a, b = ahead(heap, one * FRONTIER_WIDTH), ahead(heap, other * FRONTIER_WIDTH)
    precedes: bool = a[0] > b[0] or (a[0] == b[0] and a[1] < b[1])
    return precedes


@inline
def _swap(heap: Pointer, one: int, other: int) -> None:
    a, b = ahead(heap, one * FRONTIER_WIDTH), ahead(heap, other * FRONTIER_WIDTH)
    for field in range(FRONTIER_WIDTH):
        a[field], b[field] = b[field], a[field]
