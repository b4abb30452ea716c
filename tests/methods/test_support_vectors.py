import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from chemobench.methods import SVMClassifier


@pytest.mark.parametrize(
    "settings",
    [{}, {"kernel": "linear", "C": 0.1}, {"kernel": "poly", "coef0": 1}, {"gamma": 0.01, "class_weight": "balanced"}],
)
@pytest.mark.parametrize(("classes", "p"), [(2, 6), (2, 40), (5, 6), (5, 40)])
def test_equals_scikit_learns(settings, classes, p):
    X, y = make_classification(200, p, n_informative=4, n_classes=classes, shift=np.arange(p) / p, random_state=0)
    ours, theirs = (kind(**settings).fit(X[:80], y[:80]) for kind in (SVMClassifier, SVC))
    assert_array_equal(ours.predict(X[80:]), theirs.predict(X[80:]))
    assert_allclose(
        ours.decision_function(X[80:]), theirs.decision_function(X[80:]), atol=theirs.tol
    )  # where libsvm stops
