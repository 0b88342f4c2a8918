"""Replacing a matrix's values by their ranks, which is all that trees need of them."""

import numpy as np

from hornbeam.core.schema import Feature, Indices, Matrix
from hornbeam.core.threads import in_threads, per_thread
from hornbeam.kernels.growing import rank
from hornbeam.kernels.growing.state import RankedColumns
from hornbeam.kernels.runtime.pointers import locate
from hornbeam.learners.data import TrainingData

_CELLS_PER_THREAD = 150_000  # less work is not worth starting a thread for
_BLOCK_CELLS = 2_000_000


def category_counts(features: tuple[Feature, ...]) -> Indices:
    return np.array([len(feature.categories or ()) for feature in features], np.int64)


def empty_columns(data: TrainingData, n_rows: int) -> RankedColumns:
    """Room for that many of the rows. The caller fills in which, as `origins`."""
    most_values = len(data.shared_ranks.matrix) if data.shared_ranks else n_rows
    return rank.empty_columns(n_rows, category_counts(data.features), most_values)


def rank_columns(data: TrainingData, ranked: RankedColumns, threads: int) -> None:
    """Fill in the codes."""
    shared = data.shared_ranks
    if shared is None or data.shared_rows is None:
        _rank(data.matrix, ranked, threads)
        return
    with shared.lock:
        if shared.ranked is None:
            n_rows = len(shared.matrix)
            whole = rank.empty_columns(n_rows, category_counts(shared.features), n_rows)
            whole.origins[:] = np.arange(n_rows)
            _rank(shared.matrix, whole, threads)
            shared.ranked = whole
    # A fold that lacks some of a column's categories has numbered the others anew.
    is_recoded = ranked.category_counts != shared.ranked.category_counts
    rows = data.shared_rows[ranked.origins]
    rank.copy_ranks(shared.ranked, rows, np.flatnonzero(~is_recoded), ranked)
    for column in np.flatnonzero(is_recoded).tolist():
        rank.rank_block(locate(data.matrix), column, 1, ranked, rank.make_ranker(len(rows), 1))


def stable_order(keys: Indices) -> Indices:
    """A stable argsort of 64-bit integers, several times as quick as NumPy's.

    A plain sort with each position in its key's last bits leaves only close keys out of order,
    and the stable sort is quick on what is nearly sorted.
    """
    last_bits = (1 << len(keys).bit_length()) - 1
    order: Indices = keys & ~last_bits
    order |= np.arange(len(keys))
    order.sort()
    order &= last_bits
    nearly = keys.take(order)
    return order.take(nearly.argsort(stable=True)) if (nearly[1:] < nearly[:-1]).any() else order


def _rank(matrix: Matrix, ranked: RankedColumns, threads: int) -> None:
    n_rows, n_columns = ranked.n_rows, ranked.n_columns
    threads = min(threads, 1 + n_rows * n_columns // _CELLS_PER_THREAD)
    width = max(1, min(_BLOCK_CELLS // n_rows, -(-n_columns // threads), max(8, 2**16 // n_rows)))
    own_ranker = per_thread(lambda: rank.make_ranker(n_rows, width))

    def rank_block(first: int) -> None:
        ranker = own_ranker()
        size = min(width, n_columns - first)
        rank.rank_block(locate(matrix), first, size, ranked, ranker)
        for column in np.flatnonzero(ranked.shifts[first : first + size] == rank.UNRANKED).tolist():
            keys = ranker.keys[column * n_rows : (column + 1) * n_rows]
            rank.rank_sorted(keys, stable_order(keys), first + column, ranked, ranker)

    list(in_threads(rank_block, range(0, n_columns, width), threads))
