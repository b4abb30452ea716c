"""QDA, the support vector machines, and the presets of scikit-learn's classifiers."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import chemobench as cb
from chemobench import methods
from tests import reference, synthetic

WINE = cb.load("wine")


@pytest.mark.parametrize("priors", ["proportional", "equal"])
def test_qda_gives_the_posteriors_of_normal_densities(priors):
    X, y = WINE.X[:, :5], WINE.y
    classes = [X[y == label] for label in np.unique(y)]
    logs = [
        stats.multivariate_normal(rows.mean(axis=0), np.cov(rows.T)).logpdf(X)
        + (np.log(len(rows)) if priors == "proportional" else 0)
        for rows in classes
    ]
    found = methods.QDA(priors).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, special.softmax(logs, axis=0).T, atol=1e-9)


def test_qda_fully_pooled_is_lda():
    X, y, _ = reference.inputs("oil")
    wanted = methods.LDA().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(methods.QDA(pooling=1).fit(X, y).predict_proba(X), wanted, atol=1e-7)


def test_qda_names_its_cures_where_a_class_is_too_small():
    [result] = synthetic.sweep(synthetic.dataset("unbalanced"), classifier="qda").cells
    assert result.status == "skipped"
    assert "smallest class" in result.reason
    assert "pooling" in result.reason


def test_qda_survives_permutation_folds_that_leave_a_class_too_small():
    data = synthetic.dataset(sizes=(20, 20, 4), signal=4).take_variables([0, 1])
    result = synthetic.cell(data, classifier="qda", validation="holdout", permutations=199)
    assert np.isfinite(result.tables["null"]["balanced_accuracy"]).all()
    assert result.metrics["permutation_p"] == 1 / 200


def test_the_svm_is_scikit_learns_in_any_unit():
    X = StandardScaler().fit_transform(WINE.X)
    wanted = SVC(C=10, gamma=0.1 / 13).fit(X, WINE.y).decision_function(X)
    found = methods.SVMClassifier(10, relative_gamma=0.1).fit(X * 1e-4, WINE.y).decision_function(X * 1e-4)
    np.testing.assert_allclose(found, wanted, atol=1e-3)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_svr_is_scikit_learns_on_the_standardised_target(unit):
    X, y = StandardScaler().fit_transform(WINE.X[:, 1:]), WINE.X[:, 0]
    wanted = TransformedTargetRegressor(SVR(C=10), transformer=StandardScaler()).fit(X, y).predict(X)
    np.testing.assert_allclose(methods.SVMRegressor().fit(X, y * unit).predict(X) / unit, wanted, atol=5e-3)


@pytest.mark.parametrize("name", ["logistic", "gradient_boosting", "svm_tuned"])
def test_a_preset_learns_from_thirty_rows(name):
    result = synthetic.cell(WINE.take(np.arange(0, 178, 6)), classifier=name, validation="kfold")
    assert result.metrics["balanced_accuracy"] > 0.8


def test_the_majority_class_scores_chance():
    data = synthetic.dataset(sizes=(30, 10))
    metrics = synthetic.cell(data, classifier="majority").metrics
    assert (metrics["accuracy"], metrics["balanced_accuracy"], metrics["auc"]) == (0.75, 0.5, 0.5)
