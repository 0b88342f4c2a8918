"""Every setting of every kind of model, each with its type, default, allowed values and help.

Keywords, estimator parameters, recipe keys and flags all derive from these classes.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypedDict

from hornbeam.core.checks import is_number, is_share, is_whole
from hornbeam.core.wording import listed

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None


class Allowed(NamedTuple):
    holds: Callable[[Any], bool]
    words: str

    def __or__(self, other: "Allowed") -> "Allowed":
        return Allowed(lambda x: self.holds(x) or other.holds(x), f"{self.words}, or {other.words}")


class Setting(NamedTuple):
    default: Any
    allowed: Allowed
    help: str = ""  # of its flag; without one, the command line has no flag of that name


def _one_of(*choices: object) -> Allowed:
    return Allowed(choices.__contains__, listed(choices, joint="or", show=repr))


def _whole(least: int) -> Allowed:
    return Allowed(lambda x: is_whole(x, least), f"a whole number from {least} up")


def _number(least: float, most: float = math.inf) -> Allowed:
    end = "up" if most == math.inf else f"to {most}"
    return Allowed(lambda x: is_number(x, least, most), f"a number from {least} {end}")


_NONE, _BOOLEAN = _one_of(None), _one_of(True, False)
_SHARE = Allowed(is_share, "a share above 0 and up to 1")
_INNER_SHARE = Allowed(lambda x: is_share(x) and x < 1, "a share between 0 and 1")
_POSITIVE = Allowed(lambda x: is_number(x, 1e-100), "above zero")
_MAPPING = Allowed(lambda x: isinstance(x, Mapping), "a dict")
_DIRECTIONS = Allowed(
    lambda x: (
        isinstance(x, Mapping) and all(is_whole(sign, -1) and sign <= 1 for sign in x.values())
    ),
    "1, -1 or 0 for each column",
)
_THREADS = Allowed(lambda x: is_whole(x, -(2**31)) and x != 0, "a whole number other than 0")


# Those that several kinds of model have.
_MaxDepth = Annotated[int | None, Setting(None, _NONE | _whole(0), "the most levels of splits")]
_MinSamplesLeaf = Annotated[float, Setting(1, _whole(1) | _SHARE, "the fewest rows in a leaf")]
_MaxFeatures = Annotated[
    float | Literal["sqrt", "log2"] | None,
    Setting(
        None,
        _one_of(None, "sqrt", "log2") | _whole(1) | _SHARE,
        "columns tried for a split; a count, a share, sqrt, log2 or none",
    ),
]
_MaxLeafNodes = Annotated[int | None, Setting(None, _NONE | _whole(2), "the most leaves")]
_NEstimators = Annotated[int, Setting(100, _whole(1), "how many trees, or rounds of boosting")]
_FitIntercept = Annotated[bool, Setting(True, _BOOLEAN, "false fits no intercept")]
_LearningRate = Annotated[float, Setting(1.0, _POSITIVE, "the size of a step")]


class CommonSettings(TypedDict, total=False):
    random_state: Annotated[Any, Setting(0, _whole(0))]
    n_jobs: Annotated[int | None, Setting(None, _NONE | _THREADS)]


class ClassSettings(CommonSettings, total=False):
    class_weight: Annotated[
        ClassWeight,
        Setting(None, _one_of(None, "balanced") | _MAPPING, "balanced, or such as yes=3,no=1"),
    ]


class GrowthSettings(CommonSettings, total=False):
    max_depth: _MaxDepth
    min_samples_split: Annotated[
        float, Setting(2, _whole(2) | _SHARE, "the fewest rows in a node that is split")
    ]
    min_samples_leaf: _MinSamplesLeaf
    min_weight_fraction_leaf: Annotated[
        float, Setting(0.0, _number(0, 0.5), "the least share of the weight in a leaf")
    ]
    max_features: _MaxFeatures
    max_leaf_nodes: _MaxLeafNodes
    min_impurity_decrease: Annotated[float, Setting(0.0, _number(0), "the least gain of a split")]
    ccp_alpha: Annotated[float, Setting(0.0, _number(0), "the strength of pruning")]


class TreeSettings(ClassSettings, GrowthSettings, total=False):
    criterion: Annotated[
        Literal["gini", "entropy", "log_loss"],
        Setting("gini", _one_of("gini", "entropy", "log_loss"), "gini or entropy, for classes"),
    ]
    ties: Annotated[
        Literal["class_order", "first_seen"],
        Setting("class_order", _one_of("class_order", "first_seen"), "class_order or first_seen"),
    ]


class RegressionTreeSettings(GrowthSettings, total=False):
    criterion: Annotated[
        Literal["squared_error"], Setting("squared_error", _one_of("squared_error"))
    ]


class BaggingSettings(GrowthSettings, total=False):
    n_estimators: _NEstimators
    bootstrap: Annotated[bool, Setting(True, _BOOLEAN, "false gives each tree every row")]
    max_samples: Annotated[
        float | None,
        Setting(None, _NONE | _whole(1) | _SHARE, "rows drawn for a tree; a count or a share"),
    ]
    feature_sampling: Annotated[
        Literal["split", "tree"],
        Setting("split", _one_of("split", "tree"), "draw columns for each split or each tree"),
    ]


class RegressionForestSettings(RegressionTreeSettings, BaggingSettings, total=False):
    pass


class ForestSettings(TreeSettings, BaggingSettings, total=False):
    voting: Annotated[
        Literal["soft", "hard"], Setting("soft", _one_of("soft", "hard"), "soft or hard")
    ]


class LogisticSettings(ClassSettings, total=False):
    C: Annotated[float, Setting(1.0, _POSITIVE | _one_of(math.inf), "the inverse of the penalty")]
    solver: Annotated[
        Literal["auto", "gd"],
        Setting("auto", _one_of("auto", "gd"), "auto, or gd for plain gradient descent"),
    ]
    max_iter: Annotated[int, Setting(5000, _whole(1), "the most iterations")]
    tol: Annotated[float, Setting(1e-3, _POSITIVE, "the tolerance of convergence")]
    learning_rate: _LearningRate
    fit_intercept: _FitIntercept


class RidgeSettings(CommonSettings, total=False):
    alpha: Annotated[
        float | None, Setting(None, _NONE | _number(0, 1e100), "the penalty; none chooses one")
    ]
    fit_intercept: _FitIntercept


class BoostingSettings(CommonSettings, total=False):
    n_estimators: _NEstimators
    learning_rate: _LearningRate
    max_leaf_nodes: _MaxLeafNodes
    max_depth: _MaxDepth
    min_samples_leaf: _MinSamplesLeaf
    subsample: Annotated[
        float, Setting(1.0, _SHARE, "the share of rows that choose a tree's splits")
    ]
    max_features: _MaxFeatures
    l2_regularization: Annotated[float, Setting(0.0, _number(0), "the penalty on leaf values")]
    monotonic_cst: Annotated[
        Any,
        Setting(
            None,
            _NONE | _DIRECTIONS,
            "columns that only raise or lower the number or positive class, as age=1,tenure=-1",
        ),
    ]
    early_stopping: Annotated[
        bool, Setting(False, _BOOLEAN, "true averages five models, each stopped on its own fold")
    ]


class BoostingClassSettings(BoostingSettings, ClassSettings, total=False):
    pass


class BoostingNumberSettings(BoostingSettings, total=False):
    loss: Annotated[
        Literal["squared_error", "absolute_error", "quantile", "poisson"],
        Setting(
            "squared_error",
            _one_of("squared_error", "absolute_error", "quantile", "poisson"),
            "squared_error, absolute_error, quantile or poisson",
        ),
    ]
    quantile: Annotated[float, Setting(0.5, _INNER_SHARE, "the one that the quantile loss aims at")]


class AllSettings(
    RidgeSettings, ForestSettings, LogisticSettings, BoostingNumberSettings, total=False
):
    pass


@cache
def declared(settings: type) -> dict[str, Setting]:
    return {name: kind.__metadata__[0] for name, kind in settings.__annotations__.items()}


# Those that a recipe's [settings] table and the flags name. The seed and threads are the recipe's.
SETTINGS = {name: setting for name, setting in declared(AllSettings).items() if setting.help}
