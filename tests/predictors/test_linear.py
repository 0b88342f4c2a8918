from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from hornbeam.core.target import ClassTarget
from hornbeam.predictors.linear import Linear
from hornbeam.predictors.output import Output

LINEAR = Linear(np.array([[9.0, -9], [2, 1], [-3, 4]]), np.arange(3.0), np.zeros(2), np.ones(1))
OUTPUT = Output(ClassTarget("y", (0, 1, 2)), "softmax")


def test_probabilities_are_the_softmax_of_the_scores():
    matrix = np.random.default_rng(0).normal(size=(20, 2))
    expected = softmax(matrix @ LINEAR.coefficients.T + LINEAR.intercepts, axis=1)
    np.testing.assert_allclose(OUTPUT.linked(LINEAR.scores(matrix)), expected)


@pytest.mark.filterwarnings("error")
def test_the_largest_floats_do_not_overflow():
    matrix = np.array([[1.7e308, 0], [1.7e308, 1.7e308], [-1.7e308, 1e308], [0, 0]])
    expected = np.r_[np.eye(3), [softmax(LINEAR.intercepts)]]
    np.testing.assert_allclose(OUTPUT.linked(LINEAR.scores(matrix)), expected)


@pytest.mark.parametrize(
    "change", [{"means": np.zeros(3)}, {"intercepts": np.array([0, np.nan, 0])}]
)
def test_arrays_that_disagree_are_unsound(change):
    assert LINEAR.is_sound()
    assert not replace(LINEAR, **change).is_sound()
