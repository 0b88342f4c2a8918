"""The part of the page that describes the table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hornbeam.core.schema import Feature, Floats, Indices
from hornbeam.core.wording import counted, percent
from hornbeam.explain.origins import own_value
from hornbeam.explain.wording import value_text
from hornbeam.learners.data import TrainingData
from hornbeam.render.report.blocks import Bar, Bars, Block, Mix, Section, Shares
from hornbeam.render.report.drivers import Drivers
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import DISTINCT_COLOURS, GREY, class_colour
from hornbeam.selection.run import TrainingRun

_MOST_CLASSES = 30
_MOST_INCOMPLETE = 12
_MOST_COLUMNS = 6
_MOST_GROUPS = 8
_FEWEST_ROWS = 10  # in a group whose rate is worth singling out
_BANDS = 5
_SAMPLE = 20_000  # rows enough to place the bands


def data_sections(run: TrainingRun, drivers: Drivers) -> list[Section]:
    data, target = run.data, run.model.target
    intro = (
        f"{counted(len(data.labels), 'row')} and "
        f"{counted(len(run.model.schema.columns), 'column')} were used."
    )
    if run.unlabelled_rows:
        intro += f" Left out for having no {name(target)}: {counted(run.unlabelled_rows, 'row')}."
    balance, missing = _class_balance(data, target), _missing_values(data)
    if missing is None:
        intro += " No value is missing."
    if missing is None or len(data.classes) > 2 * _MOST_INCOMPLETE:
        balance = replace(balance, wide=True)
    rates = [_rates(data, column, target) for column in _telling_features(run, drivers)]
    few = len(data.classes) <= DISTINCT_COLOURS
    shown = "Each class's share" if few else "The commonest class"
    how = f"{shown} and the number of rows in each group, counted straight from the table."
    return [
        Section("The data", intro, [balance, missing] if missing else [balance]),
        Section(f"How {name(target)} varies", how, rates),
    ]


def _class_balance(data: TrainingData, target: str) -> Block:
    counts = np.bincount(data.labels, minlength=len(data.classes))
    order = np.argsort(-counts, kind="stable")
    few = len(counts) <= DISTINCT_COLOURS

    def bar(label: str, count: int, colour: str) -> Bar:
        return Bar(label, count, f"{count:,} ({percent(count / len(data.labels))})", colour)

    bars = [
        bar(name(data.classes[k]), int(counts[k]), class_colour(k if few else 0))
        for k in order[:_MOST_CLASSES]
    ]
    if len(rest := order[_MOST_CLASSES:]):
        bars.append(bar(f"{len(rest):,} more", int(counts[rest].sum()), GREY))
    note = f"Rows for each value of {name(target)}."
    return Bars(name="class_balance", title="Class balance", note=note, bars=bars)


def _missing_values(data: TrainingData) -> Block | None:
    sources = (feature.source for feature in data.features)
    counts = dict(zip(sources, np.isnan(data.matrix).sum(axis=0).tolist(), strict=True))
    incomplete = sorted(filter(counts.get, counts), key=lambda source: -counts[source])
    if not incomplete:
        return None
    shares = {source: counts[source] / len(data.labels) for source in incomplete[:_MOST_INCOMPLETE]}
    bars = [
        Bar(name(source), share, f"{counts[source]:,} ({percent(share)})", GREY)
        for source, share in shares.items()
    ]
    note = f"Columns with missing values: {len(incomplete):,} of {len(counts):,}."
    if len(incomplete) > len(bars):
        note += f" These {len(bars)} have the most."
    return Bars(name="missing_values", title="Missing values", note=note, bars=bars, whole=1)


def _telling_features(run: TrainingRun, drivers: Drivers) -> list[int]:
    """One feature for each of the most important columns, with the best two category columns."""
    features = run.data.features
    places = {features[place].source: place for place in reversed(range(len(features)))}
    sources = dict.fromkeys([*drivers.sizes, *run.model.schema.names])
    ranked = [places[source] for source in sources]
    categories = [place for place in ranked if features[place].categories]
    chosen = list(dict.fromkeys(categories[:2] + ranked))[:_MOST_COLUMNS]
    return sorted(chosen, key=ranked.index)


def contrast(data: TrainingData, source: str, target: str) -> str:
    """A sentence on the class whose rate differs most between two of a column's groups."""
    column = [feature.source for feature in data.features].index(source)
    # A label in brackets is a catch-all.
    groups = [g for g in _groups(data, column) if g[2] >= _FEWEST_ROWS and g[0][:1] != "("]
    if len(groups) < 2:
        return ""
    shares = np.array([shares for _, shares, _ in groups])
    label = (
        int(data.labels.mean() <= 0.5)
        if len(data.classes) == 2
        else int(np.ptp(shares, axis=0).argmax())
    )
    high, low = (groups[pick(shares[:, label])] for pick in (np.argmax, np.argmin))
    if high is low:
        return ""
    return (
        f"The share of rows with {name(target)} = {name(data.classes[label])} is "
        f"{percent(high[1][label])} where {name(data.features[column].name)} is {high[0]}, against "
        f"{percent(low[1][label])} where it is {low[0]}."
    )


def _groups(data: TrainingData, column: int) -> list[tuple[str, Floats, int]]:
    """Each group's label, class shares and rows."""
    feature, n_classes = data.features[column], len(data.classes)
    values = np.ascontiguousarray(data.matrix[:, column])
    missing = np.isnan(values)
    groups = np.empty(len(values), np.intp)
    grouping = _by_band if feature.categories is None else _by_category
    labels, groups[~missing] = grouping(feature, values[~missing])
    groups[missing] = len(labels)
    labels.append("(missing)")
    counts = np.bincount(groups * n_classes + data.labels, minlength=len(labels) * n_classes)
    return [
        (label, tally / tally.sum(), int(tally.sum()))
        for label, tally in zip(labels, counts.reshape(-1, n_classes), strict=True)
        if tally.any()
    ]


def _rates(data: TrainingData, column: int, target: str) -> Block:
    feature, rows = data.features[column], _groups(data, column)
    key, title = f"target_by:{feature.source}", f"By {name(feature.name)}"
    if len(data.classes) > DISTINCT_COLOURS:
        bars = []
        for label, shares, total in rows:
            text = f"{name(data.classes[shares.argmax()])}: {percent(shares.max())} of {total:,}"
            bars.append(Bar(label, shares.max(), text))
        return Bars(name=key, title=title, bars=bars, whole=1)
    parts = [(class_name(label, target), class_colour(k)) for k, label in enumerate(data.classes)]
    mixes = [Mix(label, shares.tolist(), f"{total:,}") for label, shares, total in rows]
    return Shares(name=key, title=title, parts=parts, mixes=mixes)


def _by_category(feature: Feature, values: Floats) -> tuple[list[str], Indices]:
    codes = values.astype(np.intp)
    counts = np.bincount(codes)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = order
    if len(order) > _MOST_GROUPS:
        shown = order[counts[order] >= _FEWEST_ROWS][: _MOST_GROUPS - 1]
    group = np.full(len(counts), len(shown))
    group[shown] = np.arange(len(shown))
    labels = [name(own_value(feature, code)) for code in shown]
    rest = f"({len(order) - len(shown):,} {'others' if labels else 'rare values'})"
    return [*labels, rest], group[codes]


def _by_band(feature: Feature, values: Floats) -> tuple[list[str], Indices]:
    """Each value by itself if there are few; else bands with about as many rows in each."""
    sample = values[:: len(values) // _SAMPLE + 1]
    tops = np.unique(sample)
    if len(tops) > _MOST_GROUPS:
        tops = np.unique(np.quantile(sample, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    groups = np.searchsorted(tops[:-1], values)
    return list(_band_labels(feature, values, groups, len(tops))), groups


def _band_labels(feature: Feature, values: Floats, groups: Indices, count: int) -> Iterator[str]:
    bands = (values[groups == group] for group in range(count))
    ends = [own_value(feature, float(end)) for band in bands for end in (band.min(), band.max())]
    for digits in range(3, 18):
        texts = [value_text(end, digits) for end in ends]
        if len(set(texts)) == len(set(ends)):
            break
    if feature.part == "instant" and len({text[:10] for text in texts}) > count:
        texts = [text[:10] for text in texts]
    gap = "\n" if feature.part == "instant" else " "  # or a line would break inside a date
    for low, high in zip(texts[::2], texts[1::2], strict=True):
        yield low if low == high else f"{low} to{gap}{high}"
