"""The cells that cannot be told from the best."""

from collections.abc import Sequence

import pandas as pd

from chemobench.evaluation.result import CellResult
from chemobench.stats.contests import contests
from chemobench.stats.paired import ALPHA, all_pairs, split_scores


def indistinguishable(cells: Sequence[CellResult], metric: str | None = None) -> set[str]:
    """The ids of the best cell on each set of repeated splits, and of those not shown to be worse."""
    return {
        contest.cells[place].info.id
        for contest in contests(cells, metric)
        if contest.repeated
        for place in tied_with_best(all_pairs(split_scores(contest)))
    }


def tied_with_best(pairs: pd.DataFrame) -> list[int]:
    """Positions, the best's own among them. Empty where nothing was tested."""
    against_best = pairs[pairs["a"] == 0]
    if against_best["p"].isna().all():
        return []
    return [0, *against_best.loc[~(against_best["p_holm"] <= ALPHA), "b"]]
