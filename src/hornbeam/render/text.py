"""Results as plain text."""

from functools import singledispatch
from typing import Any

from hornbeam.core.wording import (
    capitalised,
    counted,
    format_table,
    listed,
    number_text,
    plain,
    printable,
)
from hornbeam.drift import Drift
from hornbeam.evaluation.metrics import METRICS
from hornbeam.evaluation.results import (
    NO_BETTER_THAN_GUESSING,
    ClassScores,
    Comparison,
    Decision,
    Evaluation,
    Importances,
    NumberScores,
    Scores,
    Subgroups,
    Sweep,
    SweepPoint,
)
from hornbeam.explain.effects import Effects
from hornbeam.explain.explanations import Explanation
from hornbeam.explain.wording import value_text
from hornbeam.render.findings import (
    TO_FIND_MORE,
    WEIGHTED,
    cut_off_table,
    decision_sentence,
    drift_sentence,
    drift_table,
    guessing_cost_sentence,
    misses_most,
    period_table,
    subgroup_table,
)
from hornbeam.render.models import TITLES, constraint_notes, model_text
from hornbeam.selection.run import TrainingRun

_MOST_CLASSES_IN_A_MATRIX = 12
_MOST_CONFUSIONS = 10
_MOST_COLUMNS = 15
_MOST_NAMES = 40


@singledispatch
def as_text(result: object, detail: Any = None) -> str:
    return repr(result)


@as_text.register
def run_text(run: TrainingRun) -> str:
    model, names = run.model, run.model.schema.names
    lines = [
        f"Trained {model_text(model)} on {model.provenance.rows:,} rows to predict "
        f"{model.target} ({model.output.target.describe()}).",
        f"Used {counted(len(names), 'column')}: {listed(names, _MOST_NAMES)}",
        *constraint_notes(model),
    ]
    if run.left_out:
        reasons = [f"{name} ({why})" for name, why in run.left_out.items()]
        lines.append(f"Left out {len(reasons):,}: {listed(reasons, _MOST_NAMES)}")
    if run.unlabelled_rows:
        lines.append(f"Left out {counted(run.unlabelled_rows, 'row')} without a label.")
    if run.evaluation and not run.evaluation.beats_guessing:
        lines.insert(0, NO_BETTER_THAN_GUESSING)
    parts = [
        "\n".join(map(printable, lines)),
        run.comparison,
        run.evaluation and _held_out_text(run.evaluation),
        run.sweep,
    ]
    return "\n\n".join(str(part) for part in parts if part)


@as_text.register
def explanation_text(row: Explanation, most: int = 10) -> str:
    rows = [
        ("(on average)", "", row.amount_text(row.baseline)),
        *(
            (column, value, row.amount_text(amount, signed=True))
            for column, value, amount in row.table(most)
        ),
        ("(this row)", "", row.amount_text(row.output)),
    ]
    table = format_table(["column", "value", row.measure], rows)
    path = ["\n  ".join([f"{row.path_title}:", *row.path])] if row.path else []
    return "\n".join(filter(None, [row.verdict, table, row.note, *path]))


@as_text.register
def evaluation_text(result: Evaluation) -> str:
    return f"{NO_BETTER_THAN_GUESSING}\n\n" * (not result.beats_guessing) + _held_out_text(result)


def _held_out_text(result: Evaluation) -> str:
    heading = plain(f"Scores on {result.test.rows:,} rows, from {result.method}.\n{result.basis}")
    train = result.train_rmse if result.train_accuracy is None else result.train_accuracy
    if isinstance(result.test, NumberScores) and result.answers.weights is not None:
        heading += f"\n{WEIGHTED}"
    parts = [f"{heading}\n{as_text(result.test, train)}"]
    if result.decision and (result.decision.threshold is not None or misses_most(result)):
        parts.append(decision_text(result.decision))
    if result.periods:
        parts.append(
            f"Each period, the earliest first:\n{format_table(*period_table(result.periods))}"
        )
    if result.subgroups:
        parts.append(subgroups_text(result.subgroups))
    if result.importances:
        parts.append(importances_text(result.importances))
    return "\n\n".join(parts)


@as_text.register
def scores_text(scores: Scores, train_accuracy: float | None = None) -> str:
    majority = f"always guessing the majority: {scores.majority_accuracy:.3f}"
    notes = {"accuracy": f"({majority})"}
    names = [name for name in METRICS if hasattr(scores, name)]
    if scores.average_precision is None:
        names.remove("average_precision")
    lines = [(METRICS[name].title, getattr(scores, name), notes.get(name, "")) for name in names]
    if train_accuracy is not None:
        lines.append(("training accuracy", train_accuracy, "(on rows that it learned from)"))
    by_class = format_table(
        ["class", "precision", "recall", "F1", ""],
        [(str(c.label), c.precision, c.recall, c.f1, _found(c)) for c in scores.per_class],
    )
    weighted = f"{WEIGHTED}\n" * scores.is_weighted
    return weighted + "\n\n".join([format_table([], lines), by_class, _confusion(scores)]).rstrip()


@as_text.register
def number_scores_text(scores: NumberScores, train_rmse: float | None = None) -> str:
    guessing = "(always guessing the mean: {})"
    lines = [
        ("RMSE", number_text(scores.rmse), guessing.format(number_text(scores.mean_rmse))),
        ("MAE", number_text(scores.mae), guessing.format(number_text(scores.mean_mae))),
        ("R²", METRICS["r2"].text(scores.r2), guessing.format(0)),
    ]
    if train_rmse is not None:
        lines.append(("training RMSE", number_text(train_rmse), "(on rows that it learned from)"))
    return format_table([], lines)


@as_text.register
def decision_text(decision: Decision) -> str:
    lines = [
        decision_sentence(decision),
        guessing_cost_sentence(decision),
        format_table(*cut_off_table(decision)),
    ]
    if decision.threshold is None:
        lines.append(TO_FIND_MORE)
    return plain("\n".join(filter(None, lines)))


@as_text.register
def subgroups_text(result: Subgroups) -> str:
    return f"By {printable(result.column)}:\n{format_table(*subgroup_table(result))}"


@as_text.register
def drift_text(drift: Drift) -> str:
    header, rows = drift_table(drift)
    return plain(f"{drift_sentence(drift)}\n{format_table(header, rows)}")


@as_text.register
def effects_text(effects: Effects, most: int = _MOST_COLUMNS) -> str:
    parts = [
        f"The mean answer for {counted(effects.rows, 'row')}, with one column set to each value."
    ]
    for effect in list(effects.values())[:most]:
        title = effects.target if effect.toward is None else f"probability of {effect.toward}"
        lines = zip(map(value_text, effect.values), map(number_text, effect.answers), strict=True)
        parts.append(format_table([effect.column, title], lines))
    if len(effects) > most:
        parts.append(f"Not shown: {counted(len(effects) - most, 'column')} with a smaller effect.")
    return "\n\n".join(parts)


@as_text.register
def importances_text(result: Importances) -> str:
    shown, others = result.columns[:_MOST_COLUMNS], len(result.columns) - _MOST_COLUMNS
    change = "Rise" if METRICS[result.metric].is_loss else "Drop"
    table = format_table(
        [], [(c.column, _with_spread(result.metric, c.mean, c.spread, 4)) for c in shown]
    )
    more = f"\nand {others:,} more" if others > 0 else ""
    heading = f"{change} in {METRICS[result.metric].title} when a column is shuffled"
    return f"{heading}, on {result.rows:,} held-out rows:\n{table}{more}"


@as_text.register
def comparison_text(result: Comparison) -> str:
    lines: list[list[Any]] = []
    metric = METRICS[result.metric]
    for one in result.standings:
        close = "within noise of the best" if one.within_noise else "worse"
        verdict = "best" if one is result.best else close
        lines.append(
            [
                one.name,
                metric.text(one.train),
                _with_spread(result.metric, one.mean, one.spread),
                verdict,
            ]
        )
    header: list[Any] = ["model", "training rows", "held-out rows", ""]
    if result.best.train is None:
        for line in (header, *lines):
            del line[1]
    lower = " (lower is better)" * METRICS[result.metric].is_loss
    heading = f"{_title(result.metric)}{lower} on {result.rows:,} rows, from {result.method}."
    notes = [f"Guessing without any column scores {metric.text(result.baseline)}."]
    if result.why:
        notes.append(f"Kept {result.kept}, since {result.why}.")
    return plain("\n".join([heading, result.basis, format_table(header, lines), *notes]))


@as_text.register
def sweep_text(result: Sweep) -> str:
    noun = "depth" if result.setting == "max_depth" else "trees"
    classes = result.best.per_class
    # With two classes, class weights show in how much of the rarer one is found.
    rarer = [min((0, 1), key=lambda place: classes[place].rows)] if len(classes) == 2 else []

    def line(point: SweepPoint) -> list[object]:
        return [
            "unlimited" if point.value is None else point.value,
            *[point.class_weight] * bool(classes),
            METRICS[result.metric].text(point.train),
            _with_spread(result.metric, point.test, point.spread),
            *(_found(point.per_class[place]) for place in rarer),
            "best" * (point is result.best and result.can_overfit),
        ]

    header = [noun, *["class weight"] * bool(classes), "training", "test"]
    header += [*(f"class {classes[place].label}" for place in rarer), ""]
    points = sorted(result.points, key=lambda point: (point.value is None, point.value or 0))
    heading = (
        f"{_title(result.metric)} of a {TITLES[result.model]} by {noun}, from {result.method}."
    )
    basis = "Training scores are on the rows that it learned from, and test scores on the others."
    return f"{heading}\n{basis}\n{format_table(header, map(line, points))}"


def _confusion(scores: Scores) -> str:
    labels = [str(one.label) for one in scores.per_class]
    if len(labels) <= _MOST_CLASSES_IN_A_MATRIX:
        lines = [[label, *row] for label, row in zip(labels, scores.confusion, strict=True)]
        return format_table(["true \\ predicted", *labels], lines)
    mistakes = [
        (labels[true], labels[predicted], count)
        for true, row in enumerate(scores.confusion)
        for predicted, count in enumerate(row)
        if count and true != predicted
    ]
    commonest = sorted(mistakes, key=lambda mistake: -mistake[2])[:_MOST_CONFUSIONS]
    return format_table(["true", "most often mistaken for", "rows"], commonest) if mistakes else ""


def _found(scores: ClassScores) -> str:
    return f"found {scores.found:,} of {scores.rows:,}"


def _with_spread(metric: str, mean: float, spread: float, decimals: int = 3) -> str:
    own = METRICS[metric]
    spread_text = number_text(spread, 2) if own.has_units else own.text(spread, decimals)
    return f"{own.text(mean, decimals)} ± {spread_text}"


def _title(metric: str) -> str:
    return capitalised(METRICS[metric].title)
