"""Finding a column, such as a customer's number, whose repeated rows all have one label.

A model would learn each customer's label by heart, and be scored on customers that it knows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.core.forks import survives_fork
from hornbeam.core.schema import Indices
from hornbeam.tables.encoding.infer import why_useless
from hornbeam.tables.values.series import kind_of, numbers_of

_FEWEST_GROUPS = 20
# Without a telling name, a column of few or large groups is more likely a real category.
_FEWEST_UNNAMED_GROUPS, _MOST_UNNAMED_ROWS = 50, 30
# Of the disagreements that shuffled labels would show within groups: how many a key may keep,
# and how many there must be for their absence to mean anything.
_DISAGREEMENTS_LEFT, _FEWEST_DISAGREEMENTS = 0.1, 10


class Key(NamedTuple):
    column: str
    is_identifier: bool  # or else a measurement, which merely stays the same within each group


@survives_fork
def find_key(
    frame: pl.DataFrame, names: Sequence[str], labels: Indices, rows: Indices
) -> Key | None:
    """Looks at those `rows` of those columns. An identifier comes before a measurement."""
    # A sample of this size still holds many pairs of rows from one group.
    size = min(len(rows), max(4000, 40 * math.isqrt(len(rows))))
    sample = np.random.default_rng(0).choice(rows, size, replace=False)
    chance = 1 - ((np.unique(labels[sample], return_counts=True)[1] / size) ** 2).sum()
    found = []
    for column in frame[list(names)][sample].get_columns():
        kind = kind_of(column)
        values = (
            (numbers_of(column) if kind == "number" else column.rank("dense"))
            .to_physical()
            .to_numpy()
            .astype(float)
        )
        if np.count_nonzero(np.diff(np.sort(values)) == 0) * chance < _FEWEST_DISAGREEMENTS:
            continue
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        within, differs = np.diff(values[order]) == 0, np.diff(labels[sample][order]) != 0
        if differs[within].mean() > _DISAGREEMENTS_LEFT * chance:
            continue
        is_named = is_named_like_identifier(column.name)
        groups = frame[column.name].n_unique()
        # Groups of several rows: one common value among many single ones is no key.
        if np.count_nonzero(np.diff(within.astype(int), prepend=0) == 1) < _FEWEST_GROUPS:
            continue
        is_fine = groups >= max(_FEWEST_UNNAMED_GROUPS, len(rows) / _MOST_UNNAMED_ROWS)
        # Neighbouring values of a number that really predicts the label agree too.
        is_arbitrary = kind == "category" or differs[~within].mean() > chance / 2
        if is_named or (is_fine and is_arbitrary):
            found.append(Key(column.name, is_named or kind == "category"))
    return max(found, key=lambda key: key.is_identifier, default=None)


def is_named_like_identifier(name: str) -> bool:
    return why_useless(pl.Series(name, range(5, 50))) == "identifier"
