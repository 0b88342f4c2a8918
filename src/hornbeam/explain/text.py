"""A tree as indented text."""

from collections.abc import Sequence

from hornbeam.explain.outline import Outline
from hornbeam.predictors.tree import Tree
from hornbeam.schema import Feature, Label


def tree_text(tree: Tree, features: Sequence[Feature], classes: Sequence[Label]) -> str:
    """Each condition and its opposite on their own lines, and a leaf as its label."""
    return outline_text(Outline(tree, features, classes))


def outline_text(outline: Outline, *, counts: bool = False) -> str:
    """With `counts`, each leaf also shows its training rows and purity."""
    lines = []
    for branch in outline:
        if branch.condition:
            lines.append("  " * (branch.depth - 1) + branch.condition.text())
        if branch.is_end:
            support = f"  ({outline.support_text(branch)})" if counts else ""
            more = "  ..." if outline.is_cut(branch) else ""
            lines.append("  " * branch.depth + outline.label_text(branch) + support + more)
    return "\n".join(lines)
