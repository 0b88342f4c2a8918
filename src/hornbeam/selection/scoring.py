"""Finding out at little cost how good a trained model is."""

from dataclasses import replace
from functools import partial

from hornbeam.core.progress import Progress
from hornbeam.evaluation.cross_validation import FoldResult, cross_validate, training_score
from hornbeam.evaluation.evaluate import decided, evaluation_of, recorded_rule
from hornbeam.evaluation.importance import Permutations
from hornbeam.evaluation.out_of_bag import out_of_bag_results, out_of_bag_voters
from hornbeam.evaluation.results import Evaluation, Sweep
from hornbeam.evaluation.sweep import sweep_setting
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.model import Model
from hornbeam.selection.judge import Selection

# Past this, one split scores precisely enough, and costs a fifth of cross-validation.
_MOST_ROWS_TO_CROSS_VALIDATE = 20_000
TEST_SIZE = 0.2
_ROWS_FOR_TRAINING_SCORE = 50_000  # on fewer, a few outliers would decide an RMSE
_ROWS_TO_SHUFFLE = 5_000
_CELLS_TO_SHUFFLE = 500_000
_SHUFFLES = 3
_ROWS_TO_SWEEP = 30_000
DEPTHS = (*range(1, 11), 12, 15, 20, None)
SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def held_out_results(
    model: Model,
    pipeline: Pipeline,
    rows: Dataset,
    permutations: Permutations | None,
    every_fold: bool,
    executor: Executor,
    progress: Progress | None,
) -> tuple[list[FoldResult], str]:
    """By the cheapest honest way, which it names: out of bag, one split, or cross-validation.

    Without `permutations` it gives only the answers, and no training score.
    """
    folds, metric = rows.folds(), rows.target.plainest if permutations else None
    voters = out_of_bag_voters(pipeline, rows, folds)
    if not voters and len(rows) > _MOST_ROWS_TO_CROSS_VALIDATE and not every_fold:
        folds = rows.folds(TEST_SIZE)
    each = permutations and permutations.for_each_of(len(folds))
    if not voters:
        results = cross_validate(pipeline, rows, folds, metric, each, executor, progress)
        return results, rows.splitter.describe(folds)
    results = out_of_bag_results(model, rows, folds, voters, each, pipeline.n_jobs)
    if metric:
        some = rows.take(rows.sample(_ROWS_FOR_TRAINING_SCORE))
        results[0] = results[0]._replace(train=training_score(model, some, metric, pipeline.n_jobs))
    is_bagged = "bootstrap" in pipeline.learner.settings
    return results, "out-of-bag predictions" if is_bagged else rows.splitter.describe(folds)


def score_trained(
    model: Model,
    selection: Selection,
    rows: Dataset,
    permutations: Permutations,
    executor: Executor,
    progress: Progress | None,
) -> Evaluation:
    pipeline, basis, rule = selection.pipeline, rows.splitter.explain(), recorded_rule(model)
    results, method = held_out_results(
        model, pipeline, rows, permutations, bool(selection.answers), executor, progress
    )
    if selection.answers:
        results = [
            result._replace(test=own)
            for result, own in zip(results, selection.answers, strict=True)
        ]
        method = f"{rows.splitter.describe(rows.folds())}, choosing anew for each fold"
        basis += " Its own answer had no part in choosing that model."
    name, threshold = pipeline.learner.name, model.output.threshold
    return evaluation_of(
        name, method, basis, decided(results, rule), rows, permutations, rule, threshold
    )


def quick_permutations(rows: Dataset) -> Permutations:
    """By the squared error, since accuracy does not move where a rare class is never answered."""
    affordable = max(_ROWS_TO_SHUFFLE // 5, _CELLS_TO_SHUFFLE // len(rows.features))
    return Permutations(rows.target.squared_error, _SHUFFLES, min(_ROWS_TO_SHUFFLE, affordable))


def quick_sweep(pipeline: Pipeline, rows: Dataset, metric: str, executor: Executor) -> Sweep | None:
    settings = pipeline.learner.settings
    if "ccp_alpha" not in settings:  # only trees and forests can be cut after they are grown
        return None
    # One wrong pure leaf makes log loss huge, which would flatten the rest of a chart.
    metric = rows.target.squared_error if metric == rows.target.metrics[0] else metric
    sample = rows.take(rows.sample(min(_ROWS_TO_SWEEP, max(_ROWS_TO_SHUFFLE, len(rows) // 4))))
    folds = sample.folds(None if len(sample) < _ROWS_TO_SHUFFLE else TEST_SIZE)
    swept = partial(sweep_setting, rows=sample, folds=folds, metric=metric, executor=executor)
    if most := settings.get("n_estimators"):
        sizes = [*(size for size in SIZES if size < most), most]
        weights = [settings.get("class_weight")]
        found = swept(pipeline, setting="n_estimators", values=sizes, class_weights=weights)
    else:
        unpruned = pipeline.having(ccp_alpha=0.0, max_leaf_nodes=None)
        weights = [None, settings["class_weight"] or "balanced"] if rows.classes else [None]
        found = swept(unpruned, setting="max_depth", values=DEPTHS, class_weights=weights)
    if len(sample) == len(rows):
        return found
    return replace(
        found, method=f"{found.method} of a sample of {len(sample):,} rows", sampled=True
    )
