"""Labels and reference chemistry from another table, joined on the sample name and never on position."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from chemobench.data.dataset import Dataset
from chemobench.data.grid import Table
from chemobench.data.names import Finder, counted, fold, listed
from chemobench.data.roles import is_reference, not_variables, sample_column
from chemobench.data.values import measurements
from chemobench.errors import InputError


def _keys(names: list[str]) -> list[str]:
    return [re.sub(r"\.(spc|j?dx|jcm|csv|txt|dpt)$", "", fold(name)) for name in names]


def _pairing(data: Dataset, table: Table) -> tuple[int, list[str]]:
    """The table's column of names, and what it is matched with: our sample names, else our groups."""
    if data.samples is None:
        raise InputError(f"{data.name} has no sample names to join {table.source} on. Set --sample.")
    ours = [data.samples.tolist(), *(data.metadata[c].tolist() for c, role in data.aside.items() if role == "group")]
    ours += [] if data.groups is None else [data.groups.tolist()]
    if "file" in data.metadata:
        ours.append([file.rpartition("/")[2] for file in data.metadata["file"]])
    finder = Finder(table.names)
    alike = [finder.find(c) for c, role in data.aside.items() if role in ("sample", "group") or c == "file"]
    columns = [j for j in (*alike, sample_column(table, set())) if j is not None] or [0]
    shared = [
        (np.isin(_keys(names), _keys(table.text(j))).sum(), j, names) for names in ours for j in dict.fromkeys(columns)
    ]
    count, column, names = max(shared, key=lambda option: option[0])
    if not count:
        raise InputError(
            f"No name in {table.source} ({listed(table.text(column), 3)}) is a sample of {data.name} "
            f"({listed(names, 3)}). Rows are joined by name, never by position."
        )
    return column, names


def join(data: Dataset, table: Table, chemistry: bool, decimal: str | None) -> Dataset:
    """Add the table's columns as metadata and, if they are `chemistry` or named ref_*, as reference."""
    column, names = _pairing(data, table)
    others = [j for j in range(len(table.names)) if j != column]
    theirs, text = table.text(column), {j: table.text(j) for j in others}
    row_of: dict[str, int] = {}
    for row, name in enumerate(_keys(theirs)):
        first = row_of.setdefault(name, row) if name else row
        if clash := [j for j in others if fold(text[j][row]) != fold(text[j][first])]:
            raise InputError(f"{table.source} lists {theirs[row]} twice, with different {table.names[clash[0]]}.")
    rows = np.array([row_of.get(name, -1) for name in _keys(names)])
    reasons = not_variables(table, others)
    numeric = [j for j in others if j not in reasons and (chemistry or is_reference(table.names[j]))]
    if chemistry and not numeric:
        raise InputError(f"{table.source} has no columns of numbers to use as reference.")
    values = measurements(table, numeric, theirs, decimal)
    metadata, reference, aside = data.metadata.copy(), data.reference.copy(), dict(data.aside)
    for j in others:
        name, cells = table.names[j], np.array([*text[j], ""])[rows]
        if name in data.variables:
            raise InputError(f"'{name}' is both in {table.source} and a variable of {data.name}. Rename one.")
        if name in metadata:
            own = data.column(name)
            if any(a and b and fold(a) != fold(b) for a, b in zip(own, cells, strict=True)):
                raise InputError(f"{table.source} and {data.name} disagree in the column '{name}'. Rename one.")
            cells = np.where(cells == "", own, cells)
        metadata[name] = pd.Series(cells.tolist(), dtype=str)
        aside.setdefault(name, "group" if fold(name) == "group" else reasons.get(j, "metadata"))
        if j in numeric:
            reference[name], aside[name] = np.r_[values.X[:, numeric.index(j)], np.nan][rows], "reference"
    notices = [*(f"{table.source}: {notice}" for notice in table.notices), *values.notices]
    if absent := sorted({name for name, row in zip(names, rows, strict=True) if row < 0}):
        notices.append(f"{counted(len(absent), 'sample')} not in {table.source}: {listed(absent, 30)}.")
    if spare := sorted(theirs[row] for row in set(row_of.values()) - set(rows.tolist())):
        notices.append(f"{counted(len(spare), 'name')} in {table.source} not in {data.name}: {listed(spare, 30)}.")
    return replace(data, metadata=metadata, reference=reference, aside=aside).noting(*notices)
