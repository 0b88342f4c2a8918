"""Every spelling of a missing value."""

from datetime import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.tables.names import fold

# Missing in any column, as folded text.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "\\n"})
# Training takes only these forms for missing among text: "Na" and "Nan" are an element and a name.
MISSING_CATEGORIES = MISSING | set(map(str.upper, MISSING)) | {"NaN", "Null", "N/a"}
# Missing among numbers and dates, as folded text. Among text the added ones are real categories.
MISSING_NUMBERS = MISSING.union(
    ["none", "nil", "nat", "-nan", "+nan", "n.a.", "-", "--", "---", "–", "—", "−", "."],
    ["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"],  # a spreadsheet's errors
)


def is_absent(value: Any) -> bool:
    """None, or a library's own mark for no value: NaN, NaT, pandas' NA, NumPy's masked."""
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant"):
        return True
    return isinstance(value, Real | Decimal | datetime | np.datetime64) and bool(value != value)


def unmasked(array: NDArray[Any]) -> NDArray[Any]:
    """A plain array, with NaN, NaT or None for whatever a mask hides."""
    if type(array) is np.ndarray:
        return array
    plain, mask = np.asarray(array), np.ma.getmaskarray(array)
    if not mask.any():
        return plain
    blank = {"f": np.nan, "M": "NaT", "m": "NaT"}.get(plain.dtype.kind)
    plain = plain.astype(plain.dtype if blank else object)
    plain[mask] = blank
    return plain


def is_missing_number(text: str) -> bool:
    """Whether the text stands for no value in a column of numbers or dates."""
    return fold(text) in MISSING_NUMBERS
