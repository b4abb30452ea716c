"""Paired differences between the cells of a contest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from chemobench.evaluation.metrics import corrected_error
from chemobench.evaluation.result import CellResult
from chemobench.stats.contests import Contest, direction

ALPHA = 0.05
ROPE = 0.01
_UNBOUNDED = frozenset({"rmse", "drmsep", "mae", "rpd"})


@dataclass(frozen=True, eq=False)
class SplitScores:
    """Each cell's stored score, and its score on every split."""

    headline: np.ndarray  # (cells,)
    by_split: np.ndarray  # (cells, splits); no splits after one pass
    ratio: float  # test rows to training rows


def split_scores(contest: Contest) -> SplitScores:
    headline = np.array(contest.scores)
    if not contest.repeated:
        return SplitScores(headline, np.empty((len(headline), 0)), np.nan)
    tables = [cell.tables["splits"] for cell in contest.cells]
    by_split = [table[contest.metric].to_numpy(float)[np.argsort(table["split"].to_numpy())] for table in tables]
    return SplitScores(headline, np.array(by_split), tables[0]["n_test"].mean() / tables[0]["n_train"].mean())


def difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a − b, where rounding error counts as no difference: equivalent models must not test as unequal."""
    with np.errstate(invalid="ignore"):
        return np.where(np.abs(a - b) <= 1e-9 * np.minimum(np.abs(a), np.abs(b)), 0.0, a - b)


def uncertainty(differences: np.ndarray, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """Nadeau and Bengio's standard error and its degrees of freedom, for (pairs, splits) differences."""
    df = (~np.isnan(differences)).sum(axis=1) - 1.0
    return corrected_error(differences, ratio), np.where(df > 0, df, np.nan)


def t_tests(centre: np.ndarray, error: np.ndarray, df: np.ndarray) -> pd.DataFrame:
    """The 95% interval and the two-sided p-value of each difference, the rows being one family."""
    levels, which = np.unique(df, return_inverse=True)
    margin = stdtrit(levels, 1 - ALPHA / 2)[which] * error
    p = 2 * stdtr(df, -np.abs(_standardised(centre, error)))
    columns = {"difference": centre, "ci_low": centre - margin, "ci_high": centre + margin}
    return pd.DataFrame({**columns, "p": p, "p_holm": holm(p), "error": error, "df": df})


def _standardised(value: np.ndarray, error: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(value == 0, 0.0, value / error)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. A NaN stays NaN, and is no member of the family."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def all_pairs(scores: SplitScores) -> pd.DataFrame:
    """Cell `a` less cell `b`, by position, for every a < b.

    Holm's family is every pair, even where only those with the best are shown. The best was picked
    after the fact, so any pair might have been the one looked at.
    """
    a, b = np.triu_indices(len(scores.headline), 1)
    rows = scores.by_split
    errors = [uncertainty(difference(row, rows[i + 1 :]), scores.ratio) for i, row in enumerate(rows)]
    error, df = map(np.concatenate, zip(*errors, strict=True))
    return t_tests(difference(scores.headline[a], scores.headline[b]), error, df).assign(a=a, b=b)


def rope(contest: Contest) -> float:
    """Half the region of practical equivalence: 0.01, or 1% of the best score if that is unbounded."""
    return ROPE * (abs(contest.scores[0]) if contest.metric in _UNBOUNDED else 1)


def posterior(tests: pd.DataFrame, half_width: float, metric: str) -> pd.DataFrame:
    """The Bayesian correlated t-test: how probable it is that `a` is better, equivalent or worse."""
    gain, error, df = direction(metric) * tests["difference"], tests["error"], tests["df"]
    better = stdtr(df, _standardised(gain - half_width, error))
    worse = stdtr(df, _standardised(-half_width - gain, error))
    return tests.assign(better=better, equivalent=(1 - better - worse).clip(lower=0), worse=worse)


def discordant(cells: Sequence[CellResult], a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For one-pass pairs, the samples that only `a` gets right or predicts closer, and likewise `b`."""
    losses = np.array([loss(cell, cell.tables["predictions"].sort_values("row")) for cell in cells])
    excess = difference(losses[a], losses[b])
    return (excess < 0).sum(axis=1), (excess > 0).sum(axis=1)


def loss(cell: CellResult, predictions: pd.DataFrame) -> np.ndarray:
    """For each prediction, its absolute error, or 1 where the call is wrong."""
    true, predicted = predictions["true"].to_numpy(), predictions["predicted"].to_numpy()
    if cell.info.task == "regression":
        return np.abs(true - predicted).astype(float)
    if cell.info.task == "class_modelling":
        modelled = [name.removeprefix("score/") for name in predictions if name.startswith("score/")]
        true = np.where(np.isin(true, modelled), true, "(none)")
    return (true != predicted).astype(float)
