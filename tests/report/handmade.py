"""Results made of simulated predictions, so that a test can choose how good each cell is."""

import zlib

import numpy as np
import pandas as pd

from chemobench.evaluation import metrics
from chemobench.evaluation.result import MAIN_METRIC, CellInfo, CellResult

HOSTILE = ["<b>50_50 & co</b>", "=1+1"]


def cell(
    model="lda",
    skill=2.0,
    *,
    reducer="none",
    dataset="apples",
    task="classification",
    classes=("north", "south"),
    n=48,
    splits=20,
    replicates=1,
    permutations=99,
    overrides=None,
    seed=0,
    **info,
):
    """`splits=0` is leave-one-out. A sample is hard or easy for a cell in every split alike."""
    name = f"{dataset} {task} {reducer} {model} {overrides} {splits} {seed} {info}"
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    g, groups = len(classes), n // replicates
    group = np.arange(n) // replicates
    code = group % g
    split, row = _held_out(code, group, splits, np.random.default_rng(seed))
    noise = rng.normal(size=(groups, g))[group[row]] + 0.3 * rng.normal(size=(len(row), g))
    predictions = pd.DataFrame({"split": split, "row": row, "sample": [f"s{i}" for i in row], "group": group[row]})
    part = split if splits else 0 * split
    scores = skill * np.eye(g)[code[row]] + noise
    tables, by_class = {"predictions": predictions}, {}
    if task == "regression":
        true = np.linspace(1, 20, groups)[group[row]]
        predictions[["true", "predicted"]] = np.c_[true, true + noise[:, 0] / skill]
        by_split = metrics.regression_metrics(true, predictions["predicted"].to_numpy(), np.eye(part.max() + 1)[part].T)
    else:
        names = np.array(classes)
        called = names[scores.argmax(axis=1)]
        if task == "class_modelling":
            scores -= skill / 2
            accepts = (scores >= 0).sum(axis=1)
            called = np.select([accepts == 0, accepts > 1], ["(none)", "(several)"], called)
            accepted, sizes = np.zeros((part.max() + 1, g, g)), np.zeros((part.max() + 1, g))
            np.add.at(accepted, (part, slice(None), code[row]), scores >= 0)
            np.add.at(sizes, (part, code[row]), 1)
            by_split = metrics.acceptance_metrics(accepted, sizes, np.arange(g))[0]
            by_class = metrics.acceptance_metrics(accepted.sum(0), sizes.sum(0), np.arange(g))[1]
        else:
            counts = metrics.confusion(code[row], scores.argmax(axis=1), part, g)
            by_split = {**metrics.confusion_metrics(counts), "auc": metrics.auc(code[row], scores, part)}
            by_class = metrics.class_metrics(counts.sum(axis=0))
        predictions["true"], predictions["predicted"] = names[code[row]], called
        predictions[[f"score/{label}" for label in classes]] = scores
        tables["confusion"] = predictions.value_counts(["true", "predicted"]).reset_index()

    values = {key: float(metrics.mean_defined(series)) for key, series in by_split.items()}
    values |= {f"calibration/{key}": value for key, value in values.items()}
    values |= {f"{key}/{label}": v for key, each in by_class.items() for label, v in zip(classes, each, strict=True)}
    if splits:
        n_test = np.bincount(split)
        tables["splits"] = pd.DataFrame({"split": range(splits), "n_train": n - n_test, "n_test": n_test, **by_split})
        for key, series in by_split.items():
            ends = metrics.corrected_interval(series, n_test[0] / (n - n_test[0]))
            values[f"{key}_ci_low"], values[f"{key}_ci_high"] = map(float, ends)
    if permutations and task != "class_modelling":
        main = MAIN_METRIC[task]
        null = rng.normal(6, 0.3, permutations) if task == "regression" else rng.binomial(n, 1 / g, permutations) / n
        tables["null"] = pd.DataFrame({"permutation": range(permutations + 1), main: [values[main], *null]})
        beaten = (null <= values[main] if task == "regression" else null >= values[main]).sum()
        values |= {"permutation_p": (beaten + 1) / (permutations + 1), "permutations": permutations}

    validation = "holdout" if splits else "loo"
    axes = {"preprocess": "none", "scale": "autoscale", "selector": "none", "reducer": reducer, "model": model}
    fields = {
        "id": f"{zlib.crc32(name.encode()):08x}",
        "target": "origin",
        "axes": {**axes, "validation": validation},
        "overrides": overrides or {},
        "parameters": overrides or {},
        "settings": {"seed": seed},
        "grid": {"dataset": {"source": dataset}, "reducer": reducer, "classifier": model, **(overrides or {})},
        "classes": () if task == "regression" else tuple(classes),
        "n_samples": n,
        "n_groups": groups,
        "n_variables": 19,
        "data_digest": dataset,
        "splits_digest": f"{splits}/{seed}",
        "scheme": "repeated" if splits else "one_pass",
        "versions": {"numpy": np.__version__},
    }
    return CellResult(CellInfo(dataset=dataset, task=task, **{**fields, **info}), metrics=values, tables=tables)


def _held_out(code, group, splits, rng):
    if not splits:
        return group, np.arange(len(group))
    members = [np.unique(group[code == k]) for k in np.unique(code)]
    rows = [
        np.flatnonzero(np.isin(group, np.concatenate([rng.permutation(m)[: max(1, len(m) // 4)] for m in members])))
        for _ in range(splits)
    ]
    return np.repeat(np.arange(splits), [len(r) for r in rows]), np.concatenate(rows)
