"""The `show` command."""

from typing import TYPE_CHECKING, Annotated, Any

from hornbeam.cli.options import JsonFlag, ModelArgument, flag
from hornbeam.cli.output import notice, print_json, print_table, say
from hornbeam.core.files import check_output

if TYPE_CHECKING:
    from hornbeam.explain.coefficients import Equation, Odds
    from hornbeam.explain.outline import Outline
    from hornbeam.model import Model

# Those that change how the numbers below are to be read, or say why a tree stops.
_TELLING_SETTINGS = ("class_weight", "voting", "C", "max_depth", "max_leaf_nodes", "ccp_alpha")


def show(
    model: ModelArgument,
    rules: Annotated[
        bool, flag("--rules", "One rule for each leaf, with its training rows.")
    ] = False,
    counts: Annotated[
        bool, flag("--counts", "Add each leaf's rows, and purity or spread, to the tree.")
    ] = False,
    fold: Annotated[bool, flag("--fold", "Fold splits whose sides agree.")] = False,
    depth: Annotated[int | None, flag("--depth N", "Cut the tree at this depth.")] = None,
    tree: Annotated[int | None, flag("--tree N", "One of several trees, counted from 0.")] = None,
    output: Annotated[
        str | None, flag("--output -o FILE", "Draw the tree: .svg, .png or .dot.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Show a model's tree, rules or coefficients."""
    from hornbeam.explain.coefficients import coefficients
    from hornbeam.explain.outline import outline_of
    from hornbeam.predictors.linear import Linear
    from hornbeam.render.drawing import draw
    from hornbeam.store import load

    if output is not None:
        check_output(output, [model])
    loaded = load(model)
    kind = loaded.provenance.learner
    asks_for_tree = rules or counts or fold or (depth, tree, output) != (None, None, None)
    outline = (
        outline_of(loaded, tree or 0, depth, fold) if asks_for_tree or kind == "tree" else None
    )
    equations = coefficients(loaded) if isinstance(loaded.predictor, Linear) else []
    if outline and output is not None:
        draw(outline, output)
        notice(f"Wrote {output}")
    if json:
        print_json(_as_json(loaded, outline, equations))
    elif output is None:
        _print_summary(loaded)
        for each in equations:
            _print_coefficients(each)
        if outline:
            say(f"\nTree {tree or 0}:" if kind != "tree" else "")
            _print_tree(outline, rules, counts)
        elif not equations:
            notice("\nAdd --tree 0 --depth 3 to see the top of one tree.")


def _print_summary(model: "Model") -> None:
    from hornbeam.core.wording import listed
    from hornbeam.learners.boosting.learner import AUTO
    from hornbeam.render.models import (
        constraint_notes,
        headline,
        settings_text,
        shape_of,
        step_notes,
    )

    say(headline(model))
    if model.classes:
        say(f"Classes: {listed(model.classes, 30)}")
    say(f"Columns: {listed(model.schema.names, 30)}")
    if shape := shape_of(model):
        say(f"Size: {shape}")
    settings = model.provenance.settings
    given = [name for name in _TELLING_SETTINGS if (settings.get(name) or AUTO) != AUTO]
    if telling := {name: settings[name] for name in given}:
        say(f"Settings: {settings_text(telling)} (--json has them all)")
    for note in constraint_notes(model) + step_notes(model):
        say(note)


def _print_tree(outline: "Outline", rules: bool, counts: bool) -> None:
    from hornbeam.explain.rules import leaf_rules
    from hornbeam.render.models import outline_text

    say("\n".join(map(str, leaf_rules(outline))) if rules else outline_text(outline, counts=counts))


def _print_coefficients(equation: "Odds | Equation") -> None:
    from hornbeam.explain.wording import signed_text

    say(f"\n{equation.title}:")
    intercept = ("(intercept)", "", signed_text(equation.intercept), "")[: len(equation.header)]
    print_table(equation.header, [*equation.table(), intercept])


def _as_json(
    model: "Model", outline: "Outline | None", equations: "list[Odds] | list[Equation]"
) -> dict[str, Any]:
    from hornbeam.explain.rules import leaf_rules
    from hornbeam.render.models import shape_of, step_notes

    shown: dict[str, Any] = {
        "model": model.provenance.learner,
        "target": model.target,
        "classes": model.classes,
        "columns": model.schema.names,
        "steps": step_notes(model),
        "provenance": model.provenance,
    }
    if shape := shape_of(model):
        shown["size"] = shape
    if outline:
        shown["rules"] = leaf_rules(outline)
    if equations:
        shown["odds" if model.classes else "equations"] = equations
    return shown
