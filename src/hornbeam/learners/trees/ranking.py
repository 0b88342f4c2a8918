"""A dataset as the ranked table that trees grow from."""

import numpy as np

from hornbeam.core.schema import Floats
from hornbeam.core.threads import in_threads, per_thread
from hornbeam.kernels.growing import rank
from hornbeam.kernels.growing.state import Ranked
from hornbeam.kernels.runtime.pointers import allocate, locate
from hornbeam.learners.data import TrainingData

_CELLS_PER_THREAD = 150_000  # less work than this does not repay starting a thread
_BLOCK_CELLS = 2_000_000


def sort_rows(data: TrainingData, weights: Floats) -> Ranked:
    """The table without its codes. A row with no weight is left out, as if it were absent."""
    n_rows, n_columns = int(np.count_nonzero(weights)), len(data.features)
    counts = np.array([len(feature.categories or ()) for feature in data.features], np.int64)
    column_bytes = ((n_rows + 8 << rank.shift_for(max(n_rows, counts.max()))) // 64 + 1 | 1) * 64
    ranked = Ranked(
        n_rows=n_rows,
        n_columns=n_columns,
        codes=np.empty(n_columns * column_bytes, np.uint8),
        starts=np.arange(n_columns, dtype=np.int64) * column_bytes,
        shifts=np.zeros(n_columns, np.int64),
        category_counts=counts,
        uninformative=np.zeros(n_columns, np.uint8),
        labels=np.empty(n_rows, np.int16),
        class_ends=np.zeros(len(data.classes), np.int32),
        weights=allocate(n_rows, np.float64),
        origins=np.empty(n_rows, np.int32),
    )
    rank.sort_by_class(data.labels.astype(np.int16), weights, ranked)
    return ranked


def rank_columns(data: TrainingData, ranked: Ranked, threads: int) -> None:
    """Fill in the codes."""
    n_rows, n_columns = ranked.n_rows, ranked.n_columns
    threads = min(threads, 1 + n_rows * n_columns // _CELLS_PER_THREAD)
    width = max(1, min(_BLOCK_CELLS // n_rows, -(-n_columns // threads), max(8, 2**16 // n_rows)))
    own_ranker = per_thread(lambda: _make_ranker(n_rows, width))

    def rank_block(first: int) -> None:
        ranker = own_ranker()
        size = min(width, n_columns - first)
        rank.rank_block(locate(data.matrix), first, size, ranked, ranker)
        for column in np.flatnonzero(ranked.shifts[first : first + size] == rank.UNRANKED).tolist():
            keys = ranker.keys[column * n_rows : (column + 1) * n_rows]
            rank.rank_sorted(keys, np.argsort(keys), first + column, ranked, ranker)

    list(in_threads(rank_block, range(0, n_columns, width), threads))


def _make_ranker(n_rows: int, width: int) -> rank.Ranker:
    return rank.Ranker(
        keys=np.empty(width * n_rows, np.int64),
        ranks=np.empty(n_rows, np.int32),
        slots=np.empty(rank.HASH_SLOTS, np.int64),
        slot_ranks=np.empty(rank.HASH_SLOTS, np.int32),
        distinct=allocate(rank.FEW_VALUES, np.int64),
        spare=allocate(rank.FEW_VALUES, np.int64),
    )
