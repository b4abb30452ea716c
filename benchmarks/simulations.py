"""How often the comparison statistics mislead, on simulated data where the truth is known.

Run `python benchmarks/simulations.py`. Everything is seeded, so the figures do not depend on the machine.
"""

import numpy as np
import pandas as pd
from scipy import stats

import chemobench as cb
from chemobench.stats.contests import contests
from chemobench.stats.paired import ALPHA, SplitScores, all_pairs
from chemobench.stats.search import search_test
from chemobench.stats.winner import corrected_winner

VARIABLES = 5


def held_out(n: int, scheme: str, rng: np.random.Generator) -> np.ndarray:
    """(splits, n) masks that are stratified when the classes alternate."""
    repeats = 100 if scheme == "holdout" else 10
    place = rng.random((repeats, n // 2, 2)).argsort(axis=1).reshape(repeats, n)
    if scheme == "holdout":
        return place < round(n / 8)
    return (place[:, None] % 5 == np.arange(5)[:, None]).reshape(-1, n)


def least_squares(X: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    """(splits, n) predictions. On two equal classes coded ±1, their signs are LDA's calls."""
    X = np.c_[np.ones(len(X)), X]
    training = X.T * ~test[:, None]
    return np.linalg.solve(training @ X, (training @ y)[..., None])[..., 0] @ X.T


def equal_methods(n: int, signal: float, scheme: str, task: str, sets: int, seed: int = 0) -> dict[str, float]:
    """The share of data sets in which two methods differ that see equally informative variables."""
    rng = np.random.default_rng(seed)
    corrected, plain = [], []
    for _ in range(sets):
        y = np.resize([-1.0, 1.0], n) if task == "classification" else rng.normal(size=n)
        test = held_out(n, scheme, rng)
        blocks = rng.normal(size=(2, n, VARIABLES)) + signal * y[:, None]
        predicted = np.array([least_squares(X, y, test) for X in blocks])
        if task == "classification":
            scores = np.mean(np.sign(predicted) == y, axis=2, where=test)
        else:
            scores = np.sqrt(np.mean((predicted - y) ** 2, axis=2, where=test))
        pairs = all_pairs(SplitScores(scores.mean(axis=1), scores, test.sum() / (~test).sum()))
        corrected.append(pairs["p"].item() <= ALPHA)
        plain.append(np.ptp(scores[0] - scores[1]) > 0 and stats.ttest_rel(*scores).pvalue <= ALPHA)
    return {"corrected t-test": np.mean(corrected), "plain t-test": np.mean(plain)}


def winner_on_noise(sets: int, permutations: int = 0, seed: int = 0) -> pd.DataFrame:
    """A row for each sweep of 50 cells over 40 × 20 random numbers in two classes. Chance is 0.5."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(sets):
        cells = cb.benchmark(
            cb.Dataset(rng.normal(size=(40, 20)), np.resize(["a", "b"], 40)),
            reducer="pca",
            classifier="knn",
            validation="holdout",
            permutations=permutations,
            importance=0,
            jobs=1,
            overrides=["reducer.n_components=range(1,11)", "classifier.n_neighbors=1,3,5,7,9", "validation.repeats=20"],
            track=False,
        ).cells
        (contest,) = contests(cells)
        corrected = corrected_winner(contest)
        rows.append(
            {
                "cells": len(contest.cells),
                "plain best": contest.scores[0],
                "corrected": corrected.score,
                "interval holds 0.5": corrected.low <= 0.5 <= corrected.high,
                "winner's own p ≤ 0.05": contest.best.metrics.get("permutation_p", 1) <= ALPHA,
                "search p ≤ 0.05": search_test(contest, cells).p <= ALPHA,
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    cases = [
        (task, scheme, n, signal)
        for task in ("classification", "regression")
        for scheme in ("holdout", "kfold")
        for n, signal in ((28, 0.15), (28, 0.5), (60, 0.15), (60, 0.5), (200, 0.15), (200, 0.5))
    ]
    rates = [equal_methods(n, signal, scheme, task, sets=2000) for task, scheme, n, signal in cases]
    index = pd.MultiIndex.from_tuples(cases, names=["task", "validation", "samples", "signal"])
    print("Equal methods called different, in 2,000 simulated data sets a row")
    print(pd.DataFrame(rates, index).to_string(float_format="{:.1%}".format))
    print("\nThe best of 50 cells, in 200 data sets of noise")
    print(winner_on_noise(200, permutations=99).astype(float).agg(["mean", "sem"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
