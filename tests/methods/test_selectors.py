import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

from chemobench.methods import ANOVASelector, DropOneSelector, VariableScaler, VIFSelector
from tests import plain, synthetic


def collinear(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(40, 3)) @ random.normal(size=(3, 8)) + 0.5 * random.normal(size=(40, 8))
    return X, np.digitize(X[:, 0] + X[:, 3] + random.normal(size=40), [-1, 1])


@pytest.mark.parametrize("seed", range(8))
def test_vif_and_drop_one(seed):
    X, y = collinear(seed)
    kept = list(range(8))
    while True:
        block = np.column_stack([X[:, kept], np.ones(40)])
        factors = [variance_inflation_factor(block, k) for k in range(len(kept))]
        if max(factors) <= 5:
            break
        kept.pop(int(np.argmax(factors)))
    assert VIFSelector().fit(X).get_support(indices=True).tolist() == kept
    assert DropOneSelector().fit(X, y).get_support(indices=True).tolist() == plain.drop_one(X, y).tolist()


def test_a_copied_variable_leaves_once():
    X, y = collinear(0)
    copied = np.column_stack([X, X[:, plain.drop_one(X, y)[0]]])
    assert DropOneSelector().fit(copied, y).get_support().sum() == len(plain.drop_one(X, y))


def test_anova_of_a_number_is_the_correlation_test():
    X = np.random.default_rng(0).normal(size=(30, 200))
    y = X[:, :3].sum(axis=1)
    assert np.array_equal(ANOVASelector().fit(X, y).get_support(), stats.pearsonr(X.T, y[None], axis=1).pvalue < 0.05)


def test_a_selector_that_keeps_nothing_keeps_its_best_variable_and_is_counted():
    cell = synthetic.cell(synthetic.dataset(), selector="anova", classifier="lda", overrides=["selector.alpha=0"])
    assert (cell.metrics["selector_fallbacks"], cell.metrics["selected"]) == (55, 1)


def test_scalings():
    X = collinear(0)[0]
    centered = X - X.mean(axis=0)
    wanted = {
        "center": centered,
        "pareto": centered / np.sqrt(X.std(axis=0, ddof=1)),
        "range": centered / np.ptp(X, axis=0),
        "robust": (X - np.median(X, axis=0)) / stats.iqr(X, axis=0),
    }
    for method, scaled in wanted.items():
        np.testing.assert_allclose(VariableScaler(method).fit_transform(X), scaled)
