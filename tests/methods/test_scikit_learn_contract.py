"""Every estimator in chemobench.methods, found without being listed here."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from chemobench import methods

ESTIMATORS = [getattr(methods, name)() for name in methods.__all__] + [methods.PLSDA(balanced=True)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_passes_scikit_learns_checks(estimator):
    if "n_estimators" in estimator.get_params():
        estimator.set_params(n_estimators=10)
    if "window_length" in estimator.get_params():  # the checks' rows are as short as one variable
        estimator.set_params(window_length=1, polyorder=0)
    failed = [check for check in check_estimator(estimator, on_fail=None) if check["status"] == "failed"]
    assert {check["check_name"]: repr(check["exception"]) for check in failed} == {}
