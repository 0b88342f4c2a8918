"""Telling copies of a row from rows that are equal by chance.

A copy in the training rows gives a held-out row's answer away, which new rows will not get. Where
few different rows are possible, new rows repeat old ones too, and so the score is right as it is.
"""

import numpy as np

from hornbeam.core.schema import Flags, Indices, Matrix
from hornbeam.core.sketch import scramble
from hornbeam.fitting.dataset import Dataset

_NOISE = 1.5  # three standard deviations of the square root of a count
_FEWEST_DIFFERENT = 30  # rows; fewer are the cells of a small look-up table
_FEWEST_LONE = 0.03
_MOST_COPIES = 100  # with more, it is a value that is common, such as a row of zeros


def find_copies(rows: Dataset) -> "Indices | None":
    """A code for each row, which its copies share. None if there are only chance repeats."""
    hashes = rows.row_hashes()
    if np.diff(np.sort(hashes)).all():
        return None
    _, first, codes, counts = np.unique(hashes, True, True, True)
    is_common = (counts > _MOST_COPIES) & (counts > 10 * np.median(counts[counts > 1]))
    repeated = (counts > 1) & ~is_common
    if len(counts) < _FEWEST_DIFFERENT:
        return None
    if not _are_too_regular(counts):
        # A sample with hardly a lone row has seen nearly all the rows that there are.
        if np.count_nonzero(counts == 1) < _FEWEST_LONE * len(rows):
            return None
        distinct = rows.take(first).matrix
        if 2 * np.count_nonzero(_could_recur(distinct)[repeated]) >= np.count_nonzero(repeated):
            return None
    return np.where(is_common[codes], len(counts) + np.arange(len(rows)), codes)


def repeat_share(hashes: Indices) -> float:
    """The share of rows that equal another, and so of new rows that will (Good and Turing)."""
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts[counts > 1].sum() / len(hashes))


def _are_too_regular(counts: Indices) -> bool:
    """Whether some number of repeats is commoner than any random sample could make it.

    If n[k] different rows occur k times each, sampling gives n[k]² <= n[k-1] n[k+1] (k + 1) / k,
    however likely each row is. Stacking a table on itself does not.
    """
    roots = np.sqrt(np.bincount(counts, minlength=counts.max() + 2))
    k = np.arange(2, len(roots) - 1)
    most = np.sqrt((roots[k - 1] + _NOISE) * (roots[k + 1] + _NOISE)) * ((k + 1) / k) ** 0.25
    return bool((roots[k] - _NOISE > most).any())


def _could_recur(distinct: Matrix) -> Flags:
    """Rows in a crowded region: each value is in another row too, and some row differs in one."""
    shared, crowded = np.ones(len(distinct), bool), np.zeros(len(distinct), bool)

    def hashes(place: int) -> Indices:
        return scramble(scramble(distinct[:, place].view(np.uint64) + np.uint64(place + 1)))

    whole = np.zeros(len(distinct), np.uint64)
    for place in range(distinct.shape[1]):
        whole += (own := hashes(place))
        shared &= _recurs(own)
    for place in range(distinct.shape[1] if shared.any() else 0):
        crowded |= _recurs(whole - hashes(place))
    return shared & crowded


def _recurs(hashes: Indices) -> Flags:
    _, codes, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    recurs: Flags = counts[codes] > 1
    return recurs
