"""Asking a fitted model about labelled rows."""

from typing import TypeAlias

import numpy as np

from hornbeam.core.folds import Unscorable
from hornbeam.core.schema import Floats, Indices
from hornbeam.evaluation.results import Answers
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.external import ExternalClassifier
from hornbeam.model import Model
from hornbeam.predictors.base import Voters
from hornbeam.predictors.linear import NotFinite

Fitted: TypeAlias = Model | ExternalClassifier


def answers_of(
    fitted: Fitted, rows: Dataset, n_jobs: int | None = None, voters: Voters | None = None
) -> Answers:
    try:
        if isinstance(fitted, Model):
            return beside_labels(rows, *fitted.answer(rows.matrix, n_jobs, voters))
        return beside_labels(rows, *fitted.answer(rows))
    except NotFinite as error:
        raise Unscorable(
            f"In the scored rows, column {error.column!r} has a missing, unseen or infinite value, "
            "which this model cannot take. Replace it, or train with an imputer step."
        ) from None


def beside_labels(rows: Dataset, predicted: Indices, probabilities: "Floats | None") -> Answers:
    if probabilities is not None and (new := len(rows.classes) - probabilities.shape[1]):
        probabilities = np.pad(probabilities, ((0, 0), (0, new)))  # classes that training never saw
    return Answers(rows.target, rows.labels, predicted, probabilities, rows.weights, rows.positions)
