"""The compile policy of every kernel."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
).digest()
_newly_kept: set[Callable[..., Any]] = set()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, keyed on all kernel sources: its own key misses edits to a callee's file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, _SOURCES
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all of its compiler, which takes longer than a short prediction.
        rtsys.initialize(context)
        compiled = None
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce("Compiling kernels for this machine. This happens once.")
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
            _newly_kept.add(self._py_func)
        except OSError as error:
            _announce(f"Compiled kernels could not be kept for later runs: {error.strerror}.")


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("Compiling kernels. To keep them, set NUMBA_CACHE_DIR to a writable folder.")


@cache
def _announce(message: str) -> None:
    logging.getLogger("hornbeam").warning(message)


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls. It runs without the GIL."""
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # no writable folder
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def was_just_compiled(compiled: Any) -> bool:
    """True once, after a kernel has been compiled and kept for later runs."""
    found = compiled.py_func in _newly_kept
    _newly_kept.discard(compiled.py_func)
    return found


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.extending.register_jitable(**options)(function))
