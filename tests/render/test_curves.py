import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from hornbeam.core.target import ClassTarget
from hornbeam.evaluation.metrics import likely_range, score
from hornbeam.evaluation.results import Answers
from hornbeam.render.report.blocks import round_axis
from hornbeam.render.report.curves import calibration, curve_section, cutoffs


@given(st.integers(0, 10**6))
def test_cutoffs_match_scikit_learn_with_ties_and_weights(seed):
    random = np.random.default_rng(seed)
    scores, weights = random.integers(0, 8, 40) / 7, random.random(40) + 0.1
    inside = np.r_[True, False, random.random(38) < 0.3]
    ours = cutoffs(scores, inside, weights)
    alarms, recall, _ = roc_curve(inside, scores, sample_weight=weights, drop_intermediate=False)
    precision, _, _ = precision_recall_curve(inside, scores, sample_weight=weights)
    np.testing.assert_allclose(ours, [alarms[1:], recall[1:], precision[-2::-1]])


def test_the_thinned_lines_keep_the_areas_under_the_curves():
    random = np.random.default_rng(0)
    stated = random.random(50_000) ** 3
    labels = (random.random(50_000) < stated).astype(int)
    answers = Answers(
        ClassTarget("y", (0, 1)), labels, (stated > 0.5) * 1, np.column_stack([1 - stated, stated])
    )
    scores = score(answers)
    roc, precision, _ = (block.lines[0] for block in curve_section(answers, scores, "y").blocks)
    assert len(roc.x) < 1000
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(scores.roc_auc, abs=1e-3)
    expected = average_precision_score(labels, stated)
    assert np.trapezoid(precision.y, precision.x) == pytest.approx(expected, abs=2e-3)


def test_calibration_matches_scikit_learn_and_merges_thin_bins():
    random = np.random.default_rng(0)
    stated = random.random(5000)
    happened = random.random(5000) < stated**2
    seen, mean = calibration_curve(happened, stated, n_bins=10)
    np.testing.assert_allclose(calibration(stated, happened, np.ones(5000)), [mean, seen])
    lonely = np.r_[np.full(99, 0.05), 0.95]
    merged = calibration(lonely, lonely > 0.5, np.ones(100))
    np.testing.assert_allclose(merged, [[0.059], [0.01]])


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (65, 79), (200, 200)])
def test_the_likely_range_is_wilsons(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert likely_range(right / rows, rows) == pytest.approx(tuple(expected), abs=1e-4)


@given(st.floats(0, 1e4), st.floats(0, 1e4))
def test_an_axis_covers_its_values_with_a_few_ticks(low, length):
    axis = round_axis("", low, low + length)
    assert axis.low - 1e-5 <= low <= low + length <= axis.high + 1e-5
    assert 2 <= len(axis.ticks) <= 8
