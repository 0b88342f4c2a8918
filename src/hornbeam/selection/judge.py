"""The rule by which one model, or one value of a setting, is chosen over the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hornbeam.core.folds import Fold
from hornbeam.core.schema import Floats
from hornbeam.evaluation.comparison import in_parts, is_noise, overlap_of
from hornbeam.evaluation.metrics import METRICS, guesses, merit
from hornbeam.evaluation.results import Answers, Comparison
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.learners.weights import class_factors
from hornbeam.model import Model

# A model that can be read is as good if its loss exceeds the lowest by less than this share, both
# of that loss and of what it gains on guessing. The second number is a share of guessing's loss
# that is always negligible.
_AS_GOOD, _NEGLIGIBLE = 0.01, 0.001
# Boosting is scored by single members that saw four fifths of the rows, and a forest by many trees
# that saw them all. On new rows, boosting makes up about this share.
_UNDERSTATED = 0.05


class Card(NamedTuple):
    """A candidate's scores on each fold."""

    merits: Floats  # by the metric, turned so that more is better
    losses: Floats
    is_readable: bool = False
    is_understated: bool = False


class Selection(NamedTuple):
    pipeline: Pipeline
    comparison: Comparison | None = None
    # For each fold, the answers of what the other folds would have chosen, so that the choice does
    # not flatter them. Empty where the choice saw only a sample.
    answers: Sequence[Answers] = ()
    model: Model | None = None  # if the choice has fitted it on all rows already
    own_answers: Sequence[Answers] = ()  # the chosen pipeline's held-out answers, if at hand


@dataclass(frozen=True, eq=False)
class Judge:
    """The best by the metric wins. Among those within noise of it, the lowest loss does."""

    metric: str
    loss: str
    overlap: float  # of the folds
    class_factors: "Floats | None"  # the user's class weights, which say what a mistake costs
    guessing: float  # the loss of a model that sees no column

    @staticmethod
    def of(
        metric: str, loss: str, pipeline: Pipeline, rows: Dataset, folds: Sequence[Fold]
    ) -> "Judge":
        weight = pipeline.learner.settings.get("class_weight")
        factors = None if weight is None else class_factors(weight, rows)
        guessing = METRICS[loss](
            guesses(Answers(rows.target, rows.labels, rows.labels, None, rows.weights))
        )
        # The default metric is a loss itself, for which the given one stands in.
        metric = loss if metric == rows.target.metrics[0] else metric
        return Judge(metric, loss, overlap_of(folds), factors, guessing)

    def weigh(self, answers: Answers) -> Answers:
        if self.class_factors is None:
            return answers
        own = 1 if answers.weights is None else answers.weights
        return replace(answers, weights=self.class_factors[answers.labels] * own)

    def scores(self, answers: Answers) -> tuple[float, float]:
        """The merit and the loss of one fold."""
        answers = self.weigh(answers)
        loss = METRICS[self.loss](answers)
        return merit(
            self.metric, loss if self.metric == self.loss else METRICS[self.metric](answers)
        ), loss

    def card(self, by_fold: Sequence[Answers]) -> Card:
        merits, losses = np.array(list(map(self.scores, in_parts(by_fold)))).T
        return Card(merits, losses)

    def pick(self, cards: Sequence[Card], without: int | None = None) -> int:
        """The winner's position; the first among equals. `without` is a fold to ignore."""
        merits, losses = (np.nan_to_num([card[part] for card in cards]) for part in (0, 1))
        if without is not None and merits.shape[1] > 1:
            merits, losses = (np.delete(scores, without, axis=1) for scores in (merits, losses))
        best, loss = merits[merits.mean(axis=1).argmax()], losses.mean(axis=1)
        if self.metric != self.loss:
            loss[[not is_noise((best - own).tolist(), self.overlap) for own in merits]] = np.inf
        scale = min(loss.min(), self.guessing - loss.min())
        as_good = loss <= loss.min() + max(_AS_GOOD * scale, _NEGLIGIBLE * self.guessing)
        is_close = loss <= loss.min() + _UNDERSTATED * scale
        if (readable := as_good & [card.is_readable for card in cards]).any():
            loss[~readable] = np.inf
        elif (understated := is_close & [card.is_understated for card in cards]).any():
            loss[~understated] = np.inf
        return int(np.flatnonzero(loss <= loss.min() * (1 + 1e-12))[0])
