"""Telling whether a model learned from a row, without keeping any row."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.schema import Flags, Indices

_ODD_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BITS_PER_ROW = 16
_USUAL_MOST_BITS = 2**19  # 64 KiB, unless that is less than a bit a row


def scramble(hashes: Indices) -> Indices:
    """Spread each 64-bit value's bits, in place."""
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD_MIXER
    return hashes


@dataclass(frozen=True, eq=False)
class Sketch:
    """A Bloom filter of hashes. It holds every one that was added, and a few others by chance."""

    bits: NDArray[np.uint8]  # eight to a byte
    probes: int  # bits for each hash
    repeat_share: float = 0.0  # of new rows, how many equal a training row by chance

    @staticmethod
    def empty(capacity: int) -> "Sketch":
        size = max(1024, capacity, min(_BITS_PER_ROW * capacity, _USUAL_MOST_BITS))
        return Sketch(np.zeros(-(-size // 8), np.uint8), min(4, max(1, size // (2 * capacity))))

    def adding(self, hashes: Indices) -> "Sketch":
        bits = np.unpackbits(self.bits)
        bits[self._places(hashes)] = 1
        return replace(self, bits=np.packbits(bits))

    def may_hold(self, hashes: Indices) -> Flags:
        """False only for a hash that was certainly never added."""
        return np.unpackbits(self.bits)[self._places(hashes)].all(axis=0)  # type: ignore[return-value]

    @property
    def false_share(self) -> float:
        """How often `may_hold` is true of a hash that was never added."""
        return float(np.unpackbits(self.bits).mean()) ** self.probes

    def _places(self, hashes: Indices) -> Indices:
        mixed = scramble(scramble(hashes + np.arange(self.probes, dtype=np.uint64)[:, None]))
        places: Indices = (mixed >> np.uint64(16)) % np.uint64(8 * len(self.bits))
        return places
