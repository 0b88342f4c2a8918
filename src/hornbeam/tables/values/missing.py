"""Every spelling of a missing value."""

from datetime import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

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
    """None, or a library's own mark for no value: NaN, NaT, pandas' NA."""
    if value is None or type(value).__name__ == "NAType":
        return True
    return isinstance(value, Real | Decimal | datetime | np.datetime64) and bool(value != value)


def is_missing_number(text: str) -> bool:
    """Whether the text stands for no value in a column of numbers or dates."""
    return fold(text) in MISSING_NUMBERS
