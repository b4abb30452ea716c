"""Our forests against scikit-learn's: 500 trees on the same 20 splits of the bundled real sets."""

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
        runs = [
            timed(lambda c=config | {axis: forest}: cb.benchmark(**c).table[metric][0])
            for forest in ("rf", theirs)
        ]
        print(
            f"| {name} | {metric} | {runs[0][1]:.3f} | {runs[1][1]:.3f} | {runs[0][0]:.1f} s | {runs[1][0]:.1f} s |",
            flush=True,
        )
