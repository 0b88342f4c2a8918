"""The order in which cost-complexity pruning removes splits."""

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.pointers import Pointer


def weakest_links(right: Pointer, gain: Pointer) -> Floats:
    """For each split, the alpha from which it is pruned."""
    size = len(right)
    alpha = np.zeros(size)
    _find_alphas(right, gain, alpha, np.ones(size), np.full(size, -1), np.full((size, 2), -1))
    return alpha


@kernel
def _find_alphas(
    right: Pointer,
    gain: Pointer,
    alpha: Pointer,
    members: Pointer,
    heap: Pointer,
    branches: Pointer,
) -> None:
    """A split falls together with the splits below it that would outlast it, at their mean gain.

    Each subtree keeps its groups of splits in a skew heap, the strongest on top.
    """
    size = len(right)
    for node in range(size - 1, -1, -1):
        if right[node] >= 0:
            below, total = _meld(alpha, branches, heap[node + 1], heap[right[node]]), gain[node]
            while below >= 0 and alpha[below] * members[node] > total:
                total += alpha[below] * members[below]
                members[node] += members[below]
                below = _meld(alpha, branches, branches[below, 0], branches[below, 1])
            alpha[node], branches[node, 0], heap[node] = total / members[node], below, node
    for node in range(size):
        if right[node] >= 0:
            for child in (node + 1, right[node]):
                alpha[child] = min(alpha[child], alpha[node])


@inline
def _meld(alpha: Pointer, branches: Pointer, first: int, second: int) -> int:
    top = parent = -1
    while first >= 0 or second >= 0:
        if first < 0 or (second >= 0 and alpha[second] > alpha[first]):
            first, second = second, first
        if parent < 0:
            top = first
        else:
            branches[parent, 0] = first
        if second < 0:
            break
        parent, first = first, branches[first, 1]
        branches[parent, 1] = branches[parent, 0]
    return top
