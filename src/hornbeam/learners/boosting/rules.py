"""From a learner's settings, some of them left open, to the rules that the kernels take."""

from collections.abc import Mapping
from typing import Any

from hornbeam.kernels.boosting.state import Rules
from hornbeam.learners.boosting.problem import Problem
from hornbeam.learners.trees.fitting import count_columns, count_rows

_MOST_ROWS_FOR_TWO_TRIES = 12_000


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
    is_small = n_rows <= _MOST_ROWS_FOR_TWO_TRIES
    large_trees: dict[str, Any] = {
        "n_estimators": 2000,
        "learning_rate": (0.05 if is_small else 0.06 if n_rows <= 100_000 else 0.1)
        * (2 if n_scores > 1 else 1),
        "max_leaf_nodes": 128 if n_scores > 1 or n_rows > 100_000 else 32 if is_small else 48,
        "max_depth": None,
        "min_samples_leaf": min(5 if n_scores == 1 else 3, 1 + n_rows // 100),
        "subsample": 0.5 if n_rows <= 100_000 else 0.3,
        "max_features": 0.5,
        "l2": (4 if n_scores == 1 else 0.3) * problem.loss.usual_hessian,
        "by_gradient": True,
        "shares_trees": True,
        "least_gain": 0.0 if is_small else 2.5,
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
        least_gain=settings["least_gain"],
        seed=(int(settings["random_state"]) * 1_000_003 + member) % 2**63,
    )
