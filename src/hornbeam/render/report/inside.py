"""The parts of the page that show a model itself, and its explanations of rows."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from hornbeam.core.wording import capitalised, counted, listed, printable
from hornbeam.explain.coefficients import coefficients
from hornbeam.explain.explanations import Explanation
from hornbeam.explain.outline import outline_of
from hornbeam.model import Model
from hornbeam.predictors.forest import ClassForest, Forest, NumberForest
from hornbeam.predictors.linear import Linear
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
from hornbeam.render.style import ACCENT, WRONG, class_colour

_MOST_LEAVES, _MOST_DEPTH, _OPEN_DEPTH = 256, 12, 3
_MOST_ODDS, _MOST_TERMS = 6, 25
_MOST_LOSSES = 300


def model_section(model: Model) -> Section:
    sections: dict[type, Callable[[Model], Section]] = {
        ClassForest: _tree_section,
        NumberForest: _tree_section,
        Linear: _odds_section,
    }
    return sections[type(model.predictor)](model)


def _tree_section(model: Model) -> Section:
    whole, n_trees = outline_of(model), len(cast(Forest, model.predictor))
    outline = whole.within(_MOST_LEAVES, _MOST_DEPTH)
    rows = []
    for branch in outline:
        shares = outline.tree.probabilities[branch.node]
        rows.append(
            TreeLine(
                branch.condition.text(brief=True) if branch.condition else "All rows",
                name(model.classes[branch.label]),
                class_colour(branch.label),
                outline.support_text(branch) + " …" * outline.is_cut(branch),
                [(shares[k], class_colour(k)) for k in np.flatnonzero(shares >= 0.01).tolist()],
                branch.depth,
                branch.is_end,
                branch.depth < _OPEN_DEPTH,
            )
        )
    note = (
        "Click a line to fold or unfold it. Each shows the answer at that point, the training rows "
        "that got there, and the share of them with that answer."
    )
    if outline is not whole:
        note += (
            f" The tree goes on below depth {outline.max_depth} (…), to "
            f"{counted(int(whole.tree.is_leaf.sum()), 'leaf', 'leaves')} in all."
        )
    intro = "Follow the conditions that hold for a row, from the top, to reach the model's answer."
    if n_trees > 1:
        intro = (
            f"The model is a vote among {n_trees:,} trees, each grown with some chance mixed in. "
            "One of them gives the flavour, but it does not speak for the rest."
        )
    title = "The first tree" if n_trees > 1 else "The tree"
    tree = FoldableTree(name="tree", title=title, note=note, rows=rows, wide=True)
    return Section("Inside the model", intro, [tree])


def _odds_section(model: Model) -> Section:
    every = coefficients(model)
    tables: list[Block] = []
    for odds in every[:_MOST_ODDS]:
        rows = odds.table()
        note = ""
        if len(rows) > _MOST_TERMS:
            note = f"The {_MOST_TERMS} strongest of {len(rows):,} terms."
            strongest = np.argsort([-abs(term.strength) for term in odds.terms], kind="stable")
            rows = [rows[place] for place in strongest[:_MOST_TERMS]]
        label, against = (class_name(each, model.target) for each in (odds.label, odds.against))
        tables.append(
            Table(
                name=f"odds:{odds.label}",
                title=f"Odds of {label} against {against}",
                note=note,
                header=["Column", "Change", "Coefficient", "Odds ratio"],
                rows=rows,
                texts=2,
                wide=len(every) == 1,
            )
        )
    intro = (
        "Each change multiplies the odds by its ratio, with all else the same: above 1 makes the "
        "class likelier, and below 1 less likely. Changes are in the table's own units."
    )
    if len(tables) < len(every):
        intro += f" These are the first {len(tables)} of {len(every):,} pairs of classes."
    return Section("Inside the model", intro, tables)


def loss_section(model: Model) -> Section | None:
    losses: Any = getattr(model.predictor, "losses", ())
    if not len(losses):
        return None
    # Losses change most at first, so the points thin out with time.
    steps = np.unique(np.geomspace(1, len(losses), _MOST_LOSSES).round().astype(np.intp))
    line = Line("Loss", steps.tolist(), losses[steps - 1].tolist(), ACCENT, dots=len(steps) < 40)
    chart = Lines(
        name="loss",
        title="Loss by iteration",
        lines=[line],
        x=round_axis("Iteration", 0, max(5, len(losses))),
        y=round_axis("Loss on the training rows", 0, losses.max()),
        wide=True,
    )
    intro = "The fit improves step by step. A curve that ends level has learned all that it can."
    return Section("How the fit settled", intro, [chart])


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
        Bar(f"{column} = {value}" if value else column, x, f"{x:+.3f}", WRONG if x < 0 else ACCENT)
        for column, value, x in row.table()
    ]
    blocks: list[Block] = [
        Bars(
            name="contributions",
            title=f"What moved the {row.scale} of {name(row.toward)}",
            note=f"From {row.baseline:.3f} on average to {row.output:.3f} for this row.",
            bars=bars,
        )
    ]
    if row.path:
        steps = [[step] for step in row.path]
        blocks.append(Table(name="path", title=row.path_title, header=[], rows=steps))
    return Section(f"{title}{row.verdict}", "", blocks)
