import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from hornbeam.core.errors import InputError
from hornbeam.core.target import ClassTarget
from hornbeam.evaluation.metrics import checked_metric, score
from hornbeam.evaluation.results import Answers


@settings(max_examples=30)
@given(seed=st.integers(0, 10_000), count=st.integers(2, 5), weighted=st.booleans())
def test_scores_equal_scikit_learns(seed, count, weighted):
    random = np.random.default_rng(seed)
    labels = np.r_[np.arange(count), random.integers(0, count, 40)]
    votes = random.integers(0, 3, (len(labels), count)) + np.eye(count)[labels[::-1]]
    probabilities = votes / votes.sum(axis=1, keepdims=True)  # full of ties and zeros
    predicted = probabilities.argmax(axis=1)
    weights = random.uniform(0.1, 3, len(labels)) if weighted else None
    ours = score(
        Answers(ClassTarget("y", tuple(range(count))), labels, predicted, probabilities, weights)
    )

    def theirs(metric, answer, **more):
        return pytest.approx(metric(labels, answer, sample_weight=weights, **more))

    assert ours.accuracy == theirs(metrics.accuracy_score, predicted)
    assert ours.balanced_accuracy == theirs(metrics.balanced_accuracy_score, predicted)
    assert ours.f1 == theirs(metrics.f1_score, predicted, average="macro")
    assert ours.log_loss == theirs(metrics.log_loss, probabilities)
    ranked = probabilities[:, 1] if count == 2 else probabilities
    assert ours.roc_auc == theirs(metrics.roc_auc_score, ranked, multi_class="ovr")
    assert np.array_equal(ours.confusion, metrics.confusion_matrix(labels, predicted))
    for name in ("precision", "recall", "f1"):
        values = [getattr(one, name) or 0 for one in ours.per_class]
        metric = getattr(metrics, f"{name}_score")
        assert values == theirs(metric, predicted, average=None, zero_division=0)


def test_undefined_scores_are_none_and_counts_are_of_rows():
    scores = score(
        Answers(ClassTarget("y", ("a", "b", "c")), np.array([0, 0, 0, 1]), np.zeros(4, int), None)
    )
    a, b, c = scores.per_class
    assert (a.found, a.rows, a.predicted, a.precision) == (3, 3, 4, 0.75)
    assert (b.precision, b.recall, c.recall, c.f1) == (None, 0, None, None)
    assert (scores.roc_auc, scores.log_loss) == (None, None)
    assert (scores.balanced_accuracy, scores.majority_accuracy) == (0.5, 0.75)
    assert json.loads(json.dumps(scores.to_dict(), allow_nan=False))["confusion"][0] == [3, 0, 0]


def test_metric_names_take_dashes_and_typos_get_a_suggestion():
    assert checked_metric("ROC-AUC") == "roc_auc"
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        checked_metric("acuracy")
