import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from chemobench.stats.screening import OneWay, letters, screen, vif
from tests.reference import expected, inputs

SETS = ("oil", "glass28", "glass28_binary")


def screened(X, y, groups=None, **options):
    names, codes = np.unique(y, return_inverse=True)
    return screen(X, codes, np.arange(len(y)) if groups is None else groups, len(names), **options)


def shares_a_letter(means, column):
    own = means[means["column"] == column]["letters"].tolist()
    return [bool(set(own[a]) & set(own[b])) for a, b in zip(*np.triu_indices(len(own), 1), strict=True)]


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("scale", ["raw", "log"])
def test_the_tests_match_r(name, scale):
    X, y, _ = inputs(name)
    tests = screened(X, y, log=scale == "log")["tests"]
    for (_, row), known in zip(tests.iterrows(), expected("univariate")[name]["variables"].values(), strict=True):
        wanted = known[scale]
        assert [row.shapiro_W, row.shapiro_p] == pytest.approx(list(wanted["shapiro"].values()), rel=1e-5)
        assert [row.levene_F, row.levene_p] == pytest.approx(list(wanted["levene"].values()), rel=1e-8)
        assert [row.F, row.p] == pytest.approx([wanted["anova"]["F"], wanted["anova"]["p"]], rel=1e-8, abs=0)
        assert row.raw_levene_p == pytest.approx(known["raw"]["levene"]["p"], rel=1e-8)
        if "student" in wanted:
            assert row.t == pytest.approx(wanted["student"]["t"], rel=1e-8)
    for column, method in (("p_bh", "fdr_bh"), ("p_holm", "holm")):
        np.testing.assert_allclose(tests[column], multipletests(tests["p"], method=method)[1])


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("alpha", [0.05, 0.001])
def test_means_and_tukey_letters_match_emmeans(name, alpha):
    X, y, _ = inputs(name)
    means = screened(X, y, alpha=alpha)["means"]
    t = OneWay(np.log(X), np.unique(y, return_inverse=True)[1]).contrasts()
    for column, known in enumerate(expected("univariate")[name]["variables"].values()):
        own = means[means["column"] == column][["mean", "low", "high"]].T
        np.testing.assert_allclose(own, [known["emmeans"][key] for key in ("response", "lower", "upper")], 1e-8)
        np.testing.assert_allclose(t[..., column][np.triu_indices(len(t), 1)], known["tukey"]["t"], 1e-8)
        assert shares_a_letter(means, column) == [p >= alpha for p in known["tukey"]["p"]]


@pytest.mark.parametrize("name", ["oil", "glass28"])
def test_vif_matches_r(name):
    np.testing.assert_allclose(vif(inputs(name)[0]), list(expected("univariate")[name]["vif"].values()), 1e-6)


def test_vif_of_constant_collinear_and_wide_data():
    X = np.random.default_rng(0).normal(size=(20, 3))
    found = vif(np.column_stack([X, X[:, 0] + X[:, 1], np.full(20, 0.1)]))
    assert np.isinf(found[[0, 1, 3]]).all()
    assert found[2] == pytest.approx(vif(X)[2], rel=1e-3)
    assert np.isnan(found[4])
    assert np.isnan(vif(X.T)).all()


def test_letters_say_exactly_which_pairs_differ():
    random = np.random.default_rng(1)
    for size in random.integers(2, 8, 100):
        differ = np.triu(random.random((size, size)) < 0.4, 1)
        means = random.normal(size=size)
        found = letters(differ | differ.T, means)
        assert [[not set(a) & set(b) for b in found] for a in found] == (differ | differ.T).tolist()
        assert found[means.argmax()].startswith("a")


def test_a_variable_that_reaches_zero_stays_unlogged():
    X, y, _ = inputs("glass28")
    X[:, 0] -= X[:, 0].min()
    found = screened(X, y)
    assert found["tests"]["logged"].tolist() == [False] + [True] * 5
    assert found["means"]["mean"][0] == pytest.approx(X[y == "Con", 0].mean())


def test_a_missing_value_leaves_its_row_out_of_that_variable_only():
    X, y, _ = inputs("glass28")
    gaps = X.copy()
    gaps[y == "Veh", 0] = gaps[:2, 1] = np.nan
    found = screened(gaps, y)
    for column, rows in enumerate([y != "Veh", slice(2, None), slice(None)]):
        alone = screened(X[rows], y[rows])["tests"].iloc[column]
        keys = ["n", "F", "p", "shapiro_p", "levene_p"]
        assert found["tests"].iloc[column][keys].tolist() == pytest.approx(alone[keys].tolist())
    assert found["means"].iloc[1][["n", "letters"]].tolist() == [0, ""]


def test_replicates_count_once():
    X, y, _ = inputs("glass28")
    rows = np.repeat(np.arange(28), np.arange(28) % 3 + 1)
    for name, table in screened(X[rows], y[rows], rows).items():
        np.testing.assert_allclose(table.select_dtypes("number"), screened(X, y)[name].select_dtypes("number"))


@pytest.mark.filterwarnings("error")
def test_constant_empty_and_perfect_variables():
    y = np.repeat([0, 1, 2], [3, 7, 6])
    tests = screened(np.column_stack([np.full(16, 0.1), np.full(16, np.nan), y + 0.1]), y)["tests"]
    np.testing.assert_array_equal(tests["p"], [np.nan, np.nan, 0])


def test_a_numeric_target_is_tested_by_correlation():
    X, _, table = inputs("tecator")
    fat = table["ref_fat"].to_numpy()
    X[:5, 0], X[:, 1] = np.nan, -X[:, 1]
    found = screen(X, fat, np.arange(len(X)), 0, log=False)
    assert list(found) == ["tests"]
    for column, rows in enumerate([slice(5, None), slice(None)]):
        known = stats.pearsonr(X[rows, column], fat[rows])
        assert found["tests"].loc[column, ["r", "p"]].tolist() == pytest.approx(list(known), rel=1e-8, abs=0)
