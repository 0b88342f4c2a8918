"""Replacing columns by the ranks of their values, in the narrowest codes that hold them."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.growing.block import copy_codes
from hornbeam.kernels.growing.sort import sort_distinct
from hornbeam.kernels.growing.state import RankedColumns, SortedRows
from hornbeam.kernels.runtime.jit import inline, kernel
from hornbeam.kernels.runtime.keys import MISSING_KEY, key_of
from hornbeam.kernels.runtime.pointers import (
    Located,
    Pointer,
    ahead,
    allocate,
    as_pointers,
    float_at,
    put_int32,
)

_FEW_VALUES = 4096
_HASH_SLOTS = 4 * _FEW_VALUES
UNRANKED = -1  # the shift of a column that still needs sorting
_EMPTY = -(2**63)


class Ranker(NamedTuple):
    """One thread's working memory."""

    keys: Pointer  # a block of columns, one after another
    ranks: Pointer  # for each row
    slots: Pointer  # a hash table of keys
    slot_ranks: Pointer
    distinct: Pointer
    spare: Pointer


def make_ranker(n_rows: int, width: int) -> Ranker:
    return Ranker(
        keys=np.empty(width * n_rows, np.int64),
        ranks=np.empty(n_rows, np.int32),
        slots=np.empty(_HASH_SLOTS, np.int64),
        slot_ranks=np.empty(_HASH_SLOTS, np.int32),
        distinct=allocate(_FEW_VALUES, np.int64),
        spare=allocate(_FEW_VALUES, np.int64),
    )


def empty_columns(n_rows: int, category_counts: Pointer, most_values: int) -> RankedColumns:
    """Room for the codes of columns that have at most that many different numbers."""
    # Codes are read and written four bytes at a time, so each column has spare ones at its end.
    # An odd number of cache lines keeps the columns from competing for the same cache sets.
    widest = shift_for(max(most_values, category_counts.max()))
    column_bytes, n_columns = ((n_rows + 8 << widest) // 64 + 1 | 1) * 64, len(category_counts)
    return RankedColumns(
        n_rows=n_rows,
        n_columns=n_columns,
        codes=np.empty(n_columns * column_bytes, np.uint8),
        starts=np.arange(n_columns, dtype=np.int64) * column_bytes,
        shifts=np.zeros(n_columns, np.int64),
        category_counts=category_counts,
        origins=np.empty(n_rows, np.int32),
    )


@kernel
def copy_ranks(
    source: RankedColumns, rows: Pointer, columns: Pointer, target: RankedColumns
) -> None:
    """Ranks among more rows order these rows too, so they need no ranking of their own."""
    for column in columns:
        target.shifts[column] = source.shifts[column]
        copy_codes(as_pointers(source), column, as_pointers(rows), len(rows), as_pointers(target))


@kernel
def sort_by_class(labels: Pointer, weights: Pointer, table: SortedRows) -> None:
    """Fill in the rows that have weight, and the classes' ends, which arrive as zeros."""
    ends = table.class_ends
    for row in range(len(labels)):
        ends[labels[row]] += weights[row] > 0
    start = 0
    for label in range(len(ends)):
        start, ends[label] = start + ends[label], start
    for row in range(len(labels)):
        if weights[row] > 0:
            place = ends[labels[row]]
            ends[labels[row]] += 1
            table.ranked.origins[place], table.labels[place] = row, labels[row]
            table.weights[place] = weights[row]


@kernel
def rank_block(
    matrix: Located, first: int, width: int, ranked: RankedColumns, ranker: Ranker
) -> None:
    """Read `width` columns into the keys, and rank those that need no sorting of their rows."""
    table, memory, n_rows = as_pointers(ranked), as_pointers(ranker), ranked.n_rows
    address, row_step, column_step = matrix[:3]
    for start in range(0, n_rows, 256):  # few enough rows to stay in cache across the columns
        for column in range(width):
            cells, keys = (
                address + (first + column) * column_step,
                ahead(memory.keys, column * n_rows),
            )
            for row in range(start, min(start + 256, n_rows)):
                keys[row] = key_of(float_at(matrix, cells + table.origins[row] * row_step))
    for column in range(width):
        keys, n_codes = ahead(memory.keys, column * n_rows), table.category_counts[first + column]
        if n_codes:
            for row in range(n_rows):
                code = np.int64(keys[row]).view(np.float64)
                memory.ranks[row] = int(code) if 0 <= code < n_codes else -1
        else:
            n_codes = _rank_by_hashing(keys, n_rows, memory)
        table.shifts[first + column] = UNRANKED
        if n_codes >= 0:
            _write_codes(table, first + column, memory.ranks, n_codes)


@kernel
def rank_sorted(
    keys: Pointer, order: Pointer, column: int, ranked: RankedColumns, ranker: Ranker
) -> None:
    """Rank one column from the order that sorts its keys."""
    own_keys, ranks = as_pointers(keys), as_pointers(ranker.ranks)
    rank, previous = -1, _EMPTY
    for row in order:
        key = own_keys[row]
        rank += key != previous
        ranks[row], previous = -1 if key == MISSING_KEY else rank, key
    _write_codes(as_pointers(ranked), column, ranks, rank + 1)


@inline
def _slot(slots: Pointer, bits: int, key: int) -> int:
    mixed = np.uint64(key ^ (key >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(mixed >> np.uint64(64 - bits))
    while slots[slot] != key and slots[slot] != _EMPTY:
        slot = (slot + 1) & ((1 << bits) - 1)
    return slot  # type: ignore[return-value]


@inline
def _rank_by_hashing(keys: Pointer, n_rows: int, ranker: Ranker) -> int:
    """How many distinct values there are; -1, with nothing ranked, if they are many."""
    bits = 4
    while 1 << bits < min(4 * n_rows, _HASH_SLOTS):
        bits += 1
    for slot in range(1 << bits):
        ranker.slots[slot] = _EMPTY
    size = 0
    for row in range(n_rows):
        slot = ranker.ranks[row] = _slot(ranker.slots, bits, keys[row])
        if ranker.slots[slot] == _EMPTY:
            if size == _FEW_VALUES or (size == 512 and row < 550):
                return -1
            ranker.slots[slot] = ranker.distinct[size] = keys[row]
            size += 1
    ascending = sort_distinct(ranker.distinct, ranker.spare, size)
    for rank in range(size):
        key = ascending[rank]
        ranker.slot_ranks[_slot(ranker.slots, bits, key)] = -1 if key == MISSING_KEY else rank
    for row in range(n_rows):
        ranker.ranks[row] = ranker.slot_ranks[ranker.ranks[row]]
    return size


@inline
def shift_for(n_codes: int) -> int:
    return int(n_codes > 0xFF) + int(n_codes > 0xFFFF)


@inline
def _write_codes(ranked: RankedColumns, column: int, ranks: Pointer, n_codes: int) -> None:
    shift = ranked.shifts[column] = shift_for(n_codes)
    codes = ahead(ranked.codes, ranked.starts[column])
    # Each write spills into the codes after it, which are written next.
    for row in range(ranked.n_rows):
        put_int32(ahead(codes, row << shift), ranks[row])
