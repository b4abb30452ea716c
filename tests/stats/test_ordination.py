import numpy as np
import pytest

from chemobench.methods import PCA, LoadingSelector
from chemobench.stats.ordination import principal_components, redundancy
from tests.reference import aligned, expected, inputs


def scaled(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


@pytest.mark.parametrize("name", ["oil", "glass28", "tecator"])
def test_pca_and_its_selection_match_prcomp(name):
    (X, _, table), known = inputs(name), expected("pca")[name]
    found = principal_components(scaled(X))
    np.testing.assert_allclose(found.eigenvalues[:10], known["eigenvalues"], 1e-6)
    assert found.kaiser == known["n_kaiser"] == PCA("kaiser").fit(scaled(X)).n_components_
    for ours, key in ((found.scores, "scores"), (found.eigenvectors, "rotation"), (found.correlations, "correlations")):
        theirs = np.array(known[key])[:, :3]
        np.testing.assert_allclose(aligned(ours, theirs), theirs, atol=1e-8)
    names = np.array([column for column in table.select_dtypes("number") if not column.startswith("ref_")])
    for loading, key in (("correlation", "selected_by_correlation"), ("eigenvector", "selected_by_rotation")):
        kept = names[LoadingSelector(loading=loading).fit(X).get_support()].tolist()
        assert kept == known[key] if known[key] else len(kept) == 1


@pytest.mark.parametrize("n_pcs", [3, 10])
def test_rda_matches_vegan(n_pcs):
    X, _, table = inputs("tecator")
    known = expected("rda")[f"pcs{n_pcs}"]["all_rows"]
    found = redundancy(scaled(X), table[expected("rda")["y_columns"]].to_numpy(), np.arange(len(X)), n_pcs)
    np.testing.assert_allclose(found.eigenvalues, known["eigenvalues"], 1e-7)
    assert [found.total, found.r2, found.adjusted_r2, found.F] == pytest.approx(
        [known["total_inertia"], known["constrained_proportion"], known["adjusted_R2"], *known["F_overall"]["F"]]
    )
    sites = np.array(known["lc"]) * known["scaling2_const"]
    np.testing.assert_allclose(aligned(found.sites, sites), sites, atol=1e-6)
    species = known["scaling2_species"]
    np.testing.assert_allclose(aligned(found.responses, species), species, atol=1e-6)
    np.testing.assert_allclose(abs(found.predictors), np.abs(known["biplot"]), atol=1e-6)
    assert found.p == 0.001


def test_the_rda_test_holds_its_level_on_replicates_of_noise():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(20), 3)
    rejected = []
    for seed in range(150):
        X = random.normal(size=(20, 8))[groups] + 0.05 * random.normal(size=(60, 8))
        block = random.normal(size=(20, 3))[groups]
        rejected.append([redundancy(X, block, g, 3, 99, seed).p <= 0.05 for g in (groups, np.arange(60))])
    together, apart = np.mean(rejected, axis=0)
    assert 0.01 < together < 0.1
    assert apart > 0.5


def test_rda_with_too_few_groups_has_no_test():
    random = np.random.default_rng(0)
    found = redundancy(random.normal(size=(12, 30)), random.normal(size=(12, 2)), np.arange(12) // 3)
    assert np.isnan([found.p, found.adjusted_r2, found.F]).all()


def test_rda_on_replicates_is_tested_as_on_their_means():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(12), 4)
    X = random.normal(size=(12, 3))[groups] + random.normal(size=(48, 3))
    block = X[:, :1] + random.normal(size=(48, 1))
    means = [part.reshape(12, 4, -1).mean(axis=1) for part in (X, block)]
    rows, averaged = redundancy(X, block, groups), redundancy(*means, np.arange(12))
    np.testing.assert_allclose([rows.adjusted_r2, rows.F, rows.p], [averaged.adjusted_r2, averaged.F, averaged.p])
