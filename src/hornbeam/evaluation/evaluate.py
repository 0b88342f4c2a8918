"""One model's scores and importances."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hornbeam.core.folds import Fold, Splitter
from hornbeam.core.progress import Progress
from hornbeam.evaluation.cross_validation import (
    FoldResult,
    cross_validate,
    mean_train_score,
    score_rows,
    scored_rows,
)
from hornbeam.evaluation.decisions import Rule, decision_of, rule_of
from hornbeam.evaluation.importance import Permutations, summarise
from hornbeam.evaluation.metrics import beats_guessing, score
from hornbeam.evaluation.results import Answers, Evaluation
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import LOCAL, Executor
from hornbeam.fitting.pipeline import Candidate
from hornbeam.fitting.recipe import Recipe
from hornbeam.model import Model


def evaluation_of(
    name: str,
    method: str,
    basis: str,
    results: Sequence[FoldResult],
    rows: Dataset,
    permutations: Permutations | None,
    rule: Rule,
    threshold: float | None,
) -> Evaluation:
    """The test scores are those of all folds' answers together, which already follow the rule."""
    tests, importances = [result.test for result in results], None
    answers = _joined(tests, rows.splitter)
    if permutations:
        drops = [result.drops for result in results if result.drops is not None]
        shuffled = sum(result.shuffled_rows for result in results)
        importances = summarise(drops, rows.features, permutations.metric, shuffled)
    # The folds' models had no cut-off yet when they answered for their own rows.
    train = {} if rule else {rows.target.plainest: mean_train_score(results)}
    return Evaluation(
        model=name,
        method=method,
        basis=basis,
        test=score(answers),
        periods=() if answers.periods is None else tuple(map(score, answers.by_period())),
        beats_guessing=better_than_chance(tests, rows.splitter),
        train_accuracy=train.get("accuracy"),
        train_rmse=train.get("rmse"),
        importances=importances,
        answers=answers,
        decision=decision_of(answers, rule, threshold),
    )


def evaluate_candidate(
    name: str,
    candidate: Candidate,
    rows: Dataset,
    folds: Sequence[Fold],
    permutations: Permutations | None,
    rule: Rule,
    executor: Executor = LOCAL,
    progress: Progress | None = None,
) -> Evaluation:
    each = permutations and permutations.for_each_of(len(folds))
    results = cross_validate(candidate, rows, folds, rows.target.plainest, each, executor, progress)
    answers = Answers.join([result.test for result in results])
    threshold = rule.choose(answers) if rule and answers.probabilities is not None else None
    method, basis = rows.splitter.describe(folds), rows.splitter.explain()
    return evaluation_of(name, method, basis, decided(results, rule), rows, each, rule, threshold)


def decided(results: Sequence[FoldResult], rule: Rule) -> list[FoldResult]:
    tests = rule.apply([result.test for result in results])
    return [
        result._replace(test=test, train=None if rule else result.train)
        for result, test in zip(results, tests, strict=True)
    ]


def evaluate_model(
    model: Model, rows: Dataset, permutations: Permutations, basis: str, n_jobs: int | None = None
) -> Evaluation:
    """A finished model on rows that the caller has held out."""
    rows = scored_rows(rows)
    result = score_rows(model, rows, permutations, n_jobs)
    return evaluation_of(
        model.provenance.learner,
        "the finished model's answers",
        basis,
        [result],
        rows,
        permutations,
        recorded_rule(model),
        model.output.threshold,
    )


def recorded_rule(model: Model) -> Rule:
    choices = ("costs", "flag_share", "threshold", "metric", "settings")
    recorded = {name: value for name, value in model.provenance.recipe.items() if name in choices}
    return (
        Rule()
        if model.output.threshold is None
        else rule_of(Recipe(**recorded), model.output.target)
    )


def better_than_chance(by_fold: Sequence[Answers], splitter: Splitter) -> bool:
    answers, groups = _joined(by_fold, splitter), splitter.groups
    independent_share = 1 if groups is None else len(np.unique(groups)) / len(groups)
    return beats_guessing(answers, independent_share)


def _joined(by_fold: Sequence[Answers], splitter: Splitter) -> Answers:
    answers, sizes = Answers.join(by_fold), [len(some.labels) for some in by_fold]
    if splitter.times is None or len(sizes) == 1:
        return answers
    return replace(answers, periods=np.repeat(np.arange(len(sizes)), sizes))
