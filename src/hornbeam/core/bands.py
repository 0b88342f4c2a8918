"""Cutting numbers into bands of about equal rows."""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Floats, Indices

_BANDS = 5
_SAMPLE = 20_000  # rows enough to place the bands


class Bands(NamedTuple):
    codes: Indices  # each value's band; a missing value's is the one after the last
    ends: list[tuple[float, float]]  # each band's least and greatest value


def quantile_bands(values: Floats, most_apart: int = 0) -> Bands:
    """Up to `most_apart` different values each get a band of their own."""
    is_missing = np.isnan(values)
    present = values[~is_missing]
    sample = present[:: len(present) // _SAMPLE + 1]
    tops = np.unique(sample)
    if len(tops) > most_apart:
        tops = np.unique(np.quantile(sample, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    codes = np.where(is_missing, len(tops), np.searchsorted(tops[:-1], values))
    bands = (values[codes == code] for code in range(len(tops)))
    return Bands(codes, [(float(band.min()), float(band.max())) for band in bands])
