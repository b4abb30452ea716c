"""Preprocessing against R, chemotools, SciPy and plain formulas, and on rows that have no shape."""

import numpy as np
import pytest
from chemotools import scatter
from scipy import signal, stats

import chemobench as cb
from chemobench import methods
from chemobench.errors import InputError
from chemobench.sweep.catalog import Catalog
from tests import reference, synthetic

SPECTRA = reference.inputs("tecator")[0][:40]
TRAIN, NEW = SPECTRA[:30], SPECTRA[30:]
OPTIONS = [name for name in Catalog().files("preprocess") if name != "none"]


def option(name):
    return Catalog().option("preprocess", name).estimator


def corrected(name, train=TRAIN, new=NEW):
    return option(name).fit(train).transform(new)


def spectra(X=SPECTRA):
    names = [f"s{row:02d}" for row in range(len(X))]
    return cb.Dataset(X, np.arange(len(X)) % 2, samples=names, axis=np.arange(1048, 848, -2))


@pytest.mark.parametrize(
    ("name", "key"), [("savgol", "smooth"), ("savgol1", "first_derivative"), ("savgol2", "second_derivative")]
)
def test_savitzky_golay_matches_r(name, key):
    np.testing.assert_allclose(corrected(name, new=SPECTRA[:3]), reference.expected("savgol")[key], atol=1e-10)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("msc", scatter.MultiplicativeScatterCorrection()),
        ("emsc", scatter.ExtendedMultiplicativeScatterCorrection(order=2)),
    ],
)
def test_scatter_correction_matches_chemotools(name, peer):
    np.testing.assert_allclose(corrected(name), peer.fit(TRAIN).transform(NEW), rtol=1e-9)


def test_snv_and_the_norms_match_their_formulas():
    np.testing.assert_allclose(corrected("snv"), stats.zscore(NEW, axis=1, ddof=1), atol=1e-12)
    np.testing.assert_allclose(corrected("area"), NEW / NEW.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(corrected("vector"), NEW / np.linalg.norm(NEW, axis=1, keepdims=True))


def test_detrending_removes_a_fitted_polynomial():
    np.testing.assert_allclose(
        option("detrend").set_params(order=1).fit_transform(NEW), signal.detrend(NEW), atol=1e-10
    )


def whittaker(row, weights, lam=1e5):
    differences = np.diff(np.eye(len(row)), 2, axis=0)
    return np.linalg.solve(np.diag(weights) + lam * differences.T @ differences, weights * row)


@pytest.mark.parametrize("name", ["asls", "arpls"])
def test_baselines_match_the_published_iterations(name):
    at = np.linspace(0, 1, 300)
    peak = np.exp(-(((at - 0.4) / 0.02) ** 2))
    row = 2 + at**2 + peak + np.random.default_rng(0).normal(0, 0.005, 300)
    weights = np.ones(300)
    for _ in range(50):
        rest = row - whittaker(row, weights)
        below = rest[rest < 0]
        logistic = stats.logistic.sf(2 * (rest + below.mean()) / below.std(ddof=1) - 4)
        old, weights = weights, np.where(rest > 0, 0.01, 0.99) if name == "asls" else logistic
        if np.linalg.norm(weights - old) < 1e-3 * np.linalg.norm(old):
            break
    np.testing.assert_allclose(corrected(name, row[None], row[None])[0], rest, atol=1e-7)


def test_pqn_matches_a_plain_loop_and_undoes_dilution_despite_a_large_peak():
    median = np.median([row / row.sum() for row in TRAIN], axis=0)
    np.testing.assert_allclose(corrected("pqn"), [row / np.median(row / median) for row in NEW])
    spiked = 0.2 * median + 5 * (np.arange(100) == 7)
    np.testing.assert_allclose(np.delete(corrected("pqn", new=spiked[None]), 7), np.delete(median, 7))


def test_log_leaves_alone_what_was_not_positive_and_floors_new_values():
    train, new = np.array([[2.0, -1, 0], [8, 3, 5]]), np.array([[4.0, 2, 2], [0, -2, 0], [0.5, 1, 1]])
    np.testing.assert_allclose(corrected("log", train, new), np.column_stack([np.log([4, 1, 0.5]), new[:, 1:]]))


def test_clr_is_the_log_over_the_geometric_mean():
    np.testing.assert_allclose(corrected("clr"), np.log(NEW / stats.gmean(NEW, axis=1)[:, None]), atol=1e-12)
    with_zeros = np.array([[4.0, 0, 0], [1, 8, 0], [2, 2, 0]])
    expected = [np.log(2), -np.log(2), 0]  # 4 and the stand-in 1, about their geometric mean of 2
    np.testing.assert_allclose(corrected("clr", with_zeros, with_zeros)[0], expected)


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("level", [0.0, 0.3, -2.0])
def test_flat_and_negative_rows_stay_finite_and_modest(name, level):
    X = np.vstack([np.full((1, 100), level), SPECTRA[1:]])
    [result] = synthetic.sweep(spectra(X), preprocess=name, classifier="plsda", validation="kfold").cells
    if name == "clr" and level < 0:
        assert (result.status, result.reason[:15]) == ("skipped", "Negative values")
        return
    assert np.isfinite(synthetic.scores(result)).all()
    for train in (X, TRAIN, X[[0, 0]]):
        assert abs(corrected(name, train, X)).max() < 100


@pytest.mark.parametrize("name", ["snv", "msc", "emsc", "savgol1", "detrend", "asls", "arpls", "cut"])
def test_a_table_of_elements_is_skipped(name):
    [result] = synthetic.sweep(synthetic.dataset(), preprocess=name, classifier="plsda").cells
    assert result.status == "skipped"
    assert "needs a spectrum" in result.reason


@pytest.mark.parametrize("chain", ["cut", "cut+snv", "msc+cut", "cut+savgol1"])
def test_a_cut_keeps_every_variables_row(chain):
    data, ends = spectra(), ["preprocess.start=1000", "preprocess.end=900"]
    result = synthetic.cell(data, preprocess=chain, classifier="plsda", importance=2, overrides=ends)
    inside = (data.axis >= 900) & (data.axis <= 1000)
    np.testing.assert_array_equal(result.tables["vip"]["median"] > 0, inside)
    assert list(result.tables["importance"]["axis"]) == list(data.axis)
    if chain.startswith("cut"):
        rest = chain.partition("+")[2] or "none"
        by_hand = synthetic.cell(data.take_variables(inside), preprocess=rest, classifier="plsda")
        np.testing.assert_allclose(synthetic.scores(result), synthetic.scores(by_hand), atol=1e-9)


def test_several_ranges_can_be_kept_or_dropped():
    cut = methods.RangeCut([0, 5], [1, 6]).fit(TRAIN[:, :8])
    assert list(cut.get_support(indices=True)) == [0, 1, 5, 6]
    assert list(cut.set_params(keep="outside").fit(TRAIN[:, :8]).get_support(indices=True)) == [2, 3, 4, 7]
    ends = ["preprocess.start=[850,1000]", "preprocess.end=[858,1008]"]
    result = synthetic.cell(spectra(), preprocess="cut", classifier="plsda", overrides=ends)
    assert (result.tables["vip"]["median"] > 0).sum() == 10


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (methods.SavitzkyGolay(window_length=10), "must be odd"),
        (methods.SavitzkyGolay(window_length=101), "longer than the spectrum"),
        (methods.SavitzkyGolay(polyorder=1, deriv=2), "polyorder"),
        (methods.Baseline(lam=0), "lam must be a number above 0"),
        (methods.MSC(order=-1), "order"),
        (methods.RangeCut(start=500), "runs from 0 to 99"),
        (methods.RangeCut(start=[1, 2], end=3), "lists of one length"),
    ],
)
def test_a_wrong_parameter_is_named(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit_transform(TRAIN)
