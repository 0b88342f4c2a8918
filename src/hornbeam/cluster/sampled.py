"""An ensemble from a table that no machine can hold. Each member learns from a share of it."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
import xxhash

from hornbeam.cluster.executor import DaskExecutor, split_evenly
from hornbeam.cluster.partitions import Partition, count_rows, find_partitions
from hornbeam.cluster.profile import Encoding, profile_table
from hornbeam.core.checks import is_whole, require
from hornbeam.core.errors import InputError, option, warn
from hornbeam.core.files import FilePath
from hornbeam.core.limits import MAX_MODEL_BYTES
from hornbeam.core.progress import Progress, reporting
from hornbeam.core.sketch import Sketch
from hornbeam.core.summary import summarise_columns
from hornbeam.core.target import Target
from hornbeam.evaluation.evaluate import evaluate_model
from hornbeam.evaluation.intervals import fit_intervals
from hornbeam.fitting.dataset import Dataset
from hornbeam.fitting.pipeline import Pipeline
from hornbeam.fitting.recipe import Recipe
from hornbeam.learners.base import Learner
from hornbeam.model import Model
from hornbeam.predictors.base import Predictor
from hornbeam.selection.candidates import check_recipe, model_name, own_candidate, with_implied_task
from hornbeam.selection.leakage import find_leaks
from hornbeam.selection.run import TrainingRun
from hornbeam.selection.scoring import quick_permutations

# What a worker holds before any work, and the share of the rest that its samples may take.
_IDLE_BYTES = 300 * 2**20
_MEMORY_SHARE = 0.5
_UNSTATED_LIMIT = 4 * 2**30
# A sample is in memory up to three times; then there are a job's trees and their scratch space.
_BYTES_PER_CELL, _BYTES_PER_ROW = 24, 400
_TREE_BYTES_PER_ROW = 24  # at worst, a leaf and a split for each row that it draws
_TREES_PER_JOB = 10
_FEWEST_ROWS = 100


class Job(NamedTuple):
    trees: range
    random_keys: tuple[float, float]  # its sample is the rows whose key lies between these


@dataclass(frozen=True)
class SampledFit:
    partitions: list[Partition]
    encoding: Encoding
    learner: Learner[Any]
    sketch: Sketch  # empty


def whole_table(source: FilePath, recipe: Recipe, executor: DaskExecutor) -> pl.DataFrame | None:
    """All the rows, unless they are more than one sample."""
    partitions = find_partitions(source)
    if count_rows(partitions) > _sample_rows(recipe, partitions[0].width, executor):
        return None
    frames = []
    for partition in partitions:
        with partition.opened() as frame:
            frames.append(frame)
    return pl.concat(frames)


def train_on_samples(
    source: FilePath, recipe: Recipe, executor: DaskExecutor, progress: Progress | None
) -> TrainingRun:
    recipe, partitions = _for_an_ensemble(recipe), find_partitions(source)
    recipe = with_implied_task(recipe, [recipe.model])
    seed = recipe.seed if recipe.seed is not None else getattr(recipe.model, "random_state", 0) or 0
    found = profile_table(partitions, recipe, seed, executor)
    encoding, total = found.encoding, count_rows(partitions)
    learner = _learner(replace(recipe, seed=seed), encoding.target)

    width = max(partitions[0].width, len(encoding.schema.features))
    sample_rows = _sample_rows(recipe, width, executor)
    if recipe.sample_rows is None:
        storable = MAX_MODEL_BYTES // (learner.n_members * _TREE_BYTES_PER_ROW)
        sample_rows = min(sample_rows, max(_FEWEST_ROWS, storable))
    samples = math.ceil(total * (1 - found.sample_share) / sample_rows)
    edges = np.linspace(found.sample_share, 1, samples + 1).tolist()
    rounds = math.ceil(learner.n_members / _TREES_PER_JOB / samples)
    jobs = [
        Job(trees, (edges[place % samples], edges[place % samples + 1]))
        for place, trees in enumerate(split_evenly(learner.n_members, rounds * samples))
    ]
    warn(
        f"The table's {total:,} rows are more than a worker's sample, so each tree learns from "
        f"about {total * (edges[1] - edges[0]):,.0f} of them, drawn at random."
    )
    sketch = Sketch.empty(min(total, len(jobs) * sample_rows))
    outcomes = executor.map(
        _grow, SampledFit(partitions, encoding, learner.having(n_jobs=1), sketch), jobs
    )
    grown = []
    for *outcome, bits in reporting(outcomes, len(jobs), progress):
        grown.append(outcome)
        sketch = replace(sketch, bits=sketch.bits | bits)
    parts, digests, sizes = zip(*grown, strict=True)
    if len(found.sample):  # no tree learned from these, so they show how often new rows match
        sketch = replace(
            sketch, repeat_share=float(sketch.may_hold(found.sample.row_hashes()).mean())
        )

    provenance = replace(
        learner.provenance(found.sample),
        data_hash=f"xxh3-128:{xxhash.xxh3_128_hexdigest(''.join(digests).encode())}",
        rows=sum(sizes[:samples]),
        recipe={"sample_rows": sample_rows},
    )
    model = Model(
        encoding.schema,
        (),
        learner.join(parts),
        learner.output(encoding.target),
        provenance,
        sketch,
    )
    evaluation = None
    if len(rows := found.sample):
        basis = "They are a random sample that was set aside, and that no tree learned from."
        evaluation = evaluate_model(model, rows, quick_permutations(rows), basis, recipe.n_jobs)
        model = replace(model, summaries=summarise_columns(rows.matrix, rows.features))
        if not rows.classes:
            intervals = fit_intervals(evaluation.answers, rows.labels)
            model = replace(model, output=replace(model.output, intervals=intervals))
    return TrainingRun(
        model,
        found.sample,
        found.left_out,
        found.unlabelled,
        evaluation,
        leaks=find_leaks(found.sample),
        recipe=replace(recipe, sample_rows=sample_rows),
    )


def _sample_rows(recipe: Recipe, width: int, executor: DaskExecutor) -> int:
    if recipe.sample_rows is not None:
        holds = is_whole(recipe.sample_rows, _FEWEST_ROWS)
        require("sample_rows", recipe.sample_rows, holds, f"a whole number from {_FEWEST_ROWS} up")
        return int(recipe.sample_rows)
    spare = min(
        max((limit or _UNSTATED_LIMIT) - _IDLE_BYTES, limit / 10) / threads
        for limit, threads in executor.memories
    )
    rows = spare * _MEMORY_SHARE / (width * _BYTES_PER_CELL + _BYTES_PER_ROW)
    return max(_FEWEST_ROWS, int(rows))


def _for_an_ensemble(recipe: Recipe) -> Recipe:
    name = model_name(recipe.model)
    given = {
        f"a {name} model": name not in ("auto", "forest", "boosting"),
        "steps": bool(recipe.steps),
        option("weights"): recipe.weights is not None,
        option("group_by"): recipe.group_by is not None,
        option("order_by"): recipe.order_by is not None,
        "a chosen cut-off": bool(recipe.costs or recipe.flag_share) or recipe.threshold is not None,
        option("skip"): bool(recipe.reading.skip),
    }
    for what in filter(given.get, given):
        raise InputError(
            f"This table is too large for one worker, so only a plain forest or boosting can "
            f"learn from it, without {what}. If it does fit in memory, raise "
            f"{option('sample_rows')} above its rows."
        )
    recipe = replace(recipe, model="forest") if name == "auto" else recipe
    check_recipe(recipe, [recipe.model])
    return recipe


def _learner(recipe: Recipe, target: Target) -> Learner[Any]:
    return cast(Pipeline, own_candidate(recipe.model, recipe, target)).learner


def _grow(fit: SampledFit, job: Job) -> tuple[Predictor, str, int, Any]:
    """The job's trees, and the hash, size and sketch of their sample."""
    data = _draw(fit, *job.random_keys)
    bits = fit.sketch.adding(data.row_hashes()).bits
    return fit.learner.fit(data, members=job.trees), data.digest(), len(data), bits


def _draw(fit: SampledFit, least: float, most: float) -> Dataset:
    """Reading every partition again costs time, but no worker holds what another would miss."""
    encoding, parts = fit.encoding, []
    for partition in fit.partitions:
        random_keys = partition.random_keys(fit.learner.settings["random_state"])
        with partition.opened() as frame:
            parts.append(
                encoding.encode(frame.filter((least <= random_keys) & (random_keys < most)))
            )
    matrix, labels = map(np.concatenate, zip(*parts, strict=True))
    return Dataset(
        matrix, encoding.schema.features, labels, encoding.target, schema=encoding.schema
    )
