"""Seeded, simulated data sets of awkward shapes, and a short way to run one cell."""

import numpy as np

import chemobench as cb

SHAPES = ("wide", "tall", "unbalanced", "grouped", "rank_deficient")


def dataset(shape="tall", seed=0, signal=1.0, sizes=None, p=None, **extra):
    """Rows are named in order, so chemobench's row numbers are the array's."""
    random = np.random.default_rng([seed, SHAPES.index(shape)])
    sizes = sizes or {"wide": (7, 8, 9), "tall": (30, 25), "unbalanced": (13, 4, 7, 2)}.get(shape, (10, 9, 8))
    p = p or {"wide": 60}.get(shape, 6)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = random.normal(size=(len(y), p)) + signal * random.normal(size=(len(sizes), p))[y]
    groups = np.arange(len(y))
    if shape == "grouped":
        groups = np.repeat(groups, random.integers(1, 4, len(y)))
        X, y = X[groups] + 0.2 * random.normal(size=(len(groups), p)), y[groups]
    if shape == "rank_deficient":
        X = np.column_stack([X, X[:, 0] + X[:, 1], X[:, 2] - 2 * X[:, 3], np.full(len(y), 0.1)])
    X = X * random.uniform(0.1, 30, X.shape[1]) + random.uniform(0, 1000, X.shape[1])
    block = X[:, :4] @ random.normal(size=(4, 4)) + 10 * random.normal(size=(len(y), 4))
    names = [f"s{row:04d}" for row in range(len(y))]
    return cb.Dataset(X, y, **{"groups": groups, "reference": block, "samples": names} | extra)


def sweep(data, **config):
    quiet = {"permutations": 0, "importance": 0, "jobs": 1, "track": False, "validation": "loo"}
    return cb.benchmark(data, **quiet | config)


def cell(data, **config):
    [result] = sweep(data, **config).cells
    assert result.status == "ok", result.traceback or result.reason
    return result


def scores(result):
    return result.tables["predictions"].filter(like="score/").to_numpy()


def held_out(result):
    """Each split's test rows."""
    return [rows.to_numpy() for _, rows in result.tables["predictions"].groupby("split")["row"]]
