"""A tree as one rule for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornbeam.core.schema import Label
from hornbeam.explain.conditions import Condition
from hornbeam.explain.outline import Branch, Outline


@dataclass(frozen=True)
class Rule:
    conditions: tuple[str, ...]  # all must hold; one for each column
    label: Label | None  # the class or the mean; None in a boosted tree
    rows: int  # the training rows that met them
    purity: float | None  # for a class, the share of those rows' weight that has it
    amounts: dict[str, float] | None  # in a boosted tree, by the score that each is added to
    hidden_leaves: int  # that a depth limit merged into the rule; 0 for a true leaf
    text: str

    def __str__(self) -> str:
        return self.text


def all_of(conditions: Sequence[str]) -> str:
    several = len(conditions) > 1
    return " and ".join(
        f"({text})" if several and text.endswith(" or missing") else text for text in conditions
    )


def leaf_rules(outline: Outline) -> list[Rule]:
    """The rules from left to right, each with its conditions on one column merged."""
    rules = []
    path: list[dict[tuple[type, str], Condition]] = []  # for each depth, all that holds there
    for branch in outline:
        del path[branch.depth :]
        holds = dict(path[-1]) if path else {}
        if new := branch.condition:
            key = type(new), new.name
            holds[key] = holds[key] & new if key in holds else new  # type: ignore[operator]
        path.append(holds)
        if branch.is_end:
            texts = tuple(condition.text() for condition in holds.values())
            rules.append(_rule(texts, branch, int(outline.tree.rows[branch.node])))
    return rules


def _rule(conditions: tuple[str, ...], branch: Branch, rows: int) -> Rule:
    premise, outcome = f"if {all_of(conditions)} then" if conditions else "always", branch.outcome
    text = f"{premise} {branch.end_text(counts=True)}"
    return Rule(
        conditions, outcome.label, rows, outcome.purity, outcome.amounts, branch.hidden_leaves, text
    )
