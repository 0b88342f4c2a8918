"""The choices that reading made, as a model keeps them for each column."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from hornbeam.core.schema import Column, Percent, Reading
from hornbeam.tables.diagnostics import Diagnostics
from hornbeam.tables.formats.decoding import is_unicode
from hornbeam.tables.options import ReadOptions
from hornbeam.tables.values.series import numbers_of, zone_of

_SAMPLE = 1000


class ReadingChoices:
    def __init__(self, options: ReadOptions, diagnostics: Diagnostics) -> None:
        self.diagnostics = diagnostics
        self._decimals = _by_column(options.decimal, diagnostics.decimals)
        self._date_orders = _by_column(options.date_order, diagnostics.date_orders)
        # A plain CSV file has nothing to keep, so it gives the very model that its frame does.
        marks = {options.decimal, *diagnostics.decimals.values()}
        if diagnostics.separator != ";" and "," not in marks:
            self._decimals = _by_column(None, {})
        encoding = diagnostics.encoding
        self._encoding = None if encoding is None or is_unicode(encoding) else encoding

    def of(self, values: pl.Series, column: Column) -> Reading:
        name, diagnostics = values.name, self.diagnostics
        if column.kind == "date":
            zone = zone_of(values) or diagnostics.time_zones.get(name)
            return Reading(self._encoding, date_order=self._date_orders[name], time_zone=zone)
        if column.kind != "number" or column.empty:
            return Reading(self._encoding)
        decimal, percent = self._decimals[name], diagnostics.percents.get(name) or _percent(values)
        return Reading(self._encoding, decimal and diagnostics.separator, decimal, percent)


def _by_column(given: str | None, shown: dict[str, str]) -> defaultdict[str, Any]:
    """A column that showed nothing follows the others, if they agree."""
    usual = given or (min(shown.values()) if len(set(shown.values())) == 1 else None)
    return defaultdict(lambda: usual, {} if given else shown)


def _percent(numbers: pl.Series) -> Percent:
    """Among plain numbers that are mostly above 1, 45% is 45. Among smaller ones it may not be."""
    sizes = np.abs(numbers_of(numbers).to_numpy()[:: len(numbers) // _SAMPLE + 1])
    return "points" if 2 * np.count_nonzero(sizes > 1) > np.count_nonzero(sizes > 0) else "unknown"
