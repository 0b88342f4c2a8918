"""Refusing a model file. A message here is a clause that follows "Cannot load FILE: "."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.core.errors import ModelFileError


def damaged(fault: str) -> ModelFileError:
    return ModelFileError(f"it is damaged ({fault})")


def require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise damaged(fault)


def require_distinct(values: Collection[Hashable], what: str) -> None:
    require(len(set(values)) == len(values), f"two {what} are the same")


def require_within(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ModelFileError(
            f"its {what} would take {size / 2**20:,.0f} MiB, "
            f"past the limit of {limit / 2**20:,.0f} MiB"
        )


def all_between(values: NDArray[Any], least: float, most: float) -> bool:
    """False if any is NaN."""
    return not values.size or (least <= values.min().item() and values.max().item() <= most)
