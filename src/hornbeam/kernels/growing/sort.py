"""Sorting distinct integers without unpredictable branches."""

from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.lanes import LANES, broadcast, load, store, where
from hornbeam.kernels.runtime.pointers import Pointer

_BLOCK = 64


@inline
def sort_distinct(keys: Pointer, spare: Pointer, size: int) -> Pointer:
    """Whichever of the two arrays ends up holding the keys in order."""
    for start in range(0, size, _BLOCK):
        end = min(start + _BLOCK, size)
        for at in range(start, end, LANES):
            own = load(keys, at)
            places = broadcast(start)
            for other in range(start, end):
                places += where(own > keys[other], 1, 0)
            store(spare, size, places)
            for lane in range(min(LANES, end - at)):
                spare[spare[size + lane]] = keys[at + lane]
    width = _BLOCK
    while width < size:
        keys, spare = spare, keys
        for start in range(0, size, 2 * width):
            _merge(keys, spare, start, min(start + width, size), min(start + 2 * width, size))
        width *= 2
    return spare


@inline
def _merge(source: Pointer, merged: Pointer, start: int, middle: int, end: int) -> None:
    first, second = start, middle
    for place in range(start, end):
        from_first = (second == end) | ((first < middle) & (source[first] < source[second]))
        merged[place] = source[first if from_first else second]
        first += from_first
        second += 1 - from_first
