"""A tree as one rule for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornbeam.core.schema import Label
from hornbeam.core.wording import counted, percent, printable
from hornbeam.explain.conditions import Condition
from hornbeam.explain.outline import Outline


@dataclass(frozen=True)
class Rule:
    conditions: tuple[str, ...]  # all must hold; one for each column
    label: Label
    rows: int  # the training rows that met them
    purity: float  # the share of those rows' weight that has the label

    def __str__(self) -> str:
        premise = f"if {all_of(self.conditions)} then" if self.conditions else "always"
        support = f"{counted(self.rows, 'row')}, {percent(self.purity)}"
        return f"{premise} {printable(self.label)}  ({support})"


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
            rows = int(outline.tree.rows[branch.node])
            rules.append(Rule(texts, outline.classes[branch.label], rows, outline.purity(branch)))
    return rules
