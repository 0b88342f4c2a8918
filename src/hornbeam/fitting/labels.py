"""Telling from the target column whether it holds classes or numbers."""

from collections.abc import Callable

import polars as pl

from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.forks import survives_fork
from hornbeam.core.target import ClassTarget, NumberTarget
from hornbeam.core.wording import listed, quote
from hornbeam.fitting.recipe import Recipe
from hornbeam.tables.encoding.labels import (
    MOST_CODES,
    MOST_LEVELS,
    Labels,
    holds_quantities,
    infer_labels,
    match_labels,
    number_labels,
)
from hornbeam.tables.names import match_columns
from hornbeam.tables.read import read_table
from hornbeam.tables.values.series import kind_of, texts_of

_FEWEST_TO_HINT = 4
_MOSTLY = 0.9


@survives_fork
def read_labels(column: pl.Series, recipe: Recipe, place: Callable[[int], str]) -> Labels:
    """`place` words a row's position in the table for a message."""
    is_declared = bool(match_columns(recipe.reading.categorical, [column.name]))
    if recipe.task == "regression":
        return _numbers(column, recipe, place)
    if recipe.task is None and not is_declared:
        if kind_of(column) == "category" and _is_typed_numbers(texts_of(column)):
            return _numbers(texts_of(column), recipe, place)
        if holds_quantities(column):
            return _numbers(column, recipe, place)
        if (
            column.dtype.is_numeric()
            and (levels := column.drop_nulls().n_unique()) >= _FEWEST_TO_HINT
        ):
            warn(
                f"The {levels} values of {quote(column.name)} are taken as classes. To "
                f"predict a number instead, give {option('task', 'regression')}."
            )
    return _with_positive(infer_labels(column), recipe)


def _is_typed_numbers(texts: pl.Series) -> bool:
    """Prices as people type them, perhaps with a stray word. Text of digits alone is codes."""
    distinct = texts.drop_nulls().unique(maintain_order=True).head(1000)
    numbers = distinct.filter(distinct.str.contains(r"^[-\p{Sc} ]{0,3}\d[\d.,' ]*[%\p{Sc}]?$"))
    if len(numbers) <= max(MOST_LEVELS, _MOSTLY * len(distinct)):
        return False
    is_many = len(numbers) > MOST_CODES and (
        len(numbers) < len(distinct) or numbers.str.contains(r"\D").any()
    )
    is_padded = numbers.str.contains(r"^0\d|\..*\..*\.").any()
    return bool(numbers.str.contains(r"[,%\p{Sc}]").any() or (is_many and not is_padded))


def _numbers(column: pl.Series, recipe: Recipe, place: Callable[[int], str]) -> Labels:
    if kind_of(column) != "number":
        try:
            column = read_table(
                {column.name: column}, numeric=[column.name], decimal=recipe.reading.decimal
            ).to_series()
        except InputError as error:
            raise InputError(
                f"{error} The target is taken as a number; if it holds classes, give "
                f"{option('task', 'classification')}."
            ) from None
    labels = number_labels(column, NumberTarget(column.name), place)
    if not len(labels.codes) or labels.codes.min() == labels.codes.max():
        raise InputError(
            f"The target {quote(column.name)} does not vary, so there is nothing to learn."
        )
    return labels


def _with_positive(labels: Labels, recipe: Recipe) -> Labels:
    target = labels.target
    if len(target.classes) != 2:
        return labels
    positive = int(labels.codes.mean() <= 0.5)
    if recipe.positive is not None:
        try:
            positive = int(match_labels(pl.Series([recipe.positive]), target).codes[0])
        except (InputError, IndexError):
            choices = listed(target.classes, joint="or", show=quote)
            raise InputError(
                f"{option('positive')} must be {choices}, not {quote(recipe.positive)}."
            ) from None
    return labels._replace(target=ClassTarget(target.name, target.classes, positive))
