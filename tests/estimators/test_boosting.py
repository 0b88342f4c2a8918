from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb


def expected_failures(estimator):
    reason = "folds and the fewest rows in a leaf count rows, whatever their weights"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(
    [hb.GradientBoostingClassifier()], expected_failed_checks=expected_failures
)
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)
