"""Which sections show a model or a result, and in what order."""

from dataclasses import replace
from itertools import islice

from hornbeam.core.wording import counted
from hornbeam.drift import Drift
from hornbeam.evaluation.results import (
    Comparison,
    Decision,
    Evaluation,
    Importances,
    NumberScores,
    Scores,
    Subgroups,
    Sweep,
)
from hornbeam.explain.effects import Effects, effects_of
from hornbeam.explain.explanations import Explanation, Explanations
from hornbeam.model import Model
from hornbeam.render.findings import WEIGHTED
from hornbeam.render.report.blocks import Section
from hornbeam.render.report.curves import curve_section
from hornbeam.render.report.data import data_sections
from hornbeam.render.report.drivers import (
    Drivers,
    explained_sample,
    find_drivers,
    is_quick_to_explain,
)
from hornbeam.render.report.inside import (
    contributions_section,
    explanation_section,
    loss_section,
    model_section,
    provenance_section,
)
from hornbeam.render.report.numbers import error_section
from hornbeam.render.report.results import (
    comparison_section,
    importance_section,
    period_section,
    scores_section,
    sweep_section,
)
from hornbeam.render.report.use import (
    MOST_EFFECTS,
    decision_section,
    drift_section,
    effects_section,
    subgroup_section,
)
from hornbeam.selection.run import TrainingRun

_MOST_EXPLAINED = 5


def sections_of(subject: object, drivers: Drivers | None = None) -> list[Section]:
    """Empty for anything that has no view."""
    found: list[Section | None] = []
    match subject:
        case TrainingRun(model=model, evaluation=evaluation):
            drivers = drivers or find_drivers(subject)
            leading = list(drivers.sizes)[:MOST_EFFECTS]
            is_explained = bool(leading) and is_quick_to_explain(model)
            found = [
                *data_sections(subject, drivers),
                *sections_of(subject.drift),
                *sections_of(subject.comparison),
                *(_tested(evaluation, model.target) if evaluation else []),
                *sections_of(subject.sweep),
                loss_section(model),
                *sections_of(evaluation and evaluation.importances),
                contributions_section(*explained_sample(subject)) if is_explained else None,
                effects_section(effects_of(model, subject.data.matrix, leading)),
                model_section(model),
                provenance_section(model, subject.left_out),
            ]
        case Model():
            found = [model_section(subject), loss_section(subject), provenance_section(subject, {})]
        case Evaluation():
            found = [*_tested(subject, ""), *sections_of(subject.importances)]
        case Scores():
            section = scores_section(subject, f"On {counted(subject.rows, 'row')}.")
            found = [_noting_weights(section, subject.is_weighted)]
        case NumberScores():
            found = [error_section(subject, f"On {counted(subject.rows, 'row')}.")]
        case Decision():
            found = [decision_section(subject)]
        case Subgroups():
            found = [subgroup_section(subject)]
        case Drift():
            found = [drift_section(subject)]
        case Effects():
            found = [effects_section(subject)]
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
            found.append(contributions_section(subject))
    return [section for section in found if section]


def _tested(evaluation: Evaluation, target: str) -> list[Section]:
    rows = counted(evaluation.test.rows, "row")
    intro = f"On {rows}, from {evaluation.method}. {evaluation.basis}"
    scores, answers = evaluation.test, evaluation.answers
    parts: list[Section | None] = [period_section(evaluation.periods)] if evaluation.periods else []
    parts += sections_of(evaluation.subgroups)
    if isinstance(scores, NumberScores):
        parts.insert(0, error_section(scores, intro, evaluation.train_rmse, answers))
    else:
        parts = [
            scores_section(scores, intro, evaluation.train_accuracy),
            *sections_of(evaluation.decision),
            *parts,
            curve_section(answers, scores, target),
        ]
    return [_noting_weights(part, answers.weights is not None) for part in parts if part]


def _noting_weights(section: Section, is_weighted: bool) -> Section:
    return replace(section, intro=f"{section.intro} {WEIGHTED}".strip()) if is_weighted else section
