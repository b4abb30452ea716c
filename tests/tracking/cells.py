"""Simulated results for the store's tests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chemobench.evaluation.result import CellInfo, CellResult

OVERALL = ("accuracy", "balanced_accuracy", "kappa", "mcc", "f1", "auc")
PER_CLASS = ("sensitivity", "specificity", "precision", "f1", "prevalence", "balanced_accuracy")


def cell(number=0, classes=("Brasil", "Kenya", "Peru"), splits=5, rows=8, score=None, **changes):
    """A classification result that depends only on its arguments."""
    rng = np.random.default_rng(number)
    model = ("lda", "plsda", "knn", "svm")[number % 4]
    axes = {"preprocess": "none", "scale": "autoscale", "selector": "none", "reducer": "pca"}
    info = CellInfo(
        id=f"cell{number:04d}",
        dataset="coffee",
        target="origin",
        task="classification",
        axes=axes | {"model": model, "validation": "holdout"},
        overrides={"reducer.n_components": 3},
        parameters={"reducer.n_components": 3, "classifier.priors": None, "validation.repeats": splits},
        settings={"seed": 42},
        grid={"reducer": "pca", "classifier": model},
        classes=classes,
        data_digest="d1",
        splits_digest="s1",
        simulated=True,
        notices=["2 rows without a target were set aside"],
        versions={"numpy": np.__version__},
    )
    names = [*OVERALL, *(f"{metric}/{label}" for metric in PER_CLASS for label in classes)]
    names += [f"calibration/{name}" for name in names]
    names += [f"{name}_{end}" for name in OVERALL for end in ("sd", "ci_low", "ci_high")]
    names += ["permutation_p", "permutation_score", "permutations", "components"]
    metrics = dict(zip(names, rng.random(len(names)).tolist(), strict=True))
    if score is not None:
        metrics["balanced_accuracy"] = score
    n = splits * rows
    held_out = rng.integers(4 * rows, size=n)
    predictions = {
        "split": np.repeat(np.arange(splits), rows),
        "row": held_out,
        "sample": [f"S{row}" for row in held_out],
        "group": [f"S{row}" for row in held_out],
        "true": rng.choice(classes, n),
        "predicted": rng.choice(classes, n),
    }
    series = {name: rng.random(splits) for name in (*OVERALL, *(f"calibration/{name}" for name in OVERALL))}
    pairs = [(true, predicted, 1) for true in classes for predicted in classes]
    tables = {
        "predictions": pd.DataFrame(predictions | {f"score/{label}": rng.random(n) for label in classes}),
        "splits": pd.DataFrame({"split": np.arange(splits), "n_train": 3 * rows, "n_test": rows} | series),
        "confusion": pd.DataFrame(pairs, columns=["true", "predicted", "count"]),
    }
    return replace(CellResult(info, metrics=metrics, tables=tables), **changes)


def skipped(number):
    return cell(number, status="skipped", reason="RDA needs a reference block", metrics={}, tables={})


def failed(number):
    trace = "Traceback (most recent call last):\nZeroDivisionError"
    return cell(number, status="failed", reason="ZeroDivisionError", traceback=trace, metrics={}, tables={})


def assert_same(found, expected):
    assert replace(found, metrics={}, tables={}, run_id="") == replace(expected, metrics={}, tables={}, run_id="")
    assert list(found.metrics) == list(expected.metrics)
    np.testing.assert_array_equal(list(found.metrics.values()), list(expected.metrics.values()))
    assert list(found.tables) == list(expected.tables)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(found.tables[name], table, check_exact=True)


def runs(store, name="study"):
    """The runs that MLflow's pages list."""
    return store.client.search_runs([store.client.get_experiment_by_name(name).experiment_id])
