"""Raw pointers for inner loops: no reference counts, wraparound or bounds checks."""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from hornbeam.core.schema import Matrix

# An array in Python, and a pointer to its first element inside a kernel.
Pointer: TypeAlias = Any

_CACHE_LINE = 64
_SPARE = 32


def _pointer_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return types.CPointer(kind.dtype)
    if isinstance(kind, types.BaseNamedTuple):
        return types.NamedTuple([_pointer_type(field) for field in kind], kind.instance_class)
    return kind


def _pointer_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.BaseNamedTuple):
        fields = [
            _pointer_value(context, builder, field, builder.extract_value(value, position))
            for position, field in enumerate(kind)
        ]
        return context.make_tuple(builder, _pointer_type(kind), fields)
    return value


@intrinsic  # type: ignore[untyped-decorator]
def as_pointers(typing: Any, arrays: Any) -> Any:
    """A kernel's argument, with each array in it, through named tuples, made a pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _pointer_value(context, builder, arrays, values[0])

    return _pointer_type(arrays)(arrays), emit


@intrinsic  # type: ignore[untyped-decorator]
def ahead(typing: Any, pointer: Any, count: Any) -> Any:
    """The pointer `count` elements further on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return pointer(pointer, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def float_at(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], context.get_value_type(types.CPointer(types.float64)))
        return builder.load(pointer, align=1)

    return types.float64(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def int32_at(typing: Any, pointer: Any) -> Any:
    """Read four bytes, whatever the pointer points to."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.bitcast(values[0], cgutils.int32_t.as_pointer()), align=1)

    return types.int32(pointer), emit


@intrinsic  # type: ignore[untyped-decorator]
def put_int32(typing: Any, pointer: Any, number: Any) -> Any:
    """Write four bytes, whatever the pointer points to."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(values[0], values[1].type.as_pointer())
        builder.store(values[1], address, align=1)
        return context.get_dummy_value()

    return types.void(pointer, types.int32), emit


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def on_stack(typing: Any, size: Any) -> Any:
    """A constant number of integers that last until the function returns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.int64), size.literal_value)

    return types.CPointer(types.int64)(size), emit


def locate(matrix: Matrix) -> tuple[int, int, int]:
    """A float64 matrix's address and strides, so that one kernel serves every memory order.

    The caller keeps the matrix alive.
    """
    row_step, column_step = matrix.strides
    return matrix.ctypes.data, row_step, column_step


def allocate(size: int, dtype: DTypeLike) -> Pointer:
    """Zeros that start on a cache line, with spare elements for eight-wide loads and stores."""
    itemsize = np.dtype(dtype).itemsize
    memory = np.zeros((size + _SPARE) * itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start - _CACHE_LINE].view(dtype)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, pointer: Any) -> Any:
    """Start loading an element into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(values[0], cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, keep close, data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, arguments)
        return context.get_dummy_value()

    return types.void(pointer), emit
