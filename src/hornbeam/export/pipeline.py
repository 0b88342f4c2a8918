"""A model's schema and steps as expressions, from raw columns to the predictor's features."""

import math
from contextlib import suppress

from hornbeam.core.errors import InputError
from hornbeam.core.schema import Column
from hornbeam.export.expressions import Expression, Read
from hornbeam.model import Model
from hornbeam.steps.base import Step
from hornbeam.steps.fitted import Dummies, Fill, GroupFill, Rescale
from hornbeam.tables.names import by_folded, fold_word
from hornbeam.tables.values.cells import TRUTHS, Categories, declared_numbers
from hornbeam.tables.values.dates import date_part, hours_of, parse_date, parse_time
from hornbeam.tables.values.missing import MISSING_NUMBERS

# Counting years from March puts the leap day last. 1970 began this many days into that count.
DAYS_BEFORE_EPOCH = 719_468
DAY = 86_400


def describe(model: Model) -> list[Expression]:
    """An expression for each of `model.features`, in the very arithmetic that the model uses."""
    features = [feature for column in model.schema.columns for feature in _read(column)]
    for step in model.steps:
        features = _after(step, features)
    return features


def spellings(column: Column) -> dict[str, int]:
    """Each category's code under its name, and under the likeliest others that the model takes."""
    known = Categories(column.categories)
    found = {name: code for code, name in enumerate(column.categories)}
    for name in column.categories:
        others = [fold_word(name), name.lower(), name.upper(), name.title()]
        others += [f"{name}.", f"{name.lower()}."]
        with suppress(ValueError):
            number = float(TRUTHS.get(name.lower(), name))
            others += [repr(number), f"{number:.15g}", str(bool(number)).lower()]
        codes = {other: known.code(other) for other in others}
        found |= {other: found[name] for other, code in codes.items() if code == found[name]}
    return found


def loose_spellings(column: Column) -> dict[str, int]:
    """Those to look a text up in once its case is lowered: none that could be two categories."""
    clear = set(by_folded(column.categories, fold_word).values())
    return {
        text: code
        for text, code in spellings(column).items()
        if text == text.lower() and column.categories[code] in clear
    }


def missing_words(column: Column) -> list[str]:
    """The texts, in lower case, that mean no value in a number or date column."""
    return sorted(MISSING_NUMBERS.union(text.lower() for text in column.missing))


def _missing_numbers(column: Column) -> list[float]:
    """Values such as -999 that training was told mean a missing value."""
    if column.kind == "date":
        datetimes = (parse_date(text, "ymd") for text in column.missing)
        return [float(date_part(when, "instant")) for when in datetimes if when]
    if column.kind == "time":
        clocks = filter(None, map(parse_time, column.missing))
        return [float(round(hours_of(clock) * 3600)) for clock in clocks]
    numbers = declared_numbers(column.missing if column.kind == "number" else ())
    return list(filter(math.isfinite, numbers))


def _read(column: Column) -> list[Expression]:
    value: Expression = Read((), column)
    if marks := _missing_numbers(column):
        is_mark = value.look_up(dict.fromkeys(marks, 1.0)).fill(0)
        value += is_mark.look_up({0.0: 0.0})  # missing for a mark, and else zero
    if column.kind != "date":
        return [value / 3600 if column.kind == "time" else value]
    days = value // DAY
    # Take out whole centuries, then whole years, then months (153 days to five).
    quarter_days = (days + DAYS_BEFORE_EPOCH) * 4 + 3
    day_of_century = quarter_days % 146_097 // 4
    fifth_days = (day_of_century * 4 + 3) % 1461 // 4 * 5 + 2
    parts = {
        "instant": value,
        "month": (fifth_days // 153 + 2) % 12 + 1,
        "day": fifth_days % 153 // 5 + 1,
        "weekday": (days + 3) % 7 + 1,
        "hour": (value - days * DAY) // 3600,
    }
    return [parts[part] for part in column.parts]


def _after(step: Step, features: list[Expression]) -> list[Expression]:
    match step:
        case Fill():
            fills = zip(features, step.values.tolist(), strict=True)
            return [x if math.isnan(value) else x.fill(value) for x, value in fills]
        case GroupFill():
            filled = features[step.column].fill(_group_value(step, features).fill(step.overall))
            return [*features[: step.column], filled, *features[step.column + 1 :]]
        case Dummies():
            after = [features[column] for column in step.kept]
            for column, levels in step.levels_by_column.items():
                place = features[column].look_up(_numbered(levels))
                after += [place.equals(level) for level in range(1, len(levels))]
            return after
        case Rescale():
            changes = zip(features, step.offsets.tolist(), step.scales.tolist(), strict=True)
            return [x if (by, per) == (0, 1) else (x - by) / per for x, by, per in changes]
    raise InputError(f"A step of type {type(step).__name__} cannot be exported.")


def _group_value(step: GroupFill, features: list[Expression]) -> Expression:
    """Merges the group's columns into one key, two at a time."""
    key, keys = features[int(step.by[0])], step.groups[:, 0].tolist()
    for column, values in zip(step.by[1:], step.groups.T[1:].tolist(), strict=True):
        first, second = _numbered(keys), _numbered(values)
        key = key.look_up(first) * len(second) + features[column].look_up(second)
        keys = [first[a] * len(second) + second[b] for a, b in zip(keys, values, strict=True)]
    return key.look_up(dict(zip(keys, step.values.tolist(), strict=True)))


def _numbered(values: list[float]) -> dict[float, float]:
    return {value: float(place) for place, value in enumerate(dict.fromkeys(values))}
