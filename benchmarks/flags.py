"""How often a model's T² and Q flag fires on ordinary samples that it has not seen: python -m benchmarks.flags"""

import numpy as np

import chemobench as cb
from chemobench.stats.outliers import find_domain

SETS = ("olive_italy", "tecator", "wine", "vegetable_oils", "coffee_origin", "coffee_species", "pectin")


def flagged_share(data: cb.Dataset, repeats: int = 10, folds: int = 10) -> float:
    random, groups, flags = np.random.default_rng(0), data.group_codes(), []
    for _ in range(repeats):
        fold = random.permutation(groups.max() + 1)[groups] % folds
        for train in (fold != k for k in range(folds)):
            codes = np.unique(groups[train], return_inverse=True)[1]
            domain = find_domain(data.X[train], codes, data.axis is None)
            flags += list((domain.ratios(data.X[~train]) > 1).any(axis=0))
    return float(np.mean(flags))


if __name__ == "__main__":
    for name in SETS:
        data = cb.load(name)
        print(f"{name}: {data.X.shape[0]} × {data.X.shape[1]}, {flagged_share(data):.1%} flagged")
