"""Missing and censored values, and columns that deserve a second look."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from chemobench.data.dataset import Dataset
from chemobench.data.labels import sample_names
from chemobench.data.names import counted, listed, number_text
from chemobench.data.replicates import first_identical
from chemobench.errors import NotApplicable

_PROBE = 600


def set_aside(data: Dataset, reasons: dict[int, str]) -> Dataset:
    """Turn variables into metadata."""
    if not reasons:
        return data
    if len(reasons) == len(data.variables):
        raise NotApplicable(f"No variable of {data.name} is left: {listed(sorted(set(reasons.values())))}.")
    names = data.variables.tolist()
    # A stretch of the spectrum that was left out is no metadata.
    moved = [j for j, why in reasons.items() if data.axis is None or why not in ("excluded", "not chosen")]
    columns = {}
    for j in moved:
        below = np.zeros(len(data.X), bool) if data.censored is None else data.censored[:, j]
        columns[names[j]] = ["<LOD" if b else number_text(x) for x, b in zip(data.X[:, j], below, strict=True)]
    metadata = pd.concat([data.metadata, pd.DataFrame(columns, index=data.metadata.index, dtype=str)], axis=1)
    aside = {**data.aside, **{names[j]: why for j, why in reasons.items()}}
    kept = data.take_variables(np.setdiff1d(np.arange(len(names)), list(reasons)))
    return replace(kept, metadata=metadata, aside=aside)


def piled(X: np.ndarray) -> np.ndarray:
    """(n, p) which values sit on a number that is far too common, as when a limit was filled in."""
    found = np.zeros(X.shape, bool)
    least = max(4, round(0.03 * len(X)))
    # A pile shows in a sample of the rows too, which spares sorting a large table.
    probe = X if len(X) <= _PROBE else X[np.random.default_rng(0).choice(len(X), _PROBE, replace=False)]
    ordered = np.sort(probe, axis=0).T
    for j in np.flatnonzero((ordered[:, 3:] == ordered[:, :-3]).any(axis=1)):
        values, counts = np.unique(X[~np.isnan(X[:, j]), j], return_counts=True)
        # No limit is negative, though its logarithm may be. So rounded δ values make no pile.
        piles = (counts >= least) & ((values >= 0) | (values == values[:1]))
        if len(values) < 3:
            continue
        # Coarse rounding repeats many values. Then only the smallest counts, if it towers over the next.
        if (counts == 1).sum() < max(len(X) / 5, 0.8 * counts[~piles].sum()):
            piles &= (values == values[0]) & (counts[0] >= max(3 * counts[1], len(X) / 10))
        found[:, j] = np.isin(X[:, j], values[piles])
    return found


def gaps(data: Dataset) -> dict[str, np.ndarray]:
    """Masks (n, p) of the values that are missing, censored, halved, and piled on one number, if any are."""
    missing = np.isnan(data.X)
    masks = {
        "missing": missing if data.censored is None else missing & ~data.censored,
        "censored": data.censored,
        "halved": data.halved,
        "piled": piled(data.X if data.halved is None else np.where(data.halved, np.nan, data.X))
        if data.axis is None
        else None,
    }
    return {kind: mask for kind, mask in masks.items() if mask is not None and mask.any()}


def screen(data: Dataset, max_censored: float | None, chosen: bool) -> Dataset:
    """Set aside the variables that hold too little, unless the user has `chosen` them, and count the rest."""
    masks = gaps(data)
    if "missing" in masks and len(data.variables) > 1 and (blank := masks["missing"].all(axis=1)).any():
        if blank.all():
            raise NotApplicable(f"{data.name} has no values in its variables.")
        notice = f"Left out {counted(blank.sum(), 'row')} with no values: {listed(sample_names(data)[blank])}."
        return screen(data.take(np.flatnonzero(~blank)).noting(notice), max_censored, chosen)
    taught = slice(None) if data.held_out is None else ~data.held_out
    share = defaultdict(lambda: np.zeros(len(data.variables)), {k: m[taught].mean(axis=0) for k, m in masks.items()})
    below = share["censored"] + share["halved"] + share["piled"]
    reasons: dict[Any, str] = {}
    if max_censored is not None:
        reasons |= {j: f"{below[j]:.0%} below the limit" for j in np.flatnonzero(below > max_censored + 1e-12)}
    if not chosen and len(data.X) > 2:
        reasons |= dict.fromkeys(np.flatnonzero(share["censored"] + share["missing"] > 1 - 1e-12), "never detected")
        reasons |= {j: f"{share['missing'][j]:.0%} missing" for j in np.flatnonzero(share["missing"] > 0.5)}
    notices = []
    for kind, what in (
        ("halved", "below a stated limit, taken as half of it"),
        ("censored", "below a limit that is not stated, taken as half the smallest training value"),
        ("missing", "missing, taken as the training median"),
        ("piled", "piled on one number, as if a detection limit had been filled in (see --max-censored)"),
    ):
        counts = masks[kind].sum(axis=0) if kind in masks else np.zeros(len(below), int)
        counts[list(reasons)] = 0
        if columns := [f"{data.variables[j]} ({counts[j]})" for j in np.argsort(-counts, kind="stable") if counts[j]]:
            notices.append(f"{counted(counts.sum(), 'value')} {what}: {listed(columns, 12)}.")
    return set_aside(data, reasons).noting(*notices)


def suspicious(data: Dataset) -> list[str]:
    """What a chemist should look at before trusting the table."""
    found = []
    low, high = np.fmin.reduce(data.X), np.fmax.reduce(data.X)
    if len(data.X) > 1 and (low == high).any():
        found.append(f"Constant: {listed(data.variables[low == high])}.")
    twin = first_identical(data.X.T)
    copies = np.flatnonzero((twin != np.arange(len(twin))) & (low < high))
    if copies.size:
        found.append(f"Identical: {listed(f'{data.variables[twin[j]]} = {data.variables[j]}' for j in copies)}.")
    columns = dict(data.reference.items())
    if data.axis is None:
        columns |= dict(zip(data.variables.tolist(), data.X.T, strict=True))
    target = data.numeric_target()
    if target is not None and len(np.unique(target)) > len(target) / 2:  # measured, not set by design
        columns[data.target] = target
    zeros, wild = [], []
    for name, column in columns.items():
        values = np.asarray(column)[~np.isnan(column)]
        positive = values[values > 0]
        if len(positive) < 4 or (values < 0).any():
            continue
        if (values == 0).any() and len(positive) >= len(values) / 2 and positive.min() > positive.std() / 2:
            zeros.append(f"{name} ({(values == 0).sum()})")
        if positive.max() > 200 * np.median(positive):
            wild.append(f"{name} ({positive.max():g} against a median of {np.median(positive):g})")
    found += [f"Exact zeros, which may stand for 'not measured': {listed(zeros)}."] * bool(zeros)
    return found + [f"Perhaps another unit or a lost decimal mark: {listed(wild)}."] * bool(wild)
