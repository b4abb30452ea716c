"""LDA, PLS-DA, VIP, PCA and RDA against MASS, pls, prcomp and vegan, to 1e-8."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import chemobench as cb
from chemobench.methods import LDA, PCA, PLSDA, RDA, VariableScaler
from tests import synthetic
from tests.reference import aligned, expected, inputs

SMALL = ["oil", "glass28", "glass28_binary"]


def close(found, wanted):
    assert_allclose(found, wanted, rtol=1e-8, atol=1e-8)


def as_in_r(X, y, **extra):
    """R leaves out single rows, duplicates or not."""
    return cb.Dataset(X, y, samples=[f"{row:03d}" for row in range(len(y))], duplicates="separate", **extra)


@pytest.mark.parametrize("name", SMALL)
def test_lda_fit(name):
    (X, y, _), r = inputs(name), expected("lda")[name]
    fit = LDA().fit(X, y)
    order = [fit.classes_.tolist().index(level) for level in r["levels"]]
    close(fit.predict_proba(X)[:, order], r["fit"]["posterior"])
    close(aligned(fit.scalings_, r["scaling"]), r["scaling"])
    close(aligned(fit.transform(X), r["fit"]["scores"]), r["fit"]["scores"])
    ratio = np.square(r["svd"]) * (len(order) - 1) / (len(y) - len(order))
    close(fit.canonical_correlations_, np.sqrt(ratio / (1 + ratio)))


@pytest.mark.parametrize("scale", ["autoscale", "none"])
@pytest.mark.parametrize(("priors", "key"), [("proportional", "loo_refit"), ("equal", "loo_cv_true_equal_prior")])
@pytest.mark.parametrize("name", SMALL)
def test_lda_leave_one_out(name, priors, key, scale):
    (X, y, _), r = inputs(name), expected("lda")[name]
    cell = synthetic.cell(as_in_r(X, y), classifier="lda", scale=scale, overrides=[f"classifier.priors={priors}"])
    table = cell.tables["predictions"]
    close(table[[f"score/{level}" for level in r["levels"]]], r[key]["posterior"])
    assert table["predicted"].tolist() == r[key]["class"]
    if priors == "proportional":
        close(cell.tables["components"]["proportion"], r["proportion_of_trace"])


@pytest.mark.parametrize("name", SMALL)
def test_confusion_statistics(name):
    (X, y, _), r = inputs(name), expected("confusion")[name]["loo_refit"]
    metrics = synthetic.cell(as_in_r(X, y), classifier="lda").metrics
    overall = {"accuracy": "Accuracy", "kappa": "Kappa", "accuracy_p": "AccuracyPValue"}
    overall |= {"accuracy_ci_low": "AccuracyLower", "accuracy_ci_high": "AccuracyUpper"}
    assert_allclose([metrics[ours] for ours in overall], [r["overall"][caret] for caret in overall.values()], 1e-8)
    per_class = ["Sensitivity", "Specificity", "Precision", "Prevalence", "Detection Prevalence", "Balanced Accuracy"]
    for level, caret in ({r["positive"]: r["byClass"]} if "positive" in r else r["byClass"]).items():
        ours = [metrics[f"{title.lower().replace(' ', '_')}/{level}"] for title in per_class]
        close(ours, np.array([caret[title] for title in per_class], dtype=float))


def check_plsda(X, y, r):
    results = synthetic.sweep(as_in_r(X, y), classifier="plsda", overrides=["classifier.n_components=range(1,6)"])
    scaled = VariableScaler().fit_transform(X)
    for k, cell in enumerate(results.cells):
        table = cell.tables["predictions"]
        close(table[[f"score/{level}" for level in r["levels"]]], r["loo"]["pred"][k])
        assert table["predicted"].tolist() == r["loo"]["class"][k]
        close([cell.metrics["q2"], cell.metrics["r2y"]], [r["loo"]["Q2"][k], r["R2Y_cum"][k]])
        close(cell.metrics["r2x"], sum(r["explained_x_percent"][: k + 1]) / 100)
        close(cell.metrics["calibration/accuracy"], np.mean(y == r["fit_class"][k]))
        close(PLSDA(k + 1).fit(scaled, y).vip_, r["vip"][k])


@pytest.mark.parametrize("name", [*SMALL, "tecator"])
def test_plsda(name):
    check_plsda(*inputs(name)[:2], expected("plsda_pls")[name])


@pytest.mark.external
def test_plsda_on_wide_replicated_spectra(shared):
    (X, y, table), r = inputs("mayonnaise", shared / "reference"), expected("plsda_pls", shared / "reference")
    check_plsda(X, y, r["mayonnaise"])
    cell = synthetic.cell(as_in_r(X, y, groups=table["group"]), classifier="plsda")
    close(cell.metrics["q2"], r["mayonnaise"]["leave_group_out"]["Q2"][4])


@pytest.mark.parametrize("name", ["oil", "glass28", "tecator"])
def test_pca(name):
    r, X = expected("pca")[name], VariableScaler().fit_transform(inputs(name)[0])
    three = PCA(3).fit(X)
    close(aligned(three.transform(X), r["scores"]), r["scores"])
    rotation = np.array(r["rotation"])[:, :3]
    close(aligned(three.components_.T, rotation), rotation)
    close(PCA(10).fit(X).explained_variance_, r["eigenvalues"])
    close(PCA(10).fit(X).explained_variance_ratio_, r["proportion"])
    assert PCA("kaiser").fit(X).n_components_ == r["n_kaiser"]
    assert PCA(0.9).fit(X).n_components_ == np.searchsorted(np.cumsum(r["proportion"]), 0.9) + 1


@pytest.mark.parametrize("n_pcs", [3, 10])
def test_rda(n_pcs):
    (X, _, table), r = inputs("tecator"), expected("rda")
    block, train, test, r = table[r["y_columns"]], r["train"], r["test"], r[f"pcs{n_pcs}"]
    scaled = VariableScaler().fit_transform(X)
    fit = RDA(n_pcs=n_pcs).fit(scaled, reference=block)
    close(fit.eigenvalues_, r["all_rows"]["eigenvalues"])
    close(aligned(fit.transform(scaled), r["all_rows"]["lc"]), r["all_rows"]["lc"])
    close(aligned(fit.reference_weights_, r["all_rows"]["v"]), r["all_rows"]["v"])
    scaled = VariableScaler().fit(X[train]).transform(X)
    new = RDA(n_pcs=n_pcs).fit(scaled[train], reference=block.iloc[train]).transform(scaled[test])
    close(aligned(new, r["split"]["lc_test"]), r["split"]["lc_test"])
