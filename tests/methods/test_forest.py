import pickle

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from chemobench.methods import ForestClassifier, ForestRegressor


@pytest.mark.parametrize(
    ("ours", "theirs", "data"),
    [
        (
            ForestClassifier,
            RandomForestClassifier,
            make_classification(2200, 12, n_informative=5, n_classes=4, random_state=0),
        ),
        (ForestRegressor, RandomForestRegressor, make_friedman1(2200, random_state=0)),
    ],
)
def test_as_accurate_as_scikit_learns(ours, theirs, data):
    X, y = data
    same = {"n_estimators": 200, "max_features": 3, "random_state": 0}
    found = [kind(**same).fit(X[:200], y[:200]).score(X[200:], y[200:]) for kind in (ours, theirs)]
    assert found[0] == pytest.approx(found[1], abs=0.025)


def test_a_seed_fixes_the_forest_and_a_copy_predicts_the_same():
    X, y = make_classification(60, random_state=0)
    first, again, other = (ForestClassifier(30, random_state=seed).fit(X, y) for seed in (1, 1, 2))
    assert np.array_equal(first.predict_proba(X), again.predict_proba(X))
    assert not np.array_equal(first.predict_proba(X), other.predict_proba(X))
    assert np.array_equal(pickle.loads(pickle.dumps(first)).predict_proba(X), first.predict_proba(X))


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_the_variables_unit_does_not_matter(unit):
    X, y = make_classification(120, 5, class_sep=2, random_state=0)
    assert ForestClassifier(50, random_state=0).fit(X[:60] * unit, y[:60]).score(X[60:] * unit, y[60:]) > 0.9
