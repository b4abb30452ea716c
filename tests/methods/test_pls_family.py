"""OPLS-DA, sparse PLS-DA and the PLS selectors, against ropls, mdatools and plain loops."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from chemobench import methods
from chemobench.kernels import relevance
from chemobench.kernels.training import Batch
from tests import plain, reference, synthetic


def scaled(name):
    X, y, _ = reference.inputs(name)
    return plain.autoscale(X, X)[0], y


def indicators(y):
    return (y[:, None] == np.unique(y)).astype(float)


@pytest.mark.parametrize("name", ["glass28_binary", "tecator"])
def test_oplsda_matches_ropls(name):
    (X, y), expected = scaled(name), reference.expected("plsda_ropls")[name]["opls_1p1_cv7"]
    model = methods.OPLSDA().fit(X, y)
    for found, key in ((model.x_scores_, "t"), (model.x_weights_, "w"), (model.x_loadings_, "p")):
        wanted = np.column_stack([expected[key], expected[f"{key}_ortho"]])
        np.testing.assert_allclose(reference.aligned(found, wanted), wanted, atol=1e-8)
    np.testing.assert_allclose((model.decision_function(X) + 1) / 2, expected["y_fitted"], atol=1e-8)
    np.testing.assert_allclose(model.r2x_, expected["model"]["R2X"][:2], atol=1e-8)
    np.testing.assert_allclose(model.r2y_, [expected["model"]["R2Y(cum)"][2], 0], atol=1e-8)


def test_oplsda_with_several_orthogonal_components_matches_the_published_filter():
    X, y = scaled("tecator")
    target, rest, orthogonal = indicators(y)[:, 1], X.copy(), []
    w = X.T @ target / np.linalg.norm(X.T @ target)
    for _ in range(3):
        p = rest.T @ (rest @ w)
        t = rest @ (p - (w @ p) * w) / np.linalg.norm(p - (w @ p) * w)
        rest -= np.outer(t, t @ rest / (t @ t))
        orthogonal.append(t)
    wanted = np.column_stack([rest @ w, *orthogonal])
    found = methods.OPLSDA(n_orthogonal=3).fit(X, y).x_scores_
    np.testing.assert_allclose(reference.aligned(found, wanted), wanted, atol=1e-7)


def test_oplsda_of_several_classes_is_a_rotation_of_plsda():
    X, y = scaled("glass28")
    model, unrotated = methods.OPLSDA(n_orthogonal=2).fit(X, y), methods.PLSDA(5).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), unrotated.decision_function(X))
    np.testing.assert_allclose(model.x_scores_[:, 3:].T @ indicators(y), 0, atol=1e-10)
    assert (model.r2x_.sum(), model.r2y_.sum()) == pytest.approx((unrotated.r2x_.sum(), unrotated.r2y_.sum()))
    result = synthetic.cell(synthetic.dataset("wide"), classifier="oplsda")
    assert list(result.tables["components"]["component"]) == ["P1", "P2", "O1"]


def sparse_fit(X, Y, components, keep):
    """Lê Cao et al. (2008), deflating X and Y: the weights, and the fitted Y."""
    left, weights = Y - Y.mean(axis=0), []
    for _ in range(components):
        M = X.T @ left
        v = np.linalg.svd(M)[2][0]
        for _ in range(300):
            u = np.sign(M @ v) * np.maximum(abs(M @ v) - np.sort(abs(M @ v))[-keep - 1], 0)
            u /= np.linalg.norm(u)
            v = M.T @ u / np.linalg.norm(M.T @ u)
        t = X @ u
        X, left = (block - np.outer(t, t @ block / (t @ t)) for block in (X, left))
        weights.append(u)
    return np.column_stack(weights), Y - left


@pytest.mark.parametrize(("name", "keep"), [("tecator", 10), ("oil", 3), ("glass28", 2)])
def test_sparse_plsda_matches_a_plain_loop(name, keep):
    X, y = scaled(name)
    model, (weights, fitted) = methods.SparsePLSDA(3, keep).fit(X, y), sparse_fit(X, indicators(y), 3, keep)
    assert list((model.x_weights_ != 0).sum(axis=0)) == [keep] * 3
    np.testing.assert_allclose(reference.aligned(model.x_weights_, weights), weights, atol=1e-4)
    np.testing.assert_allclose(model._scores(X), fitted, atol=1e-4)


def test_sparse_plsda_that_keeps_everything_is_plsda():
    X, y = scaled("oil")
    dense = methods.PLSDA().fit(X, y).decision_function(X)
    np.testing.assert_allclose(methods.SparsePLSDA(keep=1.0).fit(X, y).decision_function(X), dense, atol=1e-10)


def test_copies_of_the_best_variable_do_not_cancel():
    X, y = scaled("glass28_binary")
    twice = methods.SparsePLSDA(1, keep=1).fit(np.hstack([X, X]), y).decision_function(np.hstack([X, X]))
    np.testing.assert_allclose(twice, methods.SparsePLSDA(1, keep=1).fit(X, y).decision_function(X))


@pytest.mark.parametrize("name", ["glass28_binary", "tecator"])
def test_the_selectivity_ratio_matches_mdatools(name):
    wanted = np.array(reference.expected("plsda_mdatools")[name]["selratio_3comp"])[:, 0]
    selector = methods.SelectivityRatioSelector().fit(*scaled(name))
    np.testing.assert_allclose(selector.scores_, wanted, rtol=1e-7)
    assert list(selector.get_support()) == list((wanted > 1) | (wanted == wanted.max()))


@pytest.mark.parametrize("numeric", [False, True])
def test_the_selectivity_ratio_is_that_of_the_target_projection(numeric):
    X, y = scaled("oil")
    y = X[:, 0] + np.sin(np.arange(len(y))) if numeric else y
    Y = y[:, None] if numeric else indicators(y)
    ratios = []
    for t in (plain.pls(X, Y, X, 3) - Y.mean(axis=0)).T:
        explained = np.outer(t, t @ X / (t @ t))
        ratios.append((explained**2).sum(axis=0) / ((X - explained) ** 2).sum(axis=0))
    np.testing.assert_allclose(methods.SelectivityRatioSelector().fit(X, y).scores_, np.max(ratios, axis=0))


@pytest.mark.parametrize("name", ["oil", "tecator"])
def test_the_vip_selector_keeps_what_rs_vip_puts_above_one(name):
    vip = np.array(reference.expected("plsda_pls")[name]["vip"][2])
    assert list(methods.VIPSelector().fit(*scaled(name)).get_support()) == list(vip > 1)
    assert set(methods.VIPSelector(k=2).fit(*scaled(name)).get_support(True)) == set(np.argsort(vip)[-2:])


def test_interval_errors_match_scikit_learn():
    X, _, table = reference.inputs("tecator")
    y, fold, intervals = table["ref_fat"].to_numpy(), np.arange(len(X)) % 5, np.arange(100) // 25
    wanted = np.zeros(4)
    for number, k in np.ndindex(4, 5):
        part, held = X[:, intervals == number], fold == k
        fit = PLSRegression(3, scale=False).fit(part[~held], y[~held])
        wanted[number] += ((fit.predict(part[held]) - y[held]) ** 2).sum()
    found = relevance.interval_errors(Batch.single(X, y), intervals[None, None, None], fold[None, None, None], 3)
    np.testing.assert_allclose(found.ravel(), wanted, rtol=1e-7)


@pytest.mark.parametrize("model", [{"classifier": "plsda"}, {"regressor": "pls"}])
def test_interval_pls_is_not_fooled_by_replicates(model):
    """Only the last interval knows the target. The first tells the samples apart, so it wins if replicates part."""
    random, sample = np.random.default_rng(0), np.repeat(np.arange(24), 4)
    y = sample % 2
    fingerprints = random.normal(size=(24, 100))[sample]
    signal = y[:, None] + random.normal(size=(96, 1)) * 0.3 + random.normal(size=(96, 100)) * 0.01
    data = replace(synthetic.dataset(sizes=(48, 48), p=200), X=np.hstack([fingerprints, signal]), y=y)
    data = replace(data, axis=np.arange(200))
    overrides = ["selector.n_intervals=2", "selector.k=1", "selector.n_components=2"]

    def signal_frequency(groups):
        result = synthetic.cell(
            replace(data, groups=groups), selector="interval_pls", validation="kfold", overrides=overrides, **model
        )
        return result.tables["selection"]["frequency"].iloc[-1]

    assert signal_frequency(sample) == 1
    assert signal_frequency(np.arange(96)) == 0
