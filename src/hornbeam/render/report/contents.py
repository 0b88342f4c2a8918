"""Which sections show a model or a result, and in what order."""

from itertools import islice

from hornbeam.core.wording import counted
from hornbeam.evaluation.results import Comparison, Evaluation, Importances, Scores, Sweep
from hornbeam.explain.explanations import Explanation, Explanations
from hornbeam.model import Model
from hornbeam.render.report.blocks import Section
from hornbeam.render.report.curves import curve_section
from hornbeam.render.report.data import data_sections
from hornbeam.render.report.drivers import Drivers, find_drivers
from hornbeam.render.report.inside import (
    explanation_section,
    loss_section,
    model_section,
    provenance_section,
)
from hornbeam.render.report.results import (
    comparison_section,
    importance_section,
    period_section,
    scores_section,
    sweep_section,
)
from hornbeam.selection.run import TrainingRun

_MOST_EXPLAINED = 5


def sections_of(subject: object, drivers: Drivers | None = None) -> list[Section]:
    """Empty for anything that has no view."""
    found: list[Section | None] = []
    match subject:
        case TrainingRun(model=model, evaluation=evaluation):
            found = [
                *data_sections(subject, drivers or find_drivers(subject)),
                *sections_of(subject.comparison),
                *(_tested(evaluation, model.target) if evaluation else []),
                *sections_of(subject.sweep),
                loss_section(model),
                *sections_of(evaluation and evaluation.importances),
                model_section(model),
                provenance_section(model, subject.left_out),
            ]
        case Model():
            found = [model_section(subject), loss_section(subject), provenance_section(subject, {})]
        case Evaluation():
            found = [*_tested(subject, ""), *sections_of(subject.importances)]
        case Scores():
            found = [scores_section(subject, f"On {counted(subject.rows, 'row')}.")]
        case Comparison():
            found = [comparison_section(subject)]
        case Sweep():
            found = [sweep_section(subject)]
        case Importances(columns=[_, *_]):
            found = [importance_section(subject)]
        case Explanation():
            found = [explanation_section(subject)]
        case Explanations():
            found = [
                explanation_section(row, f"Row {number:,} of {len(subject):,}: ")
                for number, row in enumerate(islice(subject, _MOST_EXPLAINED), 1)
            ]
    return [section for section in found if section]


def _tested(evaluation: Evaluation, target: str) -> list[Section | None]:
    rows = counted(evaluation.test.rows, "row")
    intro = f"On {rows}, from {evaluation.method}. {evaluation.basis}"
    return [
        scores_section(evaluation.test, intro, evaluation.train_accuracy),
        period_section(evaluation.periods),
        curve_section(evaluation.answers, evaluation.test, target),
    ]
