"""The tags and the score that scikit-learn gives an estimator of each task."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from hornbeam.core.provenance import TaskName


def mixin_for(task: TaskName) -> Any:
    mixin = ClassifierMixin if task == "classification" else RegressorMixin
    return type(mixin.__name__, (mixin, BaseEstimator), {})()
