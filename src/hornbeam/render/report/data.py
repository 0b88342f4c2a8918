"""The part of the page that describes the table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hornbeam.core.schema import Feature, Floats, Indices
from hornbeam.core.wording import capitalised, counted, number_text, percent
from hornbeam.explain.origins import own_value
from hornbeam.explain.wording import value_text
from hornbeam.learners.data import TrainingData
from hornbeam.render.report.blocks import Bar, Bars, Block, Mix, Section, Shares, round_axis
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
        f"{counted(len(run.model.schema.columns), 'column')}"
        f"{f' of {name(run.source)}' * bool(run.source)} were used."
    )
    if run.unlabelled_rows:
        intro += f" Left out for having no {name(target)}: {counted(run.unlabelled_rows, 'row')}."
    balance = _class_balance(data, target) if data.classes else _spread(data, target)
    missing = _missing_values(data, is_new=run.drift is not None or bool(run.source))
    if missing is None:
        intro += " No value is missing."
    if missing is None or len(data.classes) > 2 * _MOST_INCOMPLETE:
        balance = replace(balance, wide=True)
    rates = [_rates(data, column, target) for column in _telling_features(run, drivers)]
    few = len(data.classes) <= DISTINCT_COLOURS
    shown = "Each class's share" if few else "The commonest class"
    shown = shown if data.classes else f"The mean {name(target)}"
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


def _spread(data: TrainingData, target: str) -> Block:
    axis = round_axis("", data.labels.min(), data.labels.max())
    edges = np.linspace(axis.low, axis.high, 2 * len(axis.ticks) - 1)
    counts = np.histogram(np.clip(data.labels, edges[0], edges[-1]), edges)[0].tolist()
    texts = [number_text(edge, 12) for edge in edges.tolist()]
    bars = [
        Bar(f"{low} to {high}", count, f"{count:,} ({percent(count / len(data))})")
        for low, high, count in zip(texts, texts[1:], counts, strict=False)
    ]
    note = f"Rows in each range of {name(target)}."
    return Bars(name="spread", title="Spread of the target", note=note, bars=bars)


def _missing_values(data: TrainingData, is_new: bool) -> Block | None:
    """In another table, a category that the model never saw is encoded as missing."""
    what = "missing values or unseen categories" if is_new else "missing values"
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
    note = f"Columns with {what}: {len(incomplete):,} of {len(counts):,}."
    if len(incomplete) > len(bars):
        note += f" These {len(bars)} have the most."
    return Bars(name="missing_values", title=capitalised(what), note=note, bars=bars, whole=1)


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
    """A sentence on the two groups of a column whose means or rates differ most."""
    column = [feature.source for feature in data.features].index(source)
    # A label in brackets is a catch-all.
    groups = [g for g in _groups(data, column) if g[2] >= _FEWEST_ROWS and g[0][:1] != "("]
    if len(groups) < 2:
        return ""
    shares = np.array([shares for _, shares, _ in groups])
    label = data.target.positive
    label = int(np.ptp(shares, axis=0).argmax()) if label is None else label
    high, low = (groups[pick(shares[:, label])] for pick in (np.argmax, np.argmin))
    if high is low:
        return ""
    what, most, least = f"mean {name(target)}", *(number_text(g[1][label]) for g in (high, low))
    if data.classes:
        what = f"share of rows with {name(target)} = {name(data.classes[label])}"
        most, least = (percent(group[1][label]) for group in (high, low))
    return (
        f"The {what} is {most} where {name(data.features[column].name)} is {high[0]}, against "
        f"{least} where it is {low[0]}."
    )


def _groups(data: TrainingData, column: int) -> list[tuple[str, Floats, int]]:
    """Each group's label, class shares or mean, and rows."""
    feature = data.features[column]
    values = np.ascontiguousarray(data.matrix[:, column])
    missing = np.isnan(values)
    groups = np.empty(len(values), np.intp)
    grouping = _by_band if feature.categories is None else _by_category
    labels, groups[~missing] = grouping(feature, values[~missing])
    groups[missing] = len(labels)
    labels.append("(missing)")
    members = (data.labels[groups == group] for group in range(len(labels)))
    return [
        (label, data.target.baseline(own, None), len(own))
        for label, own in zip(labels, members, strict=True)
        if len(own)
    ]


def _rates(data: TrainingData, column: int, target: str) -> Block:
    feature, rows = data.features[column], _groups(data, column)
    key, title = f"target_by:{feature.source}", f"By {name(feature.name)}"
    if not data.classes:
        means = [
            Bar(label, mean[0], f"{number_text(mean[0])} ({counted(n, 'row')})")
            for label, mean, n in rows
        ]
        return Bars(name=key, title=title, bars=means)
    if len(data.classes) > DISTINCT_COLOURS:
        bars = []
        for label, shares, total in rows:
            text = f"{name(data.classes[shares.argmax()])}: {percent(shares.max())} of {total:,}"
            bars.append(Bar(label, shares.max(), text))
        return Bars(name=key, title=title, bars=bars, whole=1)
    parts = [(class_name(label, target), class_colour(k)) for k, label in enumerate(data.classes)]
    # A rare class's part of a bar is too thin to hold its own figure.
    positive = data.target.positive
    mixes = [
        Mix(
            label,
            shares.tolist(),
            f"{total:,}" if positive is None else f"{percent(shares[positive], 1)} of {total:,}",
        )
        for label, shares, total in rows
    ]
    note = "" if positive is None else f"The figures are for {parts[positive][0]}."
    return Shares(name=key, title=title, note=note, parts=parts, mixes=mixes)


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
