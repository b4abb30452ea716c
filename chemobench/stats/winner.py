"""The winner's score, corrected for having been picked: Tsamardinos, Greasidou and Borboudakis (2018).

Each bootstrap picks a winner on the groups that it drew, and scores it on those that it left out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from chemobench.evaluation import metrics
from chemobench.evaluation.result import LOWER_IS_BETTER
from chemobench.stats.contests import Contest, direction

BOOTSTRAPS = 1000
_ROUNDS = 100  # of redrawing
_FEWEST = 200  # usable draws that a 95% interval needs

Scorer = Callable[[np.ndarray], np.ndarray]  # (draws, groups) weights to (draws,) scores


@dataclass(frozen=True)
class Corrected:
    score: float
    low: float
    high: float
    bootstraps: int


def corrected_winner(contest: Contest) -> Corrected | None:
    """None when some class has too few groups to be both drawn and left out."""
    best = contest.best.tables["predictions"]
    codes, names = pd.factorize(best["group"])
    group_of_row = np.zeros(best["row"].max() + 1, dtype=int)
    group_of_row[best["row"]] = codes
    strata = np.zeros(len(best), int) if contest.info.task == "regression" else pd.factorize(best["true"])[0]
    holds = np.zeros((len(names), strata.max() + 1))
    holds[codes, strata] = 1
    rng = np.random.default_rng(contest.info.settings.get("seed", 0))
    drawn = draw_groups(holds, rng)
    if len(drawn) < _FEWEST:
        return None
    tables = (cell.tables["predictions"] for cell in contest.cells)
    scorers = [scorer(contest, table, group_of_row[table["row"]]) for table in tables]

    merit = np.nan_to_num(direction(contest.metric) * np.array([score(drawn) for score in scorers]), nan=-np.inf)
    # Ties are broken at random. The overall order would let the left-out groups into the choice.
    winners = np.where(merit == merit.max(axis=0), rng.random(merit.shape), -1).argmax(axis=0)
    left_out = (drawn == 0).astype(float)
    picked = np.empty(len(drawn))
    for winner in np.unique(winners):
        picked[winners == winner] = scorers[winner](left_out[winners == winner])
    return _anchored(contest, picked, scorers[0](left_out))


def _anchored(contest: Contest, picked: np.ndarray, fixed: np.ndarray) -> Corrected | None:
    """Take the cost of picking from the stored score.

    A root or a ratio on a third of the groups is biased in itself, and the stored score may be a mean
    over splits. Scoring the overall winner on the same left-out groups cancels both.
    """
    defined = np.isfinite(picked) & np.isfinite(fixed)
    if defined.sum() < _FEWEST:
        return None
    picked, fixed, sign = picked[defined], fixed[defined], direction(contest.metric)
    score = contest.scores[0] - sign * max(0.0, sign * (fixed - picked).mean())
    interval = np.percentile(picked, [2.5, 97.5]) + score - picked.mean()
    floor = -np.inf if contest.metric in ("kappa", "mcc", "r2") else 0
    ceiling = np.inf if contest.metric in (*LOWER_IS_BETTER, "rpd") else 1
    low, high = interval.clip(floor, ceiling)
    return Corrected(float(score), float(low), float(high), len(picked))


def draw_groups(holds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(draws, groups) counts. `holds` is (groups, classes); every class is both drawn and left out."""
    n = len(holds)
    kept = np.empty((0, n))
    for _ in range(_ROUNDS if holds.sum(axis=0).min() > 1 else 0):
        counts = rng.multinomial(n, np.full(n, 1 / n), BOOTSTRAPS).astype(float)
        kept = np.vstack([kept, counts[(counts @ holds).all(axis=1) & ((counts == 0) @ holds).all(axis=1)]])
        if len(kept) >= BOOTSTRAPS:
            break
    return kept[:BOOTSTRAPS]


def scorer(contest: Contest, table: pd.DataFrame, group: np.ndarray) -> Scorer:
    """The metric of a cell's pooled predictions, each counted as often as its group is drawn."""
    metric, m = contest.metric, len(table)
    members = sparse.csr_array((np.ones(m), (group, np.arange(m))))
    if contest.info.task == "regression":
        measured, predicted = table[["true", "predicted"]].to_numpy(float).T
        by_group = aslinearoperator(members)  # as an operator, the product below is never formed
        return lambda w: metrics.regression_metrics(measured, predicted, aslinearoperator(w) @ by_group)[metric]

    scored = [name for name in table.columns if name.startswith("score/")]
    names = [*contest.info.classes, *table["true"].unique(), *(name.removeprefix("score/") for name in scored)]
    classes = pd.Index(list(dict.fromkeys(names)))
    true, g = classes.get_indexer(table["true"]), len(classes)
    owners = classes.get_indexer([name.removeprefix("score/") for name in scored])
    if contest.info.task == "class_modelling":
        sizes = members @ np.eye(g)[true]
        calls = [members @ (np.eye(g)[true] * (table[name].to_numpy() >= 0)[:, None]) for name in scored]
        accepted = np.stack(calls, axis=1)
        return lambda w: metrics.acceptance_metrics(np.tensordot(w, accepted, 1), w @ sizes, owners)[0][metric]
    if metric == "auc":
        _, first = np.unique(table["row"], return_index=True)
        scores = table.groupby("row")[scored].mean().to_numpy()
        return lambda w: _weighted_auc(true[first, None] == owners, scores, w.T[group[first]])
    counts = metrics.confusion(true, classes.get_indexer(table["predicted"]), group, g).astype(float)
    return lambda w: metrics.confusion_metrics(np.tensordot(w, counts, 1))[metric]


def _weighted_auc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(draws,) macro AUC from (rows, classes) flags and scores and (rows, draws) weights."""
    areas = []
    for own, score in zip(positive.T, scores.T, strict=True):
        others = np.flatnonzero(~own)[np.argsort(score[~own])]
        below = np.cumulative_sum(weights[others], axis=0, include_initial=True)
        beaten = sum(below[np.searchsorted(score[others], score[own], side)] for side in ("left", "right")) / 2
        areas.append(metrics.ratio((weights[own] * beaten).sum(axis=0), weights[own].sum(axis=0) * below[-1]))
    return metrics.mean_defined(np.array(areas), axis=0)
