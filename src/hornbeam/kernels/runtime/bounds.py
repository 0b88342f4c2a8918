"""Pointers that know their array's extent. With NUMBA_BOUNDSCHECK=1, every kernel uses these."""

import operator
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

CHECKED = bool(numba.config.BOUNDSCHECK)


class _CheckedPointer(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"checked({dtype})")


@register_model(_CheckedPointer)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _CheckedPointer) -> None:
        data = types.CPointer(kind.dtype)
        super().__init__(manager, kind, [("data", data), ("start", data), ("end", data)])


pointer_type = _CheckedPointer if CHECKED else types.CPointer


def make_pointer(builder: Any, data: Any, length: Any) -> Any:
    if not CHECKED:
        return data
    return cgutils.pack_struct(builder, [data, data, builder.gep(data, [length])])


def advance(builder: Any, pointer: Any, count: Any) -> Any:
    moved = builder.gep(unchecked(builder, pointer), [count])
    return builder.insert_value(pointer, moved, 0) if CHECKED else moved


def unchecked(builder: Any, pointer: Any) -> Any:
    return builder.extract_value(pointer, 0) if CHECKED else pointer


def address_of(builder: Any, pointer: Any, index: Any, kind: Any = None) -> Any:
    """Where to read or write a value of the LLVM type `kind`, by default one element."""
    address = builder.gep(unchecked(builder, pointer), [index])
    address = builder.bitcast(address, kind.as_pointer()) if kind else address
    if CHECKED:
        extent = (builder.extract_value(pointer, field) for field in (1, 2))
        check_address(builder, address, *(builder.ptrtoint(end, cgutils.intp_t) for end in extent))
    return address


def check_address(builder: Any, address: Any, start: Any, end: Any) -> None:
    first, past = (
        builder.ptrtoint(builder.gep(address, [cgutils.intp_t(n)]), start.type) for n in (0, 1)
    )
    is_outside = builder.or_(
        builder.icmp_signed("<", first, start), builder.icmp_signed(">", past, end)
    )
    with cgutils.if_unlikely(builder, is_outside):
        message = f"out of bounds in {builder.function.name}"
        cpu_target.target_context.call_conv.return_user_exc(builder, IndexError, (message,))


@intrinsic  # type: ignore[untyped-decorator]
def _element(typing: Any, pointer: Any, index: Any) -> Any:
    signature = types.CPointer(pointer.dtype)(pointer, types.int64)
    return signature, lambda context, builder, signature, values: address_of(builder, *values)


@overload(operator.getitem)
def _get(pointer, index):  # type: ignore[no-untyped-def]
    def get(pointer, index):  # type: ignore[no-untyped-def]
        return _element(pointer, index)[0]

    return get if isinstance(pointer, _CheckedPointer) else None


@overload(operator.setitem)
def _put(pointer, index, value):  # type: ignore[no-untyped-def]
    def put(pointer, index, value):  # type: ignore[no-untyped-def]
        _element(pointer, index)[0] = value

    return put if isinstance(pointer, _CheckedPointer) else None
