"""The envelope that every version of the model file shares: sizes, header, data and checksum."""

import struct
from io import BufferedReader

import numpy as np
import xxhash

from hornbeam.core.errors import ModelFileError
from hornbeam.core.limits import MAX_MODEL_BYTES, MAX_MODEL_HEADER_BYTES
from hornbeam.store.checks import require, require_within

FORMAT_VERSION = 2
ALIGNMENT = 8
# Like PNG's signature, it does not survive a transfer that treats the file as text.
_SIGNATURE = b"\x89HORNBEAM\r\n\x1a"
_PREFIX = struct.Struct("<12sIQQ")  # signature, version, header size, data size
_CHECKSUM_SIZE = 16


def seal(header: bytes, data: memoryview) -> tuple[bytes, memoryview, bytes]:
    """The pieces of a file, in order."""
    header += b" " * (-len(header) % ALIGNMENT)
    _require_within_limits(len(header), len(data))
    start = _PREFIX.pack(_SIGNATURE, FORMAT_VERSION, len(header), len(data)) + header
    return start, data, _checksum(start, data)


def unseal(file: BufferedReader) -> tuple[memoryview, memoryview]:
    """The header and data of a whole, unaltered file of a version that can be read."""
    prefix = file.read(_PREFIX.size)
    if not prefix:
        raise ModelFileError("it is empty")
    if not _SIGNATURE.startswith(prefix[: len(_SIGNATURE)]):
        raise ModelFileError("it is not a Hornbeam model file")
    _require_whole(len(prefix) == _PREFIX.size)
    _, version, header_size, data_size = _PREFIX.unpack(prefix)
    _require_within_limits(header_size, data_size)

    # Memory is only reserved here; what the file does not fill costs nothing.
    rest = np.empty(header_size + data_size + _CHECKSUM_SIZE, np.uint8).data
    _require_whole(file.readinto(rest) == len(rest))
    require(not file.read(1), "more bytes follow its end")
    body, checksum = rest[:-_CHECKSUM_SIZE], rest[-_CHECKSUM_SIZE:]
    require(_checksum(prefix, body) == checksum.tobytes(), "its checksum does not match")

    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"it is in format version {version}, and this Hornbeam reads up to version "
            f"{FORMAT_VERSION}. Upgrade Hornbeam"
        )
    require(version > 0, "it has no format version")
    return body[:header_size], body[header_size:]


def _checksum(start: bytes, rest: memoryview) -> bytes:
    checksum = xxhash.xxh3_128(start)
    checksum.update(rest)
    return checksum.digest()


def _require_within_limits(header_size: int, data_size: int) -> None:
    require_within(header_size, MAX_MODEL_HEADER_BYTES, "header")
    require_within(data_size, MAX_MODEL_BYTES, "data")


def _require_whole(holds: bool) -> None:
    if not holds:
        raise ModelFileError("it is cut short. Copy or download it again")
