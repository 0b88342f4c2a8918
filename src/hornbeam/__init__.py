"""Exact, fast classifiers for real tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hornbeam.core import forks  # noqa: F401 - it must be watching before any fork
from hornbeam.core.provenance import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from hornbeam.api.assess import assess as assess
    from hornbeam.api.assess import permutation_importance as permutation_importance
    from hornbeam.api.experiments import compare as compare
    from hornbeam.api.experiments import evaluate as evaluate
    from hornbeam.api.experiments import sweep as sweep
    from hornbeam.api.train import train as train
    from hornbeam.api.train import train_and_score as train_and_score
    from hornbeam.core.errors import HornbeamError as HornbeamError
    from hornbeam.core.errors import HornbeamWarning as HornbeamWarning
    from hornbeam.core.errors import InputError as InputError
    from hornbeam.core.errors import ModelFileError as ModelFileError
    from hornbeam.estimators.logistic import LogisticRegression as LogisticRegression
    from hornbeam.estimators.steps import DummyEncoder as DummyEncoder
    from hornbeam.estimators.steps import GroupMedianImputer as GroupMedianImputer
    from hornbeam.estimators.steps import MeanImputer as MeanImputer
    from hornbeam.estimators.steps import MostFrequentImputer as MostFrequentImputer
    from hornbeam.estimators.steps import Standardizer as Standardizer
    from hornbeam.estimators.trees import DecisionTreeClassifier as DecisionTreeClassifier
    from hornbeam.estimators.trees import RandomForestClassifier as RandomForestClassifier
    from hornbeam.model import Model as Model
    from hornbeam.render.report import figures as figures
    from hornbeam.render.report import write_report as write_report
    from hornbeam.store import load as load
    from hornbeam.store import save as save
    from hornbeam.tables.read import read_table as read_table

# Names load on first use, so that predicting never pays for importing what training needs.
_HOMES = {
    "DummyEncoder": "estimators.steps",
    "GroupMedianImputer": "estimators.steps",
    "MeanImputer": "estimators.steps",
    "MostFrequentImputer": "estimators.steps",
    "Standardizer": "estimators.steps",
    "LogisticRegression": "estimators.logistic",
    "DecisionTreeClassifier": "estimators.trees",
    "RandomForestClassifier": "estimators.trees",
    "HornbeamError": "core.errors",
    "HornbeamWarning": "core.errors",
    "InputError": "core.errors",
    "Model": "model",
    "ModelFileError": "core.errors",
    "read_table": "tables.read",
    "figures": "render.report",
    "write_report": "render.report",
    "load": "store",
    "save": "store",
    "assess": "api.assess",
    "permutation_importance": "api.assess",
    "compare": "api.experiments",
    "evaluate": "api.experiments",
    "sweep": "api.experiments",
    "train_and_score": "api.train",
    "train": "api.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"hornbeam.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
