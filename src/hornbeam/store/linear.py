"""A linear predictor in the file."""

from hornbeam.core.schema import Feature
from hornbeam.core.target import Target
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.output import Output
from hornbeam.store.arrays import ArrayReader, ArrayWriter
from hornbeam.store.checks import require
from hornbeam.store.header import LinearEntry


def write_linear(linear: Linear, output: Output, arrays: ArrayWriter) -> LinearEntry:
    return LinearEntry(
        coefficients=arrays.add(linear.coefficients),
        intercepts=arrays.add(linear.intercepts),
        feature_means=arrays.add(linear.means),
        losses=arrays.add(linear.losses),
        penalty=linear.penalty,
    )


def read_linear(
    entry: LinearEntry, arrays: ArrayReader, features: tuple[Feature, ...], target: Target
) -> tuple[Linear, Output]:
    width, n_outputs = len(features), target.n_outputs
    coefficients = arrays.floats(entry.coefficients, "coefficients", n_outputs * width)
    linear = Linear(
        coefficients=coefficients.reshape(n_outputs, width),
        intercepts=arrays.floats(entry.intercepts, "intercepts", n_outputs),
        means=arrays.floats(entry.feature_means, "feature_means", width),
        losses=arrays.floats(entry.losses, "losses", entry.losses.length),
        penalty=entry.penalty,
    )
    require(linear.is_sound(), "a number in its linear model is not finite")
    return linear, Output(target, "softmax" if target.classes else "identity")
