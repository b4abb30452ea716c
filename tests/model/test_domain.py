"""The flag for samples that are unlike the training data, on simulated rows."""

import numpy as np
import pytest

import chemobench as cb
from chemobench.stats.outliers import find_domain
from tests.model.test_fitted import fitted


def population(random, p):
    loadings = random.normal(size=(6, p)) * 0.6 ** np.arange(6)[:, None]
    return lambda n: random.normal(size=(n, 6)) @ loadings + random.normal(0, 0.3, (n, p))


@pytest.mark.parametrize(("n", "p", "autoscale"), [(30, 10, True), (30, 500, False), (300, 20, True)])
@pytest.mark.parametrize("replicates", [1, 3])
def test_about_one_ordinary_sample_in_a_hundred_is_flagged(n, p, autoscale, replicates):
    random, shares = np.random.default_rng(0), []
    for _ in range(25):
        draw, groups = population(random, p), np.repeat(np.arange(n), replicates)
        domain = find_domain(draw(n)[groups] + random.normal(0, 0.01, (len(groups), p)), groups, autoscale)
        shares.append((domain.ratios(draw(400)) > 1).any(axis=0).mean())
    assert 0.003 < np.mean(shares) < 0.02


def test_gross_outliers_are_flagged_and_removed_scatter_is_not():
    data = cb.load("tecator")
    model, typical = fitted(data, regressor="pls", preprocess="snv"), np.median(data.X, axis=0)
    spike = typical + 0.2 * (np.arange(len(typical)) == 30)
    found = model.predict(np.array([typical, 3 * typical + 10, spike, typical[::-1]]))
    assert found["outlier"].tolist() == [False, False, True, True]


def test_one_variable_has_a_range():
    x = np.random.default_rng(0).normal(size=(30, 1))
    found = fitted(cb.Dataset(x, x[:, 0] + 0.5), regressor="ols").predict([[0.3], [9.0]])
    assert found["outlier"].tolist() == [False, True]


def test_too_few_samples_have_no_domain():
    assert find_domain(np.eye(6), np.arange(6) // 2, True) is None
