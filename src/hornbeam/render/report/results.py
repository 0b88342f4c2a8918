"""The parts of the page that show scores, comparisons, sweeps and importances."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hornbeam.core.wording import capitalised, counted, listed, percent
from hornbeam.evaluation.metrics import METRICS
from hornbeam.evaluation.results import Comparison, Importances, NumberScores, Scores, Sweep
from hornbeam.render.findings import period_table
from hornbeam.render.models import TITLES
from hornbeam.render.report.blocks import (
    Axis,
    Bar,
    Bars,
    Block,
    Confusion,
    Line,
    Lines,
    Section,
    Table,
    round_axis,
)
from hornbeam.render.report.phrases import difference_text, name, score_text
from hornbeam.render.report.use import table_of
from hornbeam.render.style import ACCENT, GREY, class_colour

_MOST_CLASSES = 30
_FEW_CLASSES = 7
_MOST_MIX_UPS = 8
_MOST_COLUMNS = 20
_MOST_TICKS = 15
_WEIGHTINGS = {
    "none": "No class weights",
    "balanced": "Balanced weights",
    "custom": "Own weights",
}


def comparison_section(comparison: Comparison) -> Section:
    metric = comparison.metric
    names = [name(TITLES.get(each.name, each.name)) for each in comparison.standings]
    bars = [
        Bar(
            capitalised(label) if label in TITLES.values() else label,
            each.mean,
            f"{score_text(metric, each.mean)} ± {difference_text(metric, each.spread)}",
            ACCENT if each is comparison.best else class_colour(0),
            each.spread,
        )
        for label, each in zip(names, comparison.standings, strict=True)
    ]
    bars.append(Bar("Guessing", comparison.baseline, score_text(metric, comparison.baseline), GREY))
    close = [n for n, each in zip(names, comparison.standings, strict=True) if each.within_noise]
    intro = f"{bars[0].label} scored best"
    if len(close) > 1:
        intro += f", but its lead over {listed(close[1:])} is within noise."
    else:
        intro += ", by more than noise." if len(names) > 1 else "."
    if comparison.why:
        intro += f" The {TITLES[str(comparison.kept)]} was kept, since {comparison.why}."
    chart = Bars(
        name="comparison",
        title=capitalised(METRICS[metric].title) + " (lower is better)" * METRICS[metric].is_loss,
        note=f"Method: {comparison.method}, on {counted(comparison.rows, 'row')}. The lines show "
        "one standard deviation over the folds.",
        bars=[bar for bar in bars if math.isfinite(bar.value)] or [Bar("No score", 0, "–", GREY)],
        dots=True,
        wide=True,
    )
    return Section("The models compared", intro, [chart])


def scores_section(scores: Scores, intro: str, train_accuracy: float | None = None) -> Section:
    many = len(scores.per_class) > _FEW_CLASSES
    by_size = np.argsort([-each.rows for each in scores.per_class], kind="stable")
    shown = np.sort(by_size[:_MOST_CLASSES])
    cut = f" Only the {len(shown)} commonest classes are shown." * (len(shown) < len(by_size))
    counts = np.array(scores.confusion)
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    labels = [name(each.label) for each in scores.per_class]
    confusion = Confusion(
        name="confusion",
        title="Confusion matrix",
        note=f"Right answers are in green and mistakes in red.{cut}",
        labels=[labels[k] for k in shown],
        counts=counts[np.ix_(shown, shown)].tolist(),
        shares=shares[np.ix_(shown, shown)].tolist(),
        wide=many,
    )
    by_class = Table(
        name="by_class",
        title="Class by class",
        note="Recall is the share of the class that was found. Precision is how often that answer "
        f"was right. F1 combines the two.{cut}",
        header=["Class", "Found", "Recall", "Precision", "F1"],
        rows=[
            [
                name(each.label),
                f"{each.found:,} of {each.rows:,}",
                score_text("accuracy", each.recall),
                score_text("accuracy", each.precision),
                score_text("f1", each.f1),
            ]
            for each in (scores.per_class[k] for k in shown)
        ],
        wide=True,
    )
    blocks = [confusion, _overall(scores, train_accuracy), by_class]
    if many and counts.sum() > counts.trace():
        blocks.insert(2, _mix_ups(counts, labels))
    return Section("Where it is right and wrong", intro, blocks)


def _overall(scores: Scores, train_accuracy: float | None) -> Block:
    rows = [
        ["Accuracy", score_text("accuracy", scores.accuracy)],
        ["Accuracy of always guessing the commonest class", percent(scores.majority_accuracy, 1)],
        ["Balanced accuracy (each class counts alike)", percent(scores.balanced_accuracy, 1)],
        ["ROC AUC (0.5 is guessing, 1 is perfect)", score_text("roc_auc", scores.roc_auc)],
        ["Log loss (lower is better)", score_text("log_loss", scores.log_loss)],
        ["Brier score (lower is better)", score_text("brier", scores.brier)],
    ]
    if scores.average_precision is not None:
        rows.append(["Average precision", f"{scores.average_precision:.3f}"])
    if train_accuracy is not None:
        rows.append(["Accuracy on rows it learned from (flattering)", percent(train_accuracy, 1)])
    return Table(name="scores", title="Scores", header=[], rows=rows)


def _mix_ups(counts: np.ndarray, labels: list[str]) -> Block:
    true, given = np.nonzero(counts - np.diag(counts.diagonal()))
    worst = np.argsort(-counts[true, given], kind="stable")[:_MOST_MIX_UPS]
    bars = [
        Bar(f"{labels[a]} taken for {labels[b]}", counts[a, b], counted(counts[a, b], "row"), GREY)
        for a, b in zip(true[worst], given[worst], strict=True)
    ]
    return Bars(name="mix_ups", title="Commonest mistakes", bars=bars)


def importance_section(importances: Importances) -> Section:
    metric = importances.metric
    shown = [each for each in importances.columns if each.mean or each.spread][:_MOST_COLUMNS]
    unit = "in percentage points, " * METRICS[metric].is_share
    note = f"Measured {unit}on {counted(importances.rows, 'row')}; lines show the spread."
    if len(shown) < len(importances.columns):
        note += f" These {len(shown)} of {len(importances.columns):,} columns made most difference."
    chart = Bars(
        name="importances",
        title=f"{'Rise' if METRICS[metric].is_loss else 'Drop'} in {METRICS[metric].title}",
        note=note,
        bars=[
            Bar(
                name(each.column),
                each.mean,
                f"{difference_text(metric, each.mean)} ± {difference_text(metric, each.spread)}",
                ACCENT if each.mean > each.spread else GREY,
                each.spread,
            )
            for each in shown
        ],
        wide=True,
    )
    intro = (
        "Each column was shuffled in turn, to see how much worse the model does without it. "
        "Columns that can stand in for one another each score low, and a high score does not show "
        "that a column is a cause."
    )
    if not shown:
        return Section("Which columns matter", "Shuffling any one column made no difference.", [])
    return Section("Which columns matter", intro, [chart])


def sweep_section(sweep: Sweep) -> Section:
    by_depth, best, metric = sweep.setting == "max_depth", sweep.best, sweep.metric
    values = list(dict.fromkeys(point.value for point in sweep.points))
    every = math.ceil(len(values) / _MOST_TICKS)
    ticks = [(float(i), "∞" if value is None else str(value)) for i, value in enumerate(values)]
    title = "Greatest depth" + " (∞ is no limit)" * (None in values) if by_depth else "Trees"
    x = Axis(title, -0.5, len(values) - 0.5, ticks[::-every][::-1])
    lines = list(_sweep_lines(sweep, values))
    scores = [score for line in lines for score in line.y] or [0]
    style = "%" if METRICS[metric].is_share else "g"
    chart = Lines(
        name="sweep",
        title=f"{capitalised(METRICS[metric].title)} by {'depth' if by_depth else 'trees'}",
        note=f"Method: {sweep.method}. Scores on the rows that it learned from are dashed.",
        lines=lines,
        x=x,
        y=round_axis(capitalised(METRICS[metric].title), min(scores), max(scores), style),
        wide=True,
    )
    score = score_text(metric, best.test)
    # Fewer rows teach less, which would otherwise seem to contradict the page's headline.
    aside = " A sample was used, so scores may differ from the model's." * sweep.sampled
    if not by_depth:
        last = sweep.points[-1]
        intro = (
            "Each round fits the training rows better, but past some number it does worse on new "
            f"ones. The best score here, {score}, came with {counted(best.value or 0, 'round')}."
            if sweep.can_overfit
            else "More trees steady the answer, until the curve levels off. With "
            f"{counted(last.value or 0, 'tree')}, the score is {score_text(metric, last.test)}."
        )
        return Section("How many trees it needs", intro + aside, [chart])
    depth = "no limit on depth" if best.value is None else f"depth {best.value}"
    intro = (
        "A deeper tree always fits its own rows better, but past some depth it does no better on "
        f"new ones. The best score here, {score}, came with {depth}"
    )
    intro += f" and {_WEIGHTINGS[best.class_weight].lower()}." if best.per_class else "."
    return Section("How deep it should be", intro + aside, [chart])


def _sweep_lines(sweep: Sweep, values: list[int | None]) -> Iterator[Line]:
    weightings = list(dict.fromkeys(point.class_weight for point in sweep.points))
    for place, weighting in enumerate(weightings):
        prefix = f"{_WEIGHTINGS[weighting]}: " * (len(weightings) > 1)
        for side, rows in (("test", "held-out rows"), ("train", "training rows")):
            points = [
                (values.index(point.value), getattr(point, side))
                for point in sweep.points
                if point.class_weight == weighting and math.isfinite(getattr(point, side))
            ]
            if points:
                x, y = zip(*points, strict=True)
                is_test = side == "test"
                label, colour = capitalised(prefix + rows), class_colour(place)
                yield Line(label, x, y, colour, dashed=not is_test, dots=is_test)


def period_section(periods: Sequence[Scores | NumberScores]) -> Section:
    table = table_of("periods", period_table(periods))
    return Section("Period by period", "The earliest comes first.", [table])
