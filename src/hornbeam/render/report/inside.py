"""The parts of the page that show a model itself, and its explanations of rows."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from hornbeam.core.wording import capitalised, counted, listed, number_text, printable
from hornbeam.explain.coefficients import Equation, Odds, coefficients
from hornbeam.explain.explanations import Explanation, Explanations
from hornbeam.explain.outline import Branch, outline_of
from hornbeam.model import Model
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.forest import ClassForest, NumberForest
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.structure import Ensemble
from hornbeam.render.models import TITLES, settings_text, shape_of, step_notes
from hornbeam.render.report.blocks import (
    Bar,
    Bars,
    Block,
    Facts,
    FoldableTree,
    Line,
    Lines,
    Section,
    Table,
    TreeLine,
    round_axis,
)
from hornbeam.render.report.phrases import class_name, name
from hornbeam.render.style import ACCENT, GREY, WRONG, class_colour

_MOST_LEAVES, _MOST_DEPTH, _OPEN_DEPTH = 256, 12, 3
_MOST_ODDS, _MOST_TERMS = 6, 25
_FEWEST_ROWS = 10  # of a category whose coefficient is shown
_MOST_LOSSES = 300
_MOST_COLUMNS = 15


def model_section(model: Model) -> Section:
    sections: dict[type, Callable[[Model], Section]] = {
        ClassForest: _tree_section,
        NumberForest: _tree_section,
        Boosted: _tree_section,
        Linear: _coefficient_section,
    }
    return sections[type(model.predictor)](model)


def _tree_section(model: Model) -> Section:
    trees, whole = cast(Ensemble, model.predictor), outline_of(model)
    outline = whole.within(_MOST_LEAVES, _MOST_DEPTH)
    intro, lines_show = _tree_wording(trees)
    note = f"Click a line to fold or unfold it. Each shows {lines_show}."
    if outline is not whole:
        note += (
            f" The tree goes on below depth {outline.max_depth} (…), to "
            f"{counted(int(whole.tree.is_leaf.sum()), 'leaf', 'leaves')} in all."
        )
    title, rows = "The first tree" if len(trees) > 1 else "The tree", list(map(_tree_line, outline))
    tree = FoldableTree(name="tree", title=title, note=note, rows=rows, wide=True)
    return Section("Inside the model", intro, [tree])


def _tree_wording(trees: Ensemble) -> tuple[str, str]:
    """How the trees make the answer, and what a line of one shows."""
    if isinstance(trees, Boosted):
        return (
            f"The model adds up small amounts from {counted(len(trees), 'tree')}, each grown to "
            "correct those before it. No one tree gives the answer.",
            "what the tree adds to a row's score there, and the training rows that got there",
        )
    joined, shown = "the average of", "their mean and standard deviation (sd)"
    if trees.are_votes:
        joined, shown = "a vote among", "their answer with the share of them that has it"
    intro = "Follow the conditions that hold for a row, from the top, to reach the model's answer."
    if len(trees) > 1:
        intro = (
            f"The model is {joined} {len(trees):,} trees, each grown with some chance mixed in. "
            "One of them gives the flavour, but it does not speak for the rest."
        )
    return intro, f"the training rows that got there, and {shown}"


def _tree_line(branch: Branch) -> TreeLine:
    outcome = branch.outcome
    label, colour, support = name(outcome.text), class_colour(outcome.colour), outcome.support
    if branch.hidden_leaves:
        label, colour, support = f"… {branch.cut_text}", GREY, f"so far {label}; {support}"
    return TreeLine(
        branch.condition.text(brief=True) if branch.condition else "All rows",
        label,
        colour,
        support,
        [(share, class_colour(place)) for share, place in outcome.bars if share >= 0.01],
        branch.depth,
        branch.is_end,
        branch.depth < _OPEN_DEPTH,
    )


def _coefficient_section(model: Model) -> Section:
    every = coefficients(model)
    tables = [_coefficient_table(each, model, len(every) == 1) for each in every[:_MOST_ODDS]]
    intro = "Each change adds its coefficient to the prediction, with all else the same."
    if model.classes:
        intro = (
            "Each change multiplies the odds by its ratio, with all else the same: above 1 makes "
            "the class likelier, and below 1 less likely."
        )
    intro += " Changes are in the table's own units."
    if len(tables) < len(every):
        intro += f" These are the first {len(tables)} of {len(every):,} pairs of classes."
    return Section("Inside the model", intro, tables)


def _coefficient_table(equation: Odds | Equation, model: Model, wide: bool) -> Table:
    """A rare category's coefficient may be large, but it is mostly noise and moves few rows."""
    terms, rows, n_rows = equation.terms, equation.table(), model.provenance.rows
    known_rare = _rare_categories(model)
    common = [
        at
        for at, term in enumerate(terms)
        if (term.column, term.category) not in known_rare
        and (term.share is None or round(term.share * n_rows) >= _FEWEST_ROWS)
    ]
    shown, notes = common or list(range(len(terms))), []
    if rare := len(terms) - len(shown):
        notes.append(f"Left out: {counted(rare, 'rare category', 'rare categories')}.")
    if len(shown) > _MOST_TERMS:
        notes.insert(0, f"The {_MOST_TERMS} strongest of {len(terms):,} terms.")
        shown = sorted(shown, key=lambda at: -abs(terms[at].strength))[:_MOST_TERMS]
    key, title = "coefficients", f"What each change adds to {name(model.target)}"
    if isinstance(equation, Odds):
        label, against = (class_name(x, model.target) for x in (equation.label, equation.against))
        key, title = f"odds:{equation.label}", f"Odds of {label} against {against}"
    return Table(
        name=key,
        title=title,
        note=" ".join(notes),
        header=list(map(capitalised, equation.header)),
        rows=[rows[at] for at in shown],
        texts=2,
        wide=wide,
    )


def _rare_categories(model: Model) -> set[tuple[str, str | None]]:
    """By the columns' summaries, since a term's own share counts filled values too."""
    return {
        (feature.name, category)
        for feature, summary in zip(model.schema.features, model.summaries or (), strict=False)
        for code, category in enumerate(feature.categories or ())
        if summary.is_rare(code)
    }


def loss_section(model: Model) -> Section | None:
    losses: Any = getattr(model.predictor, "losses", ())
    if not len(losses):
        return None
    lines, axis = [_loss_line("Loss", losses, ACCENT)], "Loss on the training rows"
    step = "Round" if isinstance(model.predictor, Boosted) else "Iteration"
    intro = "The fit improves step by step. A curve that ends level has learned all that it can."
    if len(held_out := getattr(model.predictor, "held_out_losses", ())):
        lines = [
            _loss_line("Training rows", losses, GREY),
            _loss_line("Held-out rows", held_out, ACCENT),
        ]
        axis = "Loss"
        intro = (
            "Each round fits the training rows better. Boosting stops when the rows held out from "
            "it no longer gain."
        )
    every = np.r_[losses, held_out]
    chart = Lines(
        name="loss",
        title=f"Loss by {step.lower()}",
        lines=lines,
        x=round_axis(step, 0, max(5, len(losses))),
        y=round_axis(axis, min(0, every.min()), every.max()),
        wide=True,
    )
    return Section("How the fit settled", intro, [chart])


def _loss_line(label: str, losses: Any, colour: str) -> Line:
    # Losses change most at first, so the points thin out with time.
    steps = np.unique(np.geomspace(1, len(losses), _MOST_LOSSES).round().astype(np.intp))
    return Line(label, steps.tolist(), losses[steps - 1].tolist(), colour, dots=len(steps) < 40)


def provenance_section(model: Model, left_out: Mapping[str, str]) -> Section:
    made = model.provenance
    facts = [("Model", capitalised(TITLES[made.learner]))]
    facts += [
        ("Size", str(shape_of(model) or "")),
        ("Trained on", counted(made.rows, "row")),
        ("Columns used", listed([name(each) for each in model.schema.names], 40)),
        ("Left out", listed([f"{name(column)} ({why})" for column, why in left_out.items()], 40)),
        ("Preparation", " ".join(step_notes(model))),
        ("Settings", settings_text(model.provenance.settings)),
        ("Seed", str(made.seed)),
        ("Data fingerprint", printable(made.data_hash)),
        ("Made with", f"Hornbeam {printable(made.version)}"),
    ]
    block = Facts(name="provenance", title="", facts=[f for f in facts if f[1]], wide=True)
    return Section("Provenance", "The same data, settings and seed give the same model.", [block])


def explanation_section(row: Explanation, title: str = "") -> Section:
    bars = [
        Bar(
            f"{column} = {value}" if value else column,
            x,
            row.amount_text(x, signed=True),
            WRONG if x < 0 else ACCENT,
        )
        for column, value, x in row.table()
    ]
    start, end = map(row.amount_text, (row.baseline, row.output))
    blocks: list[Block] = [
        Bars(
            name="contributions",
            title=f"What moved the {name(row.measure)}",
            note=f"From {start} on average to {end} for this row. {row.note}".rstrip(),
            bars=bars,
        )
    ]
    if row.path:
        steps = [[step] for step in row.path]
        blocks.append(Table(name="path", title=row.path_title, header=[], rows=steps))
    return Section(f"{title}{row.verdict}", "", blocks)


def contributions_section(rows: Explanations, remark: str = "") -> Section | None:
    if len(rows) < 2:
        return None
    sizes = [(column, size) for column, size in rows.summary().items() if size > 0]
    if not sizes:
        return None
    cut = f"These are the largest {_MOST_COLUMNS}." * (len(sizes) > _MOST_COLUMNS)
    note = [f"The mean absolute SHAP value over {counted(len(rows), 'row')}.", remark, cut]
    bars = Bars(
        name="mean-contributions",
        title=f"How far each column moves the {name(rows.measure)}",
        note=" ".join(filter(None, note)),
        bars=[Bar(name(column), x, number_text(x, 3)) for column, x in sizes[:_MOST_COLUMNS]],
        wide=True,
    )
    intro = (
        "SHAP values divide the gap between a row's answer and the average answer among the "
        "columns. A long bar marks a column that moves answers far, whether up or down."
    )
    return Section("What moves the answers", intro, [bars])
