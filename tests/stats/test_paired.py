import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC
from statsmodels.stats.multitest import multipletests

from chemobench.errors import InputError
from chemobench.stats import paired
from chemobench.stats.contests import contests
from chemobench.stats.effects import axis_effects, parameter_curves
from chemobench.stats.leaders import indistinguishable, tied_with_best
from tests.report.handmade import cell


def pairs_of(*cells, metric=None):
    (contest,) = contests(cells, metric)
    return paired.all_pairs(paired.split_scores(contest))


def plain_test(differences, ratio, centre=None):
    n = len(differences)
    centre = np.mean(differences) if centre is None else centre
    error = np.std(differences, ddof=1) * np.sqrt(1 / n + ratio)
    return [centre, *stats.t.interval(0.95, n - 1, centre, error), 2 * stats.t.sf(abs(centre) / error, n - 1)]


def series(result, metric="balanced_accuracy"):
    return result.tables["splits"][metric].to_numpy()


RESULT = ["difference", "ci_low", "ci_high", "p"]


def test_the_worked_example_of_scikit_learn():
    """Its gallery's "Statistical comparison of models using grid search": RBF against a linear kernel."""
    X, y = make_moons(noise=0.352, random_state=1, n_samples=100)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    scores = np.array([cross_val_score(SVC(kernel=k), X, y, cv=folds, scoring="roc_auc") for k in ("rbf", "linear")])
    pairs = paired.all_pairs(paired.SplitScores(scores.mean(axis=1), scores, 10 / 90))
    row = paired.posterior(pairs, 0.01, "auc").iloc[0]
    found = [row["difference"] / row["error"], row["p"] / 2, row["worse"], row["equivalent"], row["better"]]
    assert found == pytest.approx([0.750, 0.227, 0.068, 0.432, 0.500], abs=6e-4)


def test_a_difference_is_centred_on_the_stored_scores():
    a, b = cell("a", 3), cell("b", 1)
    a = replace(a, metrics={**a.metrics, "balanced_accuracy": 0.999})
    expected = plain_test(series(a) - series(b), 12 / 36, 0.999 - b.metrics["balanced_accuracy"])
    assert pairs_of(b, a).loc[0, RESULT].tolist() == pytest.approx(expected)


def test_splits_with_an_undefined_score_are_left_out():
    a, b = cell("a", 3), cell("b", 1)
    a.tables["splits"].loc[:4, "auc"] = np.nan
    expected = plain_test((series(a, "auc") - series(b, "auc"))[5:], 1 / 3, a.metrics["auc"] - b.metrics["auc"])
    assert pairs_of(a, b, metric="auc").loc[0, RESULT].tolist() == pytest.approx(expected)


def test_lower_error_wins():
    good, poor = cell("good", 3, task="regression"), cell("poor", 1, task="regression")
    row = paired.posterior(pairs_of(poor, good), 0.01, "rmse").iloc[0]
    assert row["difference"] < 0
    assert row["better"] > 0.99
    assert indistinguishable([poor, good]) == {good.info.id}


def test_holm_matches_statsmodels():
    p = np.random.default_rng(0).random(40).round(2) ** 3
    adjusted = paired.holm(np.r_[np.nan, p])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p, method="holm")[1])


def test_rounding_error_is_no_difference():
    scores = np.random.default_rng(0).uniform(1, 2, 100) + np.array([[0], [1e-13]])
    row = paired.all_pairs(paired.SplitScores(scores.mean(axis=1), scores, 1 / 3)).iloc[0]
    assert (row["difference"], row["p"]) == (0, 1)


def test_the_set_allows_for_the_best_having_been_picked():
    """Of 30 equal cells, none should be called worse than the luckiest."""
    rng = np.random.default_rng(0)
    wrong, naive = 0, 0
    for _ in range(100):
        scores = rng.normal(size=(30, 40))
        scores = scores[np.argsort(-scores.mean(axis=1))]
        pairs = paired.all_pairs(paired.SplitScores(scores.mean(axis=1), scores, 0))
        wrong += len(tied_with_best(pairs)) < 30
        naive += paired.holm(pairs["p"].to_numpy()[:29]).min() <= 0.05
    assert wrong <= 8
    assert naive >= 20


def test_the_set_holds_the_leaders_only():
    cells = [cell("a", 2.5), cell("b", 2.5), cell("c", 0)]
    assert indistinguishable(cells) == {cells[0].info.id, cells[1].info.id}
    assert indistinguishable([cell("a", splits=0), cell("b", splits=0)]) == set()
    assert indistinguishable([cell("a", splits=1), cell("b", splits=1)]) == set()
    assert indistinguishable(cells[:1]) == indistinguishable([]) == set()


@pytest.mark.parametrize("change", [{"data_digest": "x"}, {"splits_digest": "x"}, {"target": "year"}])
def test_other_data_or_splits_are_never_paired(change):
    assert [len(c.cells) for c in contests([cell("a"), cell("b"), cell("c", **change)])] == [2, 1]


def test_a_metric_applies_to_the_tasks_that_have_it():
    cells = [cell(), cell(task="regression")]
    assert [contest.metric for contest in contests(cells, "kappa")] == ["kappa", "rmse"]
    with pytest.raises(InputError, match="Did you mean 'kappa'"):
        contests(cells, "kapa")
    with pytest.raises(InputError):
        contests(cells, "audit/all_rows/balanced_accuracy")


def test_discordant_counts():
    cells = [cell("a", 2, splits=0), cell("b", 1, splits=0)]
    a, b = (c.tables["predictions"].eval("true == predicted") for c in cells)
    cells[1].tables["predictions"] = cells[1].tables["predictions"][::-1]
    counts = paired.discordant(cells, np.array([0]), np.array([1]))
    table = pd.crosstab(a, b)
    assert np.ravel(counts).tolist() == [table.loc[True, False], table.loc[False, True]]


def test_an_axis_is_compared_with_the_rest_held_equal():
    grid = {
        (reducer, model, k): cell(model, skill, reducer=reducer, overrides={"reducer.n_components": k})
        for reducer, skill in (("pca", 1), ("rda", 2))
        for model in ("lda", "svm")
        for k in (2, 3)
    }
    unmatched = cell("knn", 5, reducer="pca", overrides={"reducer.n_components": 2})
    (contest,) = contests([*grid.values(), unmatched])
    (row,) = axis_effects(contest, paired.split_scores(contest), "reducer").to_dict("records")
    gains = [series(grid["rda", m, k]) - series(grid["pca", m, k]) for m in ("lda", "svm") for k in (2, 3)]
    assert (row["a"], row["b"], row["pairs"]) == ("rda", "pca", 4)
    assert [row[key] for key in RESULT] == pytest.approx(plain_test(np.mean(gains, axis=0), 1 / 3))
    assert [list(curve) for curve in parameter_curves(contest)["reducer.n_components"]] == [[2, 3]] * 4


@pytest.mark.slow
def test_the_leaderboard_does_without_scipy_stats():
    code = "import sys, chemobench.stats.leaders; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
