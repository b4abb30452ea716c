"""From a table to a Dataset that has all its rows and no target yet."""

import numpy as np
import pandas as pd

from chemobench.data.conditions import parse_condition
from chemobench.data.dataset import Dataset
from chemobench.data.grid import Table
from chemobench.data.labels import merge_spellings
from chemobench.data.names import Finder, counted, key, positions
from chemobench.data.options import ReadOptions, split_pairs
from chemobench.data.roles import NAMED, TEXT, holds_text, is_reference, not_variables, pick, sample_column
from chemobench.data.values import measurements
from chemobench.errors import InputError, NotApplicable, suggest


def named_columns(options: ReadOptions) -> list[str]:
    """The columns to which the options give a part, and which are therefore no variables."""
    single = (options.group, options.sample, options.batch, options.per)
    tested = [parse_condition(text).column for text in options.where]
    return [*options.target, *filter(None, single), *tested, *options.metadata, *split_pairs(options.roles).values()]


def _name_columns(table: Table, options: ReadOptions, finder: Finder) -> tuple[int | None, int | None]:
    """Where the sample names and the groups are."""
    labels = {
        j for name in (*options.target, options.batch, options.per) if name and (j := finder.find(name)) is not None
    }
    sample = finder.find(options.sample) if options.sample else sample_column(table, labels)
    if options.sample and sample is None:
        raise NotApplicable(f"{table.source} has no column '{options.sample}'. {suggest(options.sample, table.names)}")
    group = next((j for j, name in enumerate(table.names) if key(name) == "group" and j not in labels), None)
    return sample, None if options.group else group


def assemble(table: Table, options: ReadOptions, name: str) -> Dataset:
    if not len(table.cells.numbers):
        raise InputError(f"{table.source} has no rows.")
    roles = split_pairs(options.roles)
    finder = Finder(table.names, roles)
    sample, group = _name_columns(table, options, finder)
    aside = {j: NAMED for column in named_columns(options) if (j := finder.find(column)) is not None}
    aside |= {j: "metadata" for j, column in enumerate(table.names) if column in table.attached and j not in aside}
    axis = positions(table.names)[0] if options.variables or options.exclude else np.zeros(0)
    chosen = set(pick(options.variables, finder, axis, table.source))
    excluded = set(pick(options.exclude, finder, axis, table.source))
    reference = [j for j, column in enumerate(table.names) if is_reference(column) and j not in chosen | excluded]
    aside |= dict.fromkeys(excluded, "excluded") | dict.fromkeys(reference, "reference")
    aside |= {j: role for j, role in ((group, "group"), (sample, "sample")) if j is not None and j not in chosen}
    free = [j for j in range(len(table.names)) if j not in aside]
    if chosen:
        aside |= {j: "not chosen" for j in free if j not in chosen}
    else:
        aside |= not_variables(table, free)
    columns = [j for j in free if j not in aside]
    if not columns:
        raise InputError(f"{table.source} has no columns of numbers left to use as variables.")
    aside |= {j: TEXT for j in reference if holds_text(table, j)}
    reference = [j for j in reference if aside[j] != TEXT]

    notices = list(table.notices)
    samples = None
    if sample is not None:
        samples, merged = merge_spellings(np.array(table.text(sample)), table.names[sample])
        notices += merged
        if unnamed := (samples == "").sum():
            notices.append(f"{counted(unnamed, 'row')} without a sample name: each counts as a sample of its own.")
    values = measurements(table, columns, samples, options.decimal)
    chemistry = measurements(table, reference, samples, options.decimal)
    # A stretch of the spectrum that was left out is no metadata.
    spectral = ~np.isnan(axis) if (~np.isnan(axis)).sum() > 50 else np.zeros(len(table.names), bool)
    kept = [j for j in sorted(aside) if not spectral[j] or aside[j] == NAMED]
    return Dataset(
        values.X,
        samples=samples,
        variables=[table.names[j] for j in columns],
        censored=values.censored,
        halved=values.halved,
        reference=pd.DataFrame(chemistry.X, columns=[table.names[j] for j in reference]),
        metadata=pd.DataFrame({table.names[j]: table.text(j) for j in kept}, dtype=str),
        name=name,
        axis_unit=table.axis_unit,
        signal_unit=table.signal_unit,
        notices=notices + values.notices + chemistry.notices,
        roles=roles,
        aside={table.names[j]: aside[j] for j in sorted(aside)},
    )
