"""The compile policy of every kernel."""

import gc
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

from hornbeam.core.threads import off_main_thread
from hornbeam.kernels.runtime.cache import Cache, NoCache
from hornbeam.kernels.runtime.compiler import InlineCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls. It runs without the GIL."""
    compiled = numba.njit(**_OPTIONS, pipeline_class=KernelCompiler)(function)
    try:
        compiled._cache = Cache(function)
    except RuntimeError:  # no writable folder
        compiled._cache = NoCache()
    # Ctrl-C inside Numba can be lost, or leave its lock held for ever.
    compiled._compile_for_args = partial(off_main_thread, _without_gc, compiled._compile_for_args)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    register = numba.extending.register_jitable(**options, pipeline_class=InlineCompiler)
    return cast(Function, register(function))


def _without_gc(work: Callable[..., Any], *arguments: Any) -> Any:
    """The compiler makes millions of objects, which the collector would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return work(*arguments)
    finally:
        if was_enabled:
            gc.enable()
