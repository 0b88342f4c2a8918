"""Ranges around a predicted number that hold the true value as often as asked."""

from dataclasses import dataclass

import numpy as np

from hornbeam.core.checks import is_number
from hornbeam.core.errors import InputError, option
from hornbeam.core.schema import Floats


@dataclass(frozen=True, eq=False)
class Intervals:
    """Held-out errors, as multiples of the typical error at their predicted value."""

    knots: Floats  # predicted values, ascending
    scales: Floats  # the typical error at each; between them it is interpolated
    levels: Floats  # shares of rows, ascending
    errors: Floats  # the scaled error (true minus predicted) that each share is below
    nonnegative: bool  # whether no true value was below zero

    def scale(self, predicted: Floats) -> Floats:
        scale: Floats = np.interp(predicted, self.knots, self.scales)
        return scale

    def around(self, predicted: Floats, coverage: float) -> Floats:
        """Rows by two. The true value is as likely to be below a range as above it."""
        # Beyond the smallest and largest held-out error, nothing is known.
        most = np.floor(1e4 * (1 - 2 * self.levels[0]) + 1e-9) / 1e4
        if not (is_number(coverage, 0, 1) and 0 < coverage < 1):
            raise InputError(
                f"{option('interval')} must be a share between 0 and 1, such as 0.9, "
                f"not {coverage!r}."
            )
        if coverage > most:
            raise InputError(
                f"The model's held-out rows are too few for an interval of {coverage:g}; "
                f"the most is {most:g}."
            )
        ends = np.interp([(1 - coverage) / 2, (1 + coverage) / 2], self.levels, self.errors)
        ranges: Floats = predicted[:, None] + self.scale(predicted)[:, None] * ends
        return np.maximum(ranges, 0) if self.nonnegative else ranges
