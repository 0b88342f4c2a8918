"""The file's data: arrays of numbers, each in the narrowest type that holds it exactly."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from hornbeam.core.limits import MAX_MODEL_BYTES
from hornbeam.core.schema import Floats, Indices
from hornbeam.store.checks import all_between, require, require_within
from hornbeam.store.container import ALIGNMENT
from hornbeam.store.entries import Array, NumberType

_NARROWER: tuple[NumberType, ...] = ("uint8", "int8", "uint16", "int16", "int32", "float32")
_SAMPLE = 1024


class ArrayWriter:
    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, values: ArrayLike) -> Array:
        number_type, stored = _narrowest(np.ravel(values))
        entry = Array(type=number_type, offset=len(self.data), length=len(stored))
        self.data += stored.data
        self.data += bytes(-stored.nbytes % ALIGNMENT)
        return entry


class ArrayReader:
    """Hands out checked arrays as they are stored, and counts the memory that they unpack to."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._unread = len(data)
        self._unpacked = 0

    def integers(self, entry: Array, name: str, length: int, least: int, most: int) -> Indices:
        values = self.numbers(entry, name, length)
        require(values.dtype.kind in "iu", f"{name} does not hold whole numbers")
        require(all_between(values, least, most), f"{name} is not within {least} to {most}")
        return values

    def floats(self, entry: Array, name: str, length: int) -> Floats:
        return self.unpack(self.numbers(entry, name, length), np.float64)

    def numbers(self, entry: Array, name: str, length: int) -> NDArray[Any]:
        require(entry.length == length, f"{name} has {entry.length} values, not {length}")
        dtype = _dtype(entry.type)
        size = length * dtype.itemsize
        require(entry.offset + size <= len(self._data), f"{name} lies outside the data")
        # Were the same bytes read again and again, a small file could fill the memory.
        self._unread -= size
        require(self._unread >= 0, f"{name} overlaps another array")
        return np.frombuffer(self._data, dtype, length, entry.offset)

    def unpack(self, values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
        self.reserve(values.size * np.dtype(dtype).itemsize)
        with np.errstate(invalid="ignore"):  # widening a signalling NaN
            return values.astype(dtype)

    def reserve(self, size: int) -> None:
        self._unpacked += size
        require_within(self._unpacked, MAX_MODEL_BYTES, "unpacked model")


def _dtype(number_type: NumberType) -> np.dtype[Any]:
    return np.dtype(number_type).newbyteorder("<")


def _narrowest(values: NDArray[Any]) -> tuple[NumberType, NDArray[Any]]:
    for number_type in _NARROWER:
        if _exactly(values[:_SAMPLE], number_type) is None:
            continue
        if (stored := _exactly(values, number_type)) is not None:
            return number_type, stored
    return "float64", values.astype(_dtype("float64"), copy=False)


def _exactly(values: NDArray[Any], number_type: NumberType) -> NDArray[Any] | None:
    with np.errstate(all="ignore"):
        stored = values.astype(_dtype(number_type), copy=False)
    # Equality alone would let -0.0 come back as 0.0.
    signs_differ = values.dtype.kind == "f" and (np.signbit(stored) != np.signbit(values)).any()
    return None if signs_differ or (stored != values).any() else stored
