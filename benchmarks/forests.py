"""Our forests against scikit-learn's: 500 trees on the same 20 splits of the bundled real sets."""

from functools import partial

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import chemobench as cb
from benchmarks.common import BARE, timed

SETS = ("wine", "coffee_origin", "coffee_species", "vegetable_oils", "olive_italy", "pectin", "tecator")


def main():
    print("| Data set | Metric | Ours | scikit-learn | Our time | Its time |\n|---|---|--:|--:|--:|--:|")
    for name in SETS:
        axis, metric, theirs = "classifier", "balanced_accuracy", RandomForestClassifier(500)
        if name == "tecator":
            axis, metric, theirs = "regressor", "rmse", RandomForestRegressor(500, max_features=0.333)
        config = BARE | {"data": name, "overrides": ["validation.repeats=20"]}
        runs = [timed(partial(cb.benchmark, **config, **{axis: forest})) for forest in ("rf", theirs)]
        scores = [f"{results.table[metric][0]:.3f}" for _, results in runs]
        print("|", " | ".join([name, metric, *scores, *(f"{seconds:.1f} s" for seconds, _ in runs)]), "|", flush=True)
