import numpy as np
import pytest
from scipy.special import softmax

from hornbeam.core.target import ClassTarget
from hornbeam.predictors.output import Calibration, Output


@pytest.mark.parametrize("n_classes", [2, 7, 8, 30])
@pytest.mark.parametrize("calibration", [None, Calibration(0.01, 1.5)])
def test_blocks_on_threads_give_the_bits_of_single_rows(n_classes, calibration, threaded):
    scores = np.random.default_rng(0).random((40_000, n_classes))
    link = "identity" if calibration else "softmax"
    output = Output(ClassTarget("y", tuple(range(n_classes))), link, calibration=calibration)
    shared = threaded("hornbeam.predictors.output")
    found = output.linked(scores.copy(), 2)
    assert shared
    expected = softmax(1.5 * np.log(scores + 0.01) if calibration else scores, axis=1)
    np.testing.assert_allclose(found, expected, rtol=1e-13)
    for row in range(0, len(scores), 999):
        assert np.array_equal(output.linked(scores[[row]])[0], found[row])
