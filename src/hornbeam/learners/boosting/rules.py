"""From a learner's settings, some of them left open, to the rules that the kernels take."""

from collections.abc import Mapping
from typing import Any

from hornbeam.kernels.boosting.state import Rules
from hornbeam.learners.boosting.problem import Problem
from hornbeam.learners.trees.fitting import count_columns, count_rows

_SMALL_TABLE, _LARGE_TABLE = 12_000, 100_000  # rows
_MOST_VALUES = 1_500_000  # in the leaves of one member
STAGE = 50  # rounds with the same rules
# The first trees take only clear splits, in short steps. A table that is still being learned some
# stages later has fine structure, so the bar falls and the steps grow.
_GAIN_DECAY, _RATE_GROWTH, _MOST_RATE_GROWTH = 0.75, 1.1, 2.5


def settings_for(
    problem: Problem, given: Mapping[str, Any], stops_early: bool
) -> Mapping[str, Any]:
    """The given settings, and what the open ones mean for this table."""
    if not stops_early:
        return _plain_settings(problem) | dict(given)
    return _stopping_settings(problem) | dict(given) | {"rate_grows": "learning_rate" not in given}


def _plain_settings(problem: Problem) -> dict[str, Any]:
    return {
        "n_estimators": 100,
        "learning_rate": 0.1,
        "max_leaf_nodes": 31,
        "max_depth": None,
        "min_samples_leaf": min(20, 1 + problem.table.n_rows // 20),
        "subsample": 1.0,
        "max_features": None,
        "l2": 0.0,
        "cuts_per_column": 0,
        "by_gradient": False,
        "shares_trees": False,
        "least_gain": 0.0,
        "rate_grows": False,
    }


def _stopping_settings(problem: Problem) -> dict[str, Any]:
    n_rows, n_scores = problem.table.n_rows, len(problem.base)
    is_small, is_large = n_rows <= _SMALL_TABLE, n_rows > _LARGE_TABLE
    settings: dict[str, Any] = {
        "n_estimators": min(2000, 100 + 2 * n_rows),
        "learning_rate": 0.1 if is_large else 0.05,
        "max_leaf_nodes": 32 if is_small else 128,
        "max_depth": None,
        "min_samples_leaf": min(2, 1 + n_rows // 100),
        "subsample": 0.3 if is_large else 0.5,
        "max_features": 0.5,
        "l2": 4 * problem.loss.usual_hessian,
        "cuts_per_column": 3 if is_small else 7,
        "by_gradient": True,
        "shares_trees": True,
        "least_gain": 5.0,
    }
    if n_scores > 1:
        # Every leaf holds a value for each class, so many classes get fewer and longer steps.
        leaves, rate = (128, 0.1) if n_scores <= 10 else (96, 0.15)
        settings |= {
            "n_estimators": min(settings["n_estimators"], 1 + _MOST_VALUES // (leaves * n_scores)),
            "learning_rate": rate,
            "max_leaf_nodes": leaves,
            "l2": 0.3 * problem.loss.usual_hessian,
        }
    return settings


def rules_of(settings: Mapping[str, Any], problem: Problem, member: int, stage: int) -> Rules:
    growth = (
        min(_RATE_GROWTH ** min(stage, 100), _MOST_RATE_GROWTH) if settings["rate_grows"] else 1
    )
    table, n_rows, l2 = problem.table, problem.table.n_rows, settings["l2"]
    if "l2_regularization" in settings:
        l2 = settings["l2_regularization"] / problem.weight_unit / problem.loss.hessian_unit
    min_rows = min(count_rows(settings["min_samples_leaf"], n_rows), n_rows)
    max_depth = n_rows if settings["max_depth"] is None else min(int(settings["max_depth"]), n_rows)
    return Rules(
        learning_rate=float(settings["learning_rate"]) * growth,
        max_leaves=min(
            int(settings["max_leaf_nodes"] or n_rows), n_rows // min_rows, 2 ** min(max_depth, 31)
        ),
        max_depth=max_depth,
        min_rows=min_rows,
        l2=float(l2),
        row_share=float(settings["subsample"]),
        by_gradient=settings["by_gradient"],
        columns_per_split=count_columns(settings["max_features"], table.n_columns),
        cuts_per_column=settings["cuts_per_column"],
        is_monotone=bool(table.directions.any()),
        shares_trees=settings["shares_trees"],
        category_smoothing=12 * problem.loss.usual_hessian,
        least_gain=settings["least_gain"] * _GAIN_DECAY**stage,
        seed=(int(settings["random_state"]) * 1_000_003 + member) % 2**63,
    )
