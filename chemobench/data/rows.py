"""Choosing and averaging rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chemobench.data.conditions import parse_condition
from chemobench.data.dataset import Dataset
from chemobench.data.names import counted, fold, listed
from chemobench.data.replicates import name_codes, row_digest
from chemobench.errors import InputError, NotApplicable, suggest


def keep_where(data: Dataset, conditions: tuple[str, ...]) -> Dataset:
    keep = np.ones(len(data.X), bool)
    notices = []
    for text in conditions:
        condition = parse_condition(text)
        cells = data.column(condition.column)
        keep &= condition.holds(cells, data.roles.get(condition.column))
        hint = ""
        for value in () if condition.sign[0] in "<>" else condition.values:
            if not replace(condition, sign="==", values=(value,)).holds(cells).any():
                hint = f"No row has '{value}' in {condition.column}. {suggest(value, sorted(set(cells)))}"
                notices.append(hint)
        if not keep.any():
            raise NotApplicable(f"No row of {data.name} has {' and '.join(conditions)}. {hint}".strip())
    if not keep.all():
        notices.append(f"Kept the {keep.sum():,} of {counted(len(keep), 'row')} where {' and '.join(conditions)}.")
        data = data.take(keep)
    return data.noting(*notices)


def omit(data: Dataset, items: tuple[str, ...]) -> Dataset:
    """Leave out samples, or whole groups, by name."""
    if not items:
        return data
    columns = [names for names in (data.samples, data.groups) if names is not None]
    if not columns:
        raise InputError(f"{data.name} has no sample names for --omit. Name their column with --sample.")
    folded = np.array([[fold(name) for name in names.tolist()] for names in columns])
    names = [n.strip() for item in items for n in ([item] if fold(item) in folded else item.split(",")) if n.strip()]
    out = np.zeros(len(data.X), bool)
    for name in names:
        rows = next((same for same in folded == fold(name) if same.any()), None)
        if rows is None:
            raise InputError(f"{data.name} has no sample '{name}' to omit. {suggest(name, columns[0].tolist())}")
        out |= rows
    if out.all():
        raise InputError(f"--omit leaves no row of {data.name}.")
    return data.take(~out).noting(f"Omitted {counted(out.sum(), 'row')} on request: {listed(names, len(names))}.")


def average(data: Dataset) -> Dataset:
    """One row for the replicates of a group that share a target. A mean is over the values that are known."""
    names = data.groups if data.groups is not None else data.samples
    if names is None:
        raise NotApplicable(f"{data.name} has no sample names or groups to average by. Set --group.")
    parts = [name_codes(names), *(name_codes(a.astype(str)) for a in (data.y, data.held_out) if a is not None)]
    _, first, codes = np.unique(np.column_stack(parts), axis=0, return_index=True, return_inverse=True)
    # Sums are taken in an order that the file's own does not affect.
    chemistry = data.reference.to_numpy()
    order = np.argsort([(row_digest(x) + row_digest(r)).hex() for x, r in zip(data.X, chemistry, strict=True)])

    def mean(values: np.ndarray) -> np.ndarray:
        return pd.DataFrame(values[order]).groupby(codes[order]).mean().to_numpy()

    X = mean(data.X)
    metadata = data.metadata.groupby(codes).agg(lambda cells: " + ".join(sorted(set(cells) - {""})))
    averaged = replace(
        data.take(first),
        X=X,
        samples=names[first],
        censored=None if data.censored is None else np.isnan(X) & (mean(data.censored) > 0),
        halved=None if data.halved is None else mean(data.halved) == 1,
        reference=pd.DataFrame(mean(chemistry), columns=data.reference.columns),
        metadata=metadata,
    )
    return averaged.noting(f"Averaged {counted(len(codes), 'row')} into {len(first):,}.")
