"""The options that apply to any Dataset, wherever it came from: its columns, its rows and its target."""

from dataclasses import replace
from typing import Any

import numpy as np

from chemobench.data import labels, rows
from chemobench.data.assemble import named_columns
from chemobench.data.dataset import Dataset
from chemobench.data.names import Finder
from chemobench.data.options import ReadOptions, split_pairs
from chemobench.data.quality import screen, set_aside
from chemobench.data.roles import NAMED, pick, recodes
from chemobench.data.summary import batch_hints, replicate_hints, summary
from chemobench.data.words import numbers_in
from chemobench.errors import NotApplicable


def choose_columns(data: Dataset, options: ReadOptions) -> Dataset:
    """Apply the options on columns to a Dataset whose variables are already settled."""
    metadata = data.metadata.assign(**{c: v for c, v in data.reference.items() if c not in data.metadata})
    if data.y is not None and data.target not in metadata:
        metadata[data.target] = data.y
    data = replace(data, metadata=metadata, roles={**data.roles, **split_pairs(options.roles)})
    p = len(data.variables)
    finder = Finder([*data.variables, *data.metadata.columns], data.roles)
    axis = np.full(len(finder.names), np.nan)
    axis[:p] = np.nan if data.axis is None else data.axis
    reasons = {}
    if options.variables:
        chosen = set(pick(options.variables, finder, axis, data.name))
        if max(chosen, default=0) >= p:
            raise NotApplicable(f"'{finder.names[max(chosen)]}' is no variable of {data.name}.")
        reasons = {j: "not chosen" for j in range(p) if j not in chosen}
    excluded = pick(options.exclude, finder, axis, data.name)
    reasons |= {j: "excluded" for j in excluded if j < p}
    reasons |= {j: NAMED for name in named_columns(options) if (j := finder.find(name)) is not None and j < p}
    reference = data.reference.drop(columns=[finder.names[j] for j in excluded], errors="ignore")
    return set_aside(replace(data, reference=reference), reasons)


def without_recodings(data: Dataset, target: str) -> Dataset:
    """Set aside the variables that are the target under another name."""
    column = data.column_name(target)
    cells, _ = labels.clean_labels(data.column(column), column)
    known = slice(None) if (cells != "").all() else cells != ""
    found = recodes(data.X[known], cells[known], numbers_in(cells[known]))
    # If most variables follow the target exactly, they are data without noise.
    found &= found.mean() <= 0.5 and data.axis is None
    return set_aside(data, dict.fromkeys(np.flatnonzero(found).tolist(), f"restates {column}"))


def refine(data: Dataset, options: ReadOptions, recipe: dict[str, Any]) -> list[Dataset]:
    """The data sets for at most one target. `recipe` is what reads them again."""
    target = data.column_name(options.target[0]) if options.target else None
    per = data.column_name(options.per) if options.per else None
    batch = data.column_name(options.batch) if options.batch else data.batch
    for column in named_columns(options):
        data.column_name(column)
    group = data.column_name(options.group) if options.group else None
    if data.groups is None:
        group = group or next((column for column, role in data.aside.items() if role == "group"), None)
    if group:
        data = labels.with_groups(data, group)
    used = [column for column in dict.fromkeys((target, per, batch)) if column]
    for column in used:
        cells, notices = labels.clean_labels(data.column(column), column)
        if not np.array_equal(cells, data.column(column)):
            data = labels.with_column(data, column, cells).noting(*notices)
    renamed = target or (data.target if data.y is not None and options.relabel else None)
    data = labels.relabel(data, split_pairs(options.relabel), [renamed] if renamed else [])
    data = rows.keep_where(rows.omit(data, options.omit), options.where)
    if renamed:
        data = labels.with_target(data, renamed)
    if options.remainder_of is not None:
        data = labels.as_remainder(data, options.remainder_of)
    duplicates = recipe.get("duplicates", data.duplicates)
    aside = {**data.aside, **{column: NAMED for column in used if data.aside.get(column) != "reference"}}
    data = replace(
        data, name=options.name or data.name, batch=batch, duplicates=duplicates, aside=aside, options=recipe
    )
    return [_finish(part, options) for part in (_split(data, per) if per else [data])]


def _split(data: Dataset, column: str) -> list[Dataset]:
    cells = data.column(column)
    if blank := (cells == "").sum():
        data = data.noting(f"Rows with no {column} are in none of its data sets: {blank}.")
    if blank == len(cells):
        raise NotApplicable(f"The column '{column}' of {data.name} is empty.")
    parts = []
    for value in sorted(set(cells.tolist()) - {""}):
        where = list(dict.fromkeys([*data.options.get("where", ()), f'`{column}`=="{value}"']))
        part = data.take(cells == value)
        parts.append(replace(part, name=f"{data.name} {value}", options={**data.options, "where": where}))
    return parts


def _finish(data: Dataset, options: ReadOptions) -> Dataset:
    if data.held_out is not None and len(set(data.held_out)) < 2:
        side = "training" if data.held_out.all() else "test"
        raise NotApplicable(f"No {side} row of {data.name} is left. Each needs a target and must pass --where.")
    if options.average:
        data = rows.average(data)
    data = screen(data, options.max_censored, chosen=bool(options.variables))
    notices = [summary(data), *data.notices, *replicate_hints(data), *batch_hints(data)]
    return replace(data, notices=tuple(dict.fromkeys(notices)))
