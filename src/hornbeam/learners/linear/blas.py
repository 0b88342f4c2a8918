"""Keeping the linear algebra library to one thread while we run our own.

Its threads would fight ours for the cores, and their number would change the last bits.
"""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


class _Limit:
    """The setting belongs to the process: the first fit in sets it, the last one out lifts it."""

    def __init__(self) -> None:
        self.lock, self.users, self.undo = threading.Lock(), 0, ExitStack()


_limit = _Limit()
_controller = cache(ThreadpoolController)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Limit.__init__(_limit))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _limit.lock:
        if not _limit.users:
            # Only the thread that set a limit may lift it, so one thread is kept for both.
            keeper = _limit.undo.enter_context(ThreadPoolExecutor(1))
            limit = keeper.submit(_controller().limit, limits=1, user_api="blas").result()
            _limit.undo.callback(keeper.submit, limit.restore_original_limits)
        _limit.users += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.users -= 1
            if not _limit.users:
                _limit.undo.close()
