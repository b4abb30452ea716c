"""Pipelines across data sets: mean ranks, Friedman's test and Nemenyi's, after Demšar (2006)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from chemobench.evaluation.result import CellResult
from chemobench.stats.contests import Contest, data_set, direction, modelled_classes, pipeline_key
from chemobench.stats.paired import ALPHA

FEWEST_SETS = 5  # with fewer, the F approximation is too rough to quote


@dataclass(frozen=True, eq=False)
class RankTest:
    mean_ranks: np.ndarray  # (pipelines,); 1 is best
    n_sets: int
    chi2: float  # Friedman's, corrected for ties
    f: float  # Iman and Davenport's
    p: float  # of F; of the exact sign test for two pipelines
    critical_difference: float

    @property
    def too_few(self) -> bool:
        """Also true when even winning everywhere would not differ from losing everywhere."""
        return self.n_sets < FEWEST_SETS or self.critical_difference >= len(self.mean_ranks) - 1

    def nemenyi(self, gaps: np.ndarray) -> np.ndarray:
        """The p-value of each difference in mean rank, which allows for all pairs."""
        k = len(self.mean_ranks)
        sizes, which = np.unique(np.abs(gaps).round(12), return_inverse=True)
        return stats.studentized_range.sf(sizes / _rank_error(k, self.n_sets), k, np.inf)[which]


def _rank_error(k: int, n: int) -> float:
    return (k * (k + 1) / (12 * n)) ** 0.5


def rank_test(scores: np.ndarray) -> RankTest:
    """`scores` is (data sets, pipelines), and larger is better."""
    n, k = scores.shape
    ranks = stats.rankdata(-(scores / np.abs(scores).max(axis=1, keepdims=True).clip(1e-300)).round(10), axis=1)
    mean = ranks.mean(axis=0)
    # Both statistics follow from a two-way analysis of variance of the ranks, which allows for ties.
    between, residual = n * ((mean - (k + 1) / 2) ** 2).sum(), ((ranks - mean) ** 2).sum()
    chi2 = n * (k - 1) * between / (between + residual) if between else 0.0
    f = (n - 1) * between / residual if residual else np.inf if between else 0.0
    p = stats.f.sf(f, k - 1, (k - 1) * (n - 1))
    if k == 2:
        wins, losses = int((ranks[:, 0] == 1).sum()), int((ranks[:, 0] == 2).sum())
        p = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    critical = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * _rank_error(k, n)
    return RankTest(mean, n, float(chi2), float(f), float(p), float(critical))


@dataclass(frozen=True, eq=False)
class League:
    """The pipelines that were scored on every one of several data sets, by mean rank."""

    contests: Sequence[Contest]
    pipelines: Sequence[CellResult]  # as run on the first data set
    scores: np.ndarray  # (data sets, pipelines)
    left_out: Sequence[CellResult]  # one for each pipeline that missed a data set
    test: RankTest


def leagues(contests: Sequence[Contest]) -> list[League]:
    """One for each task and validation that several data sets share. A data set counts once."""
    alike: dict[Hashable, dict[Hashable, Contest]] = {}
    for contest in sorted(contests, key=lambda contest: -len(contest.cells)):
        if len(contest.cells) > 1:
            sets = alike.setdefault((contest.info.task, contest.info.axes["validation"]), {})
            sets.setdefault((data_set(contest.info), modelled_classes(contest.best)), contest)
    found = (_league([c for c in contests if c in sets.values()]) for sets in alike.values() if len(sets) > 1)
    return [league for league in found if league]


def _league(contests: Sequence[Contest]) -> League | None:
    metric = contests[0].metric
    entries = [{pipeline_key(cell.info): cell for cell in contest.cells} for contest in contests]
    everywhere = [key for key in entries[0] if all(key in entry for entry in entries)]
    if len(everywhere) < 2:
        return None
    scores = np.array([[entry[key].metrics[metric] for key in everywhere] for entry in entries])
    test = rank_test(direction(metric) * scores)
    order = np.argsort(test.mean_ranks, kind="stable")
    left_out = {key: cell for entry in entries for key, cell in entry.items() if key not in everywhere}
    pipelines = [entries[0][everywhere[place]] for place in order]
    test = replace(test, mean_ranks=test.mean_ranks[order])
    return League(contests, pipelines, scores[:, order], list(left_out.values()), test)
