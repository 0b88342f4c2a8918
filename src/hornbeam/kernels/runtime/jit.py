"""The compile policy of every kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from hornbeam.kernels.runtime.cache import Cache, NoCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls. It runs without the GIL."""
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = Cache(function)
    except RuntimeError:  # no writable folder
        compiled._cache = NoCache()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.extending.register_jitable(**options)(function))
