import numpy as np
import pytest
import scikit_posthocs
from scipy import stats

from chemobench.stats.contests import contests
from chemobench.stats.ranks import leagues, rank_test
from tests.report.handmade import cell


def test_friedman_and_nemenyi_match_scipy_and_scikit_posthocs():
    scores = (np.random.default_rng(0).normal(size=(14, 4)) + np.linspace(0, 1, 4)).round(0)  # with ties
    found = rank_test(scores)
    chi2 = stats.friedmanchisquare(*scores.T).statistic
    f = 13 * chi2 / (14 * 3 - chi2)
    assert [found.chi2, found.f, found.p] == pytest.approx([chi2, f, stats.f.sf(f, 3, 39)])
    expected = scikit_posthocs.posthoc_nemenyi_friedman(scores).to_numpy()[0]
    assert found.nemenyi(found.mean_ranks - found.mean_ranks[0]) == pytest.approx(expected)
    assert found.critical_difference == pytest.approx(1.25, abs=0.005)  # Demšar's 4 classifiers on 14 sets


def test_two_pipelines_get_the_exact_sign_test():
    assert rank_test(np.array([[1.0, 0]] * 7 + [[0, 1]])).p == pytest.approx(2 * 9 / 256)


def test_all_ties_are_no_evidence():
    assert rank_test(np.ones((6, 3))).p == 1


@pytest.mark.parametrize(("sets", "too_few"), [(4, True), (5, False)])
def test_too_few_sets(sets, too_few):
    assert rank_test(np.tile([3.0, 2, 1], (sets, 1))).too_few is too_few


def test_a_league_takes_the_pipelines_that_ran_everywhere():
    cells = [
        cell(model, skill, dataset=name, task="regression")
        for name in "xy"
        for model, skill in (("poor", 1), ("good", 9))
    ]
    extra = [cell("partial", dataset="x", task="regression"), cell("a"), cell("b")]
    (league,) = leagues(contests(cells + extra))
    assert [c.info.axes["model"] for c in league.pipelines] == ["good", "poor"]
    assert league.test.mean_ranks.tolist() == [1, 2]
    assert [c.info.axes["model"] for c in league.left_out] == ["partial"]
