"""Finding out at little cost how good a trained model is."""

from dataclasses import replace
from functools import partial

from hornbeam.core.folds import Fold
from hornbeam.core.progress import Progress
from hornbeam.evaluation.answers import answers_of
from hornbeam.evaluation.cross_validation import out_of_bag_voters, score_rows
from hornbeam.evaluation.evaluate import evaluate_candidate, evaluation_of
from hornbeam.evaluation.importance import Permutations
from hornbeam.evaluation.metrics import accuracy
from hornbeam.evaluation.results import Evaluation, Sweep
from hornbeam.evaluation.sweep import sweep_setting
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.executors import Executor
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.selection.training import TEST_SIZE, Trained

# Past this, one split scores precisely enough, and costs a fifth of cross-validation.
_MOST_ROWS_TO_CROSS_VALIDATE = 20_000
_ROWS_TO_SHUFFLE = 5_000
_CELLS_TO_SHUFFLE = 500_000
_SHUFFLES = 3
_ROWS_TO_SWEEP = 30_000
DEPTHS = (*range(1, 11), 12, 15, 20, None)
SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def score_trained(
    trained: Trained,
    rows: Dataset,
    permutations: Permutations,
    executor: Executor,
    progress: Progress | None,
) -> Evaluation:
    """By the cheapest honest way: out of bag, one split, or cross-validation."""
    name, reserve = trained.pipeline.learner.name, trained.reserve
    was_chosen = trained.candidate is not trained.pipeline
    if (reserve or not was_chosen) and (found := _from_out_of_bag(trained, rows, permutations)):
        return found
    folds = [reserve] if reserve else _quick_folds(rows)
    candidate = trained.pipeline if reserve else trained.candidate
    evaluation = evaluate_candidate(name, candidate, rows, folds, permutations, executor, progress)
    if not was_chosen:
        return evaluation
    honesty = "on rows kept out of the choice" if reserve else "choosing anew in each fold"
    return replace(evaluation, method=f"{evaluation.method}, {honesty}")


def quick_permutations(metric: str, rows: Dataset) -> Permutations:
    affordable = max(_ROWS_TO_SHUFFLE // 5, _CELLS_TO_SHUFFLE // len(rows.features))
    return Permutations(metric, _SHUFFLES, min(_ROWS_TO_SHUFFLE, affordable))


def quick_sweep(pipeline: Pipeline, rows: Dataset, metric: str, executor: Executor) -> Sweep | None:
    settings = pipeline.learner.settings
    if "max_depth" not in settings:
        return None
    sample = rows.take(rows.sample(min(_ROWS_TO_SWEEP, max(_ROWS_TO_SHUFFLE, len(rows) // 4))))
    folds = sample.folds(None if len(sample) < _ROWS_TO_SHUFFLE else TEST_SIZE)
    swept = partial(sweep_setting, rows=sample, folds=folds, metric=metric, executor=executor)
    if most := settings.get("n_estimators"):
        sizes = [*(size for size in SIZES if size < most), most]
        weights = [settings["class_weight"]]
        found = swept(pipeline, setting="n_estimators", values=sizes, class_weights=weights)
    else:
        unpruned = pipeline.having(ccp_alpha=0.0, max_leaf_nodes=None)
        weights = [None, settings["class_weight"] or "balanced"]
        found = swept(unpruned, setting="max_depth", values=DEPTHS, class_weights=weights)
    if len(sample) == len(rows):
        return found
    return replace(
        found, method=f"{found.method} of a sample of {len(sample):,} rows", sampled=True
    )


def _quick_folds(rows: Dataset) -> list[Fold]:
    return rows.folds(None if len(rows) <= _MOST_ROWS_TO_CROSS_VALIDATE else TEST_SIZE)


def _from_out_of_bag(
    trained: Trained, rows: Dataset, permutations: Permutations
) -> Evaluation | None:
    model, n_jobs, method = trained.model, trained.pipeline.n_jobs, "out-of-bag predictions"
    if not (voters := out_of_bag_voters(trained.pipeline, rows)):
        return None
    if trained.reserve:
        rows, voters = rows.take(trained.reserve.test), voters.take(trained.reserve.test)
        method += ", on rows kept out of the choice"
    result = score_rows(model, rows, permutations, n_jobs, voters)
    train = accuracy(answers_of(model, rows.take(rows.sample(permutations.most_rows)), n_jobs))
    return evaluation_of(
        model.provenance.learner, method, [result._replace(train=train)], rows, permutations
    )
