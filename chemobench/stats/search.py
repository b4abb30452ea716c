"""A permutation p-value for the best cell that allows for the whole search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chemobench.evaluation.result import MAIN_METRIC, CellInfo, CellResult
from chemobench.stats.contests import Contest, data_set, direction
from chemobench.stats.paired import ALPHA


@dataclass(frozen=True)
class SearchTest:
    p: float  # NaN when it is withheld: the winner has no permutations
    permutations: int
    tested: Sequence[str]  # cell ids
    untested: Sequence[str]  # best first

    @property
    def at_chance(self) -> bool:
        return at_chance(self.p, self.permutations)


def at_chance(p: float, permutations: float) -> bool:
    """Not significant, and not merely because so few permutations allow no smaller p-value."""
    return p > max(ALPHA, 1 / (permutations + 1) + 1e-12)


def search_test(contest: Contest, cells: Sequence[CellResult]) -> SearchTest:
    """Test the winner against every one of `cells` that was permuted on the same folds as it."""
    family = {
        c.info.id: c for c in (*contest.cells, *cells) if c.status == "ok" and _folds(c.info) == _folds(contest.info)
    }
    metric = MAIN_METRIC[contest.info.task]
    nulls = {
        key: direction(metric) * cell.tables["null"].sort_values("permutation")[metric].to_numpy(float)
        for key, cell in family.items()
        if "null" in cell.tables
    }
    untested = [key for key in family if key not in nulls]
    if contest.info.id not in nulls:
        return SearchTest(np.nan, 0, list(nulls), untested)
    shared = min(map(len, nulls.values()))
    p = maximum_p(nulls[contest.info.id][0], np.array([null[1:shared] for null in nulls.values()]))
    return SearchTest(p, shared - 1, list(nulls), untested)


def maximum_p(observed: float, null: np.ndarray) -> float:
    """How often the best of (cells, permutations) scores reaches `observed`, as (b + 1)/(B + 1)."""
    if np.isnan(observed):
        return np.nan
    below = np.fmax.reduce(null, axis=0) < observed - 1e-9 * abs(observed)
    return float((~below).sum() + 1) / (null.shape[1] + 1)


def _folds(info: CellInfo) -> tuple[object, ...]:
    return data_set(info), info.data_digest, info.settings.get("seed"), info.axes["validation"] == "loo"
