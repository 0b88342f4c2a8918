"""Comparing trained models on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from hornbeam.core.errors import InputError
from hornbeam.core.folds import Fold, Unscorable, deal_rows
from hornbeam.evaluation.answers import answers_of
from hornbeam.evaluation.comparison import rank_on_parts
from hornbeam.evaluation.cross_validation import scored_folds
from hornbeam.evaluation.metrics import checked_metric
from hornbeam.evaluation.overlap import without_training_rows
from hornbeam.evaluation.results import Comparison
from hornbeam.fitting.reading import read_labelled
from hornbeam.fitting.recipe import Recipe
from hornbeam.fitting.task import task_for_model
from hornbeam.model import Model

_MOST_PARTS, _PART_ROWS = 20, 20


def compare_trained(table: Any, models: Mapping[str, Any], recipe: Recipe) -> Comparison:
    """Each reads the table its own way. The paired test is over parts that keep groups whole."""
    if not all(isinstance(model, Model) for model in models.values()):
        raise InputError("Compare either trained models or kinds of model, not both at once.")
    if len({(model.classes, recipe.target or model.target) for model in models.values()}) > 1:
        raise InputError("The models do not predict the same target with the same classes.")
    new_rows: dict[str, Any] = {}
    for name, model in models.items():
        read = read_labelled(table, model, recipe)
        new_rows[name] = without_training_rows(model, task_for_model(read, model, recipe))[0]
    shared = reduce(np.intersect1d, (rows.positions for rows in new_rows.values()))
    if not len(shared):
        raise Unscorable("No row is new to all of the models. Give them new rows.")
    ((_, shared),) = scored_folds(next(iter(new_rows.values())), [Fold(shared[:0], shared)])
    answers = {}
    for name, rows in new_rows.items():
        rows = rows.take(np.searchsorted(rows.positions, shared))
        answers[name] = answers_of(models[name], rows, recipe.n_jobs)
    count, random = min(_MOST_PARTS, max(2, len(rows) // _PART_ROWS)), np.random.default_rng(0)
    if (groups := rows.splitter.groups) is None:
        parts = deal_rows(rows.strata, count, random)
    else:
        parts = random.permutation(groups.max() + 1)[groups] % count
    found = rank_on_parts(answers, parts, checked_metric(recipe.metric, rows.target))
    basis = "Models with a record of their training rows show no sign of having learned from these."
    return replace(found, method="the finished models' answers", basis=basis)
