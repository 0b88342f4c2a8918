"""From a learner's settings, some of them left open, to the rules that the kernels take."""

from collections.abc import Mapping
from typing import Any

from hornbeam.kernels.boosting.state import Rules
from hornbeam.learners.trees.fitting import count_columns, count_rows


def plain_settings(n_rows: int) -> dict[str, Any]:
    """What an open setting means without early stopping."""
    return {
        "n_estimators": 100,
        "learning_rate": 0.1,
        "max_leaf_nodes": 31,
        "max_depth": None,
        "min_samples_leaf": min(20, 1 + n_rows // 20),
        "subsample": 1.0,
        "max_features": None,
        "l2_regularization": 0.0,
    }


def tuned_settings(n_rows: int) -> dict[str, Any]:
    return {
        "n_estimators": 3000,
        "learning_rate": 0.07,
        "max_leaf_nodes": 16,
        "max_depth": None,
        "min_samples_leaf": min(10, 1 + n_rows // 40),
        "subsample": 0.7,
        "max_features": 0.4,
        "l2_regularization": 1.0,
        "shares_trees": True,
        "category_smoothing": 3.0,
        "category_penalty": 0.7,
    }


def rules_of(
    settings: Mapping[str, Any], n_rows: int, n_columns: int, is_monotone: bool, seed: int
) -> Rules:
    min_rows = count_rows(settings["min_samples_leaf"], n_rows)
    max_depth = n_rows if settings["max_depth"] is None else min(settings["max_depth"], n_rows)
    max_leaves = min(
        settings["max_leaf_nodes"] or n_rows, n_rows // min_rows, 2 ** min(max_depth, 31)
    )
    return Rules(
        learning_rate=float(settings["learning_rate"]),
        max_leaves=max(1, int(max_leaves)),
        max_depth=int(max_depth),
        min_rows=min(min_rows, n_rows),
        l2=float(settings["l2_regularization"]),
        row_share=float(settings["subsample"]),
        by_gradient=settings.get("by_gradient", False),
        columns_per_split=count_columns(settings["max_features"], n_columns),
        is_monotone=is_monotone,
        shares_trees=settings.get("shares_trees", False),
        category_smoothing=settings.get("category_smoothing", 0.0),
        category_penalty=settings.get("category_penalty", 0.0),
        least_gain=settings.get("least_gain", 0.0),
        seed=seed,
    )
