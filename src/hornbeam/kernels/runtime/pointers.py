"""Raw pointers for inner loops: no reference counts or wraparound, and bounds checks on request."""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike

from hornbeam.core.schema import Matrix
from hornbeam.kernels.runtime.bounds import (
    CHECKED,
    address_of,
    advance,
    check_address,
    make_pointer,
    pointer_type,
    unchecked,
)

# An array in Python, and a pointer to its first element inside a kernel.
Pointer: TypeAlias = Any
# A matrix's address, its steps from row to row and from column to column, and its first and last
# bytes if bounds are checked.
Located: TypeAlias = tuple[int, ...]

_CACHE_LINE = 64
_SPARE = 64
_ZERO = cgutils.intp_t(0)


def _pointer_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return pointer_type(kind.dtype)
    if isinstance(kind, types.BaseNamedTuple):
        return types.NamedTuple([_pointer_type(field) for field in kind], kind.instance_class)
    return kind


def _pointer_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        return make_pointer(builder, array.data, array.nitems)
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
        return advance(builder, *values)

    return pointer(pointer, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def float_at(typing: Any, matrix: Any, address: Any) -> Any:
    """The cell at an address in a located matrix."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[1], context.get_value_type(types.CPointer(types.float64)))
        if CHECKED:
            check_address(
                builder, pointer, *(builder.extract_value(values[0], at) for at in (3, 4))
            )
        return builder.load(pointer, align=1)

    return types.float64(matrix, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def int32_at(typing: Any, pointer: Any) -> Any:
    """Read four bytes, whatever the pointer points to."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address_of(builder, values[0], _ZERO, cgutils.int32_t), align=1)

    return types.int32(pointer), emit


@intrinsic  # type: ignore[untyped-decorator]
def put_int32(typing: Any, pointer: Any, number: Any) -> Any:
    """Write four bytes, whatever the pointer points to."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(builder, values[0], _ZERO, values[1].type)
        builder.store(values[1], address, align=1)
        return context.get_dummy_value()

    return types.void(pointer, types.int32), emit


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def on_stack(typing: Any, size: Any) -> Any:
    """A constant number of integers that last until the function returns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_value_type(types.int64), size.literal_value)
        return make_pointer(builder, data, cgutils.intp_t(size.literal_value))

    return pointer_type(types.int64)(size), emit


def locate(matrix: Matrix) -> Located:
    """A float64 matrix's address and strides, so that one kernel serves every memory order.

    The caller keeps the matrix alive.
    """
    row_step, column_step = matrix.strides
    place = matrix.ctypes.data, row_step, column_step
    return place + byte_bounds(matrix) if CHECKED else place


def allocate(size: int, dtype: DTypeLike) -> Pointer:
    """Zeros that start on a cache line, with spare elements for vector loads and stores."""
    itemsize = np.dtype(dtype).itemsize
    memory = np.zeros((size + _SPARE) * itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start - _CACHE_LINE].view(dtype)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, pointer: Any) -> Any:
    """Start loading an element into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(unchecked(builder, values[0]), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, keep close, data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, arguments)
        return context.get_dummy_value()

    return types.void(pointer), emit
