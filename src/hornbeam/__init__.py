"""Exact, fast classifiers for real tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hornbeam import forks  # noqa: F401 - it must be watching before any fork
from hornbeam.provenance import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from hornbeam.errors import HornbeamError as HornbeamError
    from hornbeam.errors import HornbeamWarning as HornbeamWarning
    from hornbeam.errors import InputError as InputError
    from hornbeam.errors import ModelFileError as ModelFileError
    from hornbeam.estimators.logistic import LogisticRegression as LogisticRegression
    from hornbeam.estimators.steps import DummyEncoder as DummyEncoder
    from hornbeam.estimators.steps import GroupMedianImputer as GroupMedianImputer
    from hornbeam.estimators.steps import MeanImputer as MeanImputer
    from hornbeam.estimators.steps import MostFrequentImputer as MostFrequentImputer
    from hornbeam.estimators.steps import Standardizer as Standardizer
    from hornbeam.estimators.trees import DecisionTreeClassifier as DecisionTreeClassifier
    from hornbeam.estimators.trees import RandomForestClassifier as RandomForestClassifier
    from hornbeam.model import Model as Model
    from hornbeam.report import figures as figures
    from hornbeam.report import write_report as write_report
    from hornbeam.store import load as load
    from hornbeam.store import save as save
    from hornbeam.tables.read import read_table as read_table
    from hornbeam.training.assess import assess as assess
    from hornbeam.training.assess import permutation_importance as permutation_importance
    from hornbeam.training.experiments import compare as compare
    from hornbeam.training.experiments import evaluate as evaluate
    from hornbeam.training.experiments import sweep as sweep
    from hornbeam.training.scoring import train_and_score as train_and_score
    from hornbeam.training.train import train as train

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
    "HornbeamError": "errors",
    "HornbeamWarning": "errors",
    "InputError": "errors",
    "Model": "model",
    "ModelFileError": "errors",
    "read_table": "tables.read",
    "figures": "report",
    "write_report": "report",
    "load": "store",
    "save": "store",
    "assess": "training.assess",
    "permutation_importance": "training.assess",
    "compare": "training.experiments",
    "evaluate": "training.experiments",
    "sweep": "training.experiments",
    "train_and_score": "training.scoring",
    "train": "training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"hornbeam.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
