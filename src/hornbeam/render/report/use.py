"""The parts of the page on using the model: its cut-off, its effects and whether it still holds."""

from collections.abc import Sequence

from hornbeam.core.wording import capitalised, counted, number_text, percent
from hornbeam.drift import Drift
from hornbeam.evaluation.results import Decision, Subgroups
from hornbeam.explain.effects import Effect, Effects
from hornbeam.explain.wording import value_text
from hornbeam.render.findings import (
    Cells,
    cut_off_table,
    decision_sentence,
    drift_sentence,
    drift_table,
    guessing_cost_sentence,
    subgroup_table,
)
from hornbeam.render.report.blocks import Bar, Bars, Block, Line, Lines, Section, Table, round_axis
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import ACCENT

MOST_EFFECTS = 6


def table_of(key: str, cells: Cells, texts: int = 1) -> Table:
    header, rows = cells
    shown = [list(map(name, row)) for row in rows]
    titles = [capitalised(name(title)) for title in header]
    return Table(name=key, title="", header=titles, rows=shown, texts=texts, wide=True)


def decision_section(decision: Decision) -> Section:
    intro = f"{decision_sentence(decision)} {guessing_cost_sentence(decision)}".rstrip()
    return Section("The cut-off", intro, [table_of("cut_offs", cut_off_table(decision))])


def subgroup_section(result: Subgroups) -> Section:
    return Section(
        f"Scores by {name(result.column)}", "", [table_of("subgroups", subgroup_table(result))]
    )


def drift_section(drift: Drift) -> Section:
    intro = (
        f"{drift_sentence(drift)} A shift is the largest change in the share of rows that are "
        "up to some value, in some category or missing. "
        "Reliance is the column's part in the answers."
    )
    return Section("Has the data moved?", intro, [table_of("drift", drift_table(drift), 3)])


def effects_section(effects: Effects) -> Section | None:
    shown = list(effects.values())[:MOST_EFFECTS]
    intro = (
        f"The mean answer for {counted(effects.rows, 'row')} when one column is set to each value "
        "and the others stay. It shows what the model does, and is no proof of a cause."
    )
    answers = [answer for effect in shown for answer in effect.answers]
    blocks = [_effect(effect, effects.target, answers) for effect in shown]
    return Section("The shape of each effect", intro, blocks) if blocks else None


def _effect(effect: Effect, target: str, every_answer: Sequence[float]) -> Block:
    """All share one scale, so that a small effect looks small."""
    key, title, is_number = f"effect:{effect.column}", name(effect.column), effect.toward is None
    what = (
        f"Predicted {name(target)}"
        if effect.toward is None
        else f"Probability of {class_name(effect.toward, target)}"
    )
    if (
        effect.is_ordered
        and len(effect.values) > 2
        and all(type(v) in (int, float) for v in effect.values)
    ):
        x = round_axis(title, effect.values[0], effect.values[-1])
        y = round_axis(what, min(every_answer), max(every_answer), "g" if is_number else "%")
        line = Line("", effect.values, effect.answers, ACCENT, dots=True)
        return Lines(name=key, title=title, lines=[line], x=x, y=y)
    bars = [
        Bar(
            name(value_text(value)),
            answer,
            number_text(answer, 3) if is_number else percent(answer, 1),
        )
        for value, answer in zip(effect.values, effect.answers, strict=True)
    ]
    return Bars(name=key, title=title, note=f"{what}.", bars=bars, whole=max(every_answer))
