"""From a learner's settings, some of them left open, to the rules that the kernels take."""

from collections.abc import Mapping
from typing import Any

from hornbeam.kernels.boosting.state import Rules
from hornbeam.learners.boosting.problem import Problem
from hornbeam.learners.trees.fitting import count_columns, count_rows

_MOST_ROWS_FOR_TWO_TRIES = 12_000
_MOST_ROWS_FOR_SHORT_STEPS = 100_000
_MOST_VALUES = 3_000_000  # in the leaves of one member


def plain_settings(problem: Problem) -> dict[str, Any]:
    """What open settings mean without early stopping."""
    return {
        "n_estimators": 100,
        "learning_rate": 0.1,
        "max_leaf_nodes": 31,
        "max_depth": None,
        "min_samples_leaf": min(20, 1 + problem.table.n_rows // 20),
        "subsample": 1.0,
        "max_features": None,
        "l2": 0.0,
        "by_gradient": False,
        "shares_trees": False,
        "least_gain": 0.0,
    }


def settings_to_try(problem: Problem) -> list[dict[str, Any]]:
    """What they may mean with it. Each member keeps whichever does best on its held-out rows."""
    n_rows, n_scores = problem.table.n_rows, len(problem.base)
    is_small, hessian = n_rows <= _MOST_ROWS_FOR_TWO_TRIES, problem.loss.usual_hessian
    large_trees: dict[str, Any] = {
        "n_estimators": min(2000, 100 + 2 * n_rows),
        "learning_rate": 0.05,
        "max_leaf_nodes": 32 if is_small else 48,
        "max_depth": None,
        "min_samples_leaf": min(5, 1 + n_rows // 100),
        "subsample": 0.5,
        "max_features": 0.5,
        "l2": 4 * hessian,
        "by_gradient": True,
        "shares_trees": True,
        "least_gain": 0.0 if is_small else 2.5,
    }
    if n_rows > _MOST_ROWS_FOR_SHORT_STEPS:
        large_trees |= {"learning_rate": 0.1, "max_leaf_nodes": 128, "subsample": 0.3}
    if n_scores > 1:
        # Every leaf holds a value for each class, so many classes get fewer and longer steps.
        leaves, rate = (128, 0.1) if n_scores <= 10 else (96, 0.15)
        large_trees |= {
            "n_estimators": min(
                large_trees["n_estimators"], 1 + _MOST_VALUES // (leaves * n_scores)
            ),
            "learning_rate": rate,
            "max_leaf_nodes": leaves,
            "min_samples_leaf": min(3, large_trees["min_samples_leaf"]),
            "l2": 0.3 * hessian,
        }
    small_trees = large_trees | {
        "max_leaf_nodes": 4 if n_scores == 1 else 8,
        "min_samples_leaf": min(20, 1 + n_rows // 40),
        "max_features": 0.3,
        "l2": 4 * large_trees["l2"],
        "by_gradient": False,
    }
    return [small_trees, large_trees] if is_small else [large_trees]


def rules_of(settings: Mapping[str, Any], problem: Problem, member: int) -> Rules:
    table, n_rows, l2 = problem.table, problem.table.n_rows, settings["l2"]
    if "l2_regularization" in settings:
        l2 = settings["l2_regularization"] / problem.weight_unit / problem.loss.hessian_unit
    min_rows = min(count_rows(settings["min_samples_leaf"], n_rows), n_rows)
    max_depth = n_rows if settings["max_depth"] is None else min(int(settings["max_depth"]), n_rows)
    return Rules(
        learning_rate=float(settings["learning_rate"]),
        max_leaves=min(
            int(settings["max_leaf_nodes"] or n_rows), n_rows // min_rows, 2 ** min(max_depth, 31)
        ),
        max_depth=max_depth,
        min_rows=min_rows,
        l2=float(l2),
        row_share=float(settings["subsample"]),
        by_gradient=settings["by_gradient"],
        columns_per_split=count_columns(settings["max_features"], table.n_columns),
        is_monotone=bool(table.directions.any()),
        shares_trees=settings["shares_trees"],
        category_smoothing=12 * problem.loss.usual_hessian,
        least_gain=float(settings["least_gain"]),
        seed=(int(settings["random_state"]) * 1_000_003 + member) % 2**63,
    )
