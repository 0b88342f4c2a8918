"""The part of the page that describes the table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hornbeam.core.bands import quantile_bands
from hornbeam.core.schema import Feature, Floats, Indices, Schema
from hornbeam.core.wording import capitalised, counted, number_text, percent
from hornbeam.explain.origins import own_value
from hornbeam.explain.wording import value_text
from hornbeam.fitting.dataset import Dataset
from hornbeam.learners.data import TrainingData
from hornbeam.render.report.blocks import Bar, Bars, Block, Mix, Section, Shares, axis_of_bulk
from hornbeam.render.report.drivers import Drivers
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import DISTINCT_COLOURS, GREY, class_colour
from hornbeam.selection.run import TrainingRun
from hornbeam.tables.encoding.encode import encode_frame
from hornbeam.tables.encoding.unseen import Unseen

_MOST_CLASSES = 30
_MOST_INCOMPLETE = 12
_MOST_COLUMNS = 6
_MOST_GROUPS = 8
_NO_BREAK = "\N{NO-BREAK SPACE}"
_FEWEST_ROWS, _LEAST_SHARE = 10, 0.01  # in a group whose rate is worth singling out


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
    unseen, incomplete = _unseen_counts(data), []
    if missing := _missing_counts(data, unseen):
        incomplete.append(_counts_by_column(data, missing, "missing values"))
    else:
        intro += " No value is missing."
    if unseen:
        remark = " Training never saw these values, so the model treats them as missing."
        incomplete.append(_counts_by_column(data, unseen, "unseen categories", remark))
    if len(incomplete) != 1 or len(data.classes) > 2 * _MOST_INCOMPLETE:
        balance = replace(balance, wide=True)
    rates = []
    for column in _telling_features(run, drivers):
        source = data.features[column].source
        kinds = ["missing"] * (source in missing) + ["unseen"] * (source in unseen)
        rates.append(_rates(data, column, target, f"({' or '.join(kinds)})"))
    few = len(data.classes) <= DISTINCT_COLOURS
    shown = "Each class's share" if few else "The commonest class"
    shown = shown if data.classes else f"The mean {name(target)}"
    how = f"{shown} and the number of rows in each group, counted straight from the table."
    return [
        Section("The data", intro, [balance, *incomplete]),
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
    axis = axis_of_bulk("", data.labels)
    edges = np.linspace(axis.low, axis.high, 2 * len(axis.ticks) - 1)
    counts = np.histogram(np.clip(data.labels, edges[0], edges[-1]), edges)[0].tolist()
    texts = [number_text(edge, 12) for edge in edges.tolist()]
    labels = [f"{low} to {high}" for low, high in pairwise(texts)]
    if data.labels.min() < edges[0]:
        labels[0] = f"under {texts[1]}"
    if data.labels.max() > edges[-1]:
        labels[-1] = f"{texts[-2]} or more"
    bars = [
        Bar(label, count, f"{count:,} ({percent(count / len(data))})")
        for label, count in zip(labels, counts, strict=True)
    ]
    note = f"Rows in each range of {name(target)}."
    return Bars(name="spread", title="Spread of the target", note=note, bars=bars)


def _unseen_counts(data: Dataset) -> Counter[str]:
    """In another table, a category that the model never saw is encoded as if it were missing."""
    unseen = Unseen()
    if data.table is not None:
        columns = tuple(column for column in data.schema.columns if column.kind == "category")
        encode_frame(Schema(columns), data.table, unseen)
    return unseen.counts


def _missing_counts(data: Dataset, unseen: Counter[str]) -> Counter[str]:
    sources = (feature.source for feature in data.features)
    return (
        Counter(dict(zip(sources, np.isnan(data.matrix).sum(axis=0).tolist(), strict=True)))
        - unseen
    )


def _counts_by_column(data: Dataset, counts: Counter[str], what: str, remark: str = "") -> Block:
    bars = [
        Bar(name(column), count / len(data), f"{count:,} ({percent(count / len(data))})", GREY)
        for column, count in counts.most_common(_MOST_INCOMPLETE)
    ]
    note = f"Columns with {what}: {len(counts):,} of {len(data.schema.columns):,}.{remark}"
    if len(counts) > len(bars):
        note += f" These {len(bars)} have the most."
    return Bars(name=what.replace(" ", "_"), title=capitalised(what), note=note, bars=bars, whole=1)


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
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * len(data))
    # A label in brackets is a catch-all.
    groups = [g for g in _groups(data, column) if g[2] >= fewest and g[0][:1] != "("]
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


def _groups(
    data: TrainingData, column: int, no_value: str = "(missing)"
) -> list[tuple[str, Floats, int]]:
    """Each group's label, class shares or mean, and rows."""
    feature = data.features[column]
    values = np.ascontiguousarray(data.matrix[:, column])
    missing = np.isnan(values)
    groups = np.empty(len(values), np.intp)
    grouping = _by_band if feature.categories is None else _by_category
    labels, groups[~missing] = grouping(feature, values[~missing])
    groups[missing] = len(labels)
    labels.append(no_value)
    members = (data.labels[groups == group] for group in range(len(labels)))
    return [
        (label, data.target.baseline(own, None), len(own))
        for label, own in zip(labels, members, strict=True)
        if len(own)
    ]


def _rates(data: TrainingData, column: int, target: str, no_value: str) -> Block:
    feature, rows = data.features[column], _groups(data, column, no_value)
    key, title = f"target_by:{feature.source}", f"By {name(feature.name)}"
    if not data.classes:
        means = [
            Bar(
                label,
                mean[0],
                f"{number_text(mean[0])} ({counted(n, 'row').replace(' ', _NO_BREAK)})",
            )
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
    codes, ends = quantile_bands(values, _MOST_GROUPS)
    return list(_band_labels(feature, ends)), codes


def _band_labels(feature: Feature, bands: list[tuple[float, float]]) -> Iterator[str]:
    ends = [own_value(feature, end) for band in bands for end in band]
    for digits in range(3, 18):
        texts = [value_text(end, digits) for end in ends]
        if len(set(texts)) == len(set(ends)):
            break
    if feature.part == "instant" and len({text[:10] for text in texts}) > len(bands):
        texts = [text[:10] for text in texts]
    gap = "\n" if feature.part == "instant" else " "  # or a line would break inside a date
    for low, high in zip(texts[::2], texts[1::2], strict=True):
        yield low if low == high else f"{low} to{gap}{high}"
