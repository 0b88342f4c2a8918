"""What a tree's nodes stand for: a class, a mean, or an amount that is added to a score."""

from typing import NamedTuple

import numpy as np

from hornbeam.core.schema import Floats, Indices, Label
from hornbeam.core.wording import counted, listed, number_text, percent, printable
from hornbeam.explain.wording import digits_to_show, signed_text
from hornbeam.predictors.boosted import Boosted
from hornbeam.predictors.output import Output
from hornbeam.predictors.structure import TreeStructure
from hornbeam.predictors.tree import ClassTree, NumberTree

_MOST_AMOUNTS = 4
_RAISES, _LOWERS = 2, 7  # green and red, so that neither is taken for one of two classes


class Outcome(NamedTuple):
    """One node's. The last three are None where they do not apply."""

    text: str
    support: str  # the training rows behind it
    colour: int  # a position among the classes' colours
    bars: list[tuple[float, int]]  # shares of a bar, with their colours
    label: Label | None = None  # the class, or the mean
    purity: float | None = None
    amounts: dict[str, float] | None = None  # by the score that each is added to


class Outcomes:
    tree: TreeStructure
    codes: Indices  # for each node; nodes with the same code give the same answer

    def at(self, node: int, code: int) -> Outcome:
        """`code` is the node's own, or that of all its leaves if it is folded."""
        raise NotImplementedError

    def _rows(self, node: int) -> str:
        return counted(int(self.tree.rows[node]), "row")


class Classes(Outcomes):
    tree: ClassTree

    def __init__(
        self, tree: ClassTree, classes: tuple[Label, ...], is_weighted: bool = False
    ) -> None:
        self.tree, self.codes, self._classes = tree, tree.label, classes
        self._by = " by weight" * is_weighted

    def at(self, node: int, code: int) -> Outcome:
        shares, label = self.tree.shares_at(node), self._classes[code]
        purity = float(shares[code])
        support = f"{self._rows(node)}, {percent(purity)}{self._by}"
        bars = [(float(shares[each]), each) for each in np.flatnonzero(shares).tolist()]
        return Outcome(printable(label), support, code, bars, label, purity)


class Means(Outcomes):
    tree: NumberTree

    def __init__(self, tree: NumberTree, is_weighted: bool = False) -> None:
        self.tree, self._kind = tree, "weighted mean" if is_weighted else "mean"
        self._means, self.codes = np.unique(tree.mean, return_inverse=True)
        self._low, self._width = self._means[0], float(np.ptp(self._means))

    def at(self, node: int, code: int) -> Outcome:
        mean, support = float(self._means[code]), self._rows(node)
        if self.tree.rows[node] > 1:
            deviation = number_text(float(self.tree.impurity[node]) ** 0.5, 3)
            support = f"{self._kind} of {support}, sd {deviation}"
        text = number_text(mean, digits_to_show(mean, self._width))
        return Outcome(text, support, 0, [((mean - self._low) / (self._width or 1), 0)], mean)


class Amounts(Outcomes):
    """A split shows the mean of its leaves' amounts."""

    def __init__(self, boosted: Boosted, index: int, output: Output) -> None:
        self.tree = tree = TreeStructure(boosted.nodes_of(index, index + 1), boosted.categorical)
        leaves = np.arange(*boosted.starts.rows[index : index + 2])
        table = boosted.values.dense(leaves, boosted.n_outputs)
        self._scores, amounts = _in_own_terms(table, output)
        weight = tree.summed_upward(tree.at_leaves(boosted.leaf_weights[leaves]))
        amounts = tree.averaged_upward(tree.at_leaves(amounts), weight)
        self._amounts, self.codes = np.unique(amounts, axis=0, return_inverse=True)
        self._largest = float(np.abs(amounts).max()) or 1.0

    def at(self, node: int, code: int) -> Outcome:
        amounts = dict(zip(self._scores, self._amounts[code].tolist(), strict=True))
        order = sorted(amounts, key=lambda score: -abs(amounts[score]))
        texts = [f"{signed_text(amounts[score])} to {printable(score)}" for score in order]
        colour = _LOWERS if amounts[order[0]] < 0 else _RAISES
        share = abs(amounts[order[0]]) / self._largest
        text = f"add {listed(texts, _MOST_AMOUNTS)}"
        return Outcome(text, self._rows(node), colour, [(share, colour)], amounts=amounts)


def _in_own_terms(table: Floats, output: Output) -> tuple[list[str], Floats]:
    """The names of the scores that a tree adds to, and their columns of the table."""
    target, positive = output.target, output.positive
    if positive is not None:
        odds = table[:, [positive]] - table[:, [1 - positive]]
        return [f"the log-odds of {target.classes[positive]}"], odds
    if not target.classes:
        return [f"the log of {target.name}" if output.link == "exp" else target.name], table
    used = np.flatnonzero(table.any(axis=0)).tolist() or [0]
    return [f"the score of {target.classes[label]}" for label in used], table[:, used]
