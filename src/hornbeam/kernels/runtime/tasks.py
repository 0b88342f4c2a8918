"""Sharing tasks among threads inside kernels, where a hand-over through Python would take longer.

One thread posts tasks on a board and takes them too, so it never waits for a helper to arrive.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from hornbeam.kernels.runtime.bounds import address_of
from hornbeam.kernels.runtime.jit import inline
from hornbeam.kernels.runtime.pointers import Pointer, allocate

# How many tasks have been so far. Each count has a cache line of its own.
_POSTED, _TAKEN, _FINISHED, _CLOSED = range(0, 32, 8)


def make_board() -> Pointer:
    return allocate(_CLOSED + 1, np.int64)


def set_closed(board: Pointer, closed: bool) -> None:
    """Helpers leave a closed board."""
    board[_CLOSED] = closed


@inline
def is_closed(board: Pointer) -> bool:
    closed: bool = _read(board, _CLOSED) != 0
    return closed


@inline
def post(board: Pointer, n_tasks: int) -> None:
    """Whoever takes one of the tasks sees all that this thread wrote before."""
    _add(board, _POSTED, n_tasks)


@inline
def take(board: Pointer) -> int:
    """A task's number among all that were ever posted; -1 if none is waiting."""
    while True:
        task: int = _read(board, _TAKEN)
        if task >= _read(board, _POSTED):
            return -1
        if _replace(board, _TAKEN, task, task + 1):
            return task


@inline
def finish(board: Pointer) -> None:
    _add(board, _FINISHED, 1)


@inline
def wait_for_all(board: Pointer) -> None:
    while _read(board, _FINISHED) < board[_POSTED]:
        pass


@intrinsic  # type: ignore[untyped-decorator]
def _read(typing: Any, pointer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(address_of(builder, *values), "acquire", 8)

    return types.int64(pointer, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _add(typing: Any, pointer: Any, index: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", address_of(builder, *values[:2]), values[2], "acq_rel")

    return types.int64(pointer, types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _replace(typing: Any, pointer: Any, index: Any, old: Any, new: Any) -> Any:
    """Whether the element still held `old`, and so now holds `new`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        swap = builder.cmpxchg(address_of(builder, *values[:2]), *values[2:], "acq_rel", "acquire")
        return builder.extract_value(swap, 1)

    return types.boolean(pointer, types.int64, types.int64, types.int64), emit
