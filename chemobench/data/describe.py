"""The facts about a data set that `inspect` lists."""

from collections import Counter

import numpy as np

from chemobench.data.dataset import Dataset
from chemobench.data.labels import clean_labels, sample_names
from chemobench.data.names import counted, listed
from chemobench.data.quality import gaps, suspicious
from chemobench.data.replicates import first_identical
from chemobench.data.roles import BATCH, YEAR
from chemobench.data.summary import axis_span, set_aside_by_reason

_MOST_LEVELS = 12


def _candidates(data: Dataset) -> dict[str, int]:
    """The columns that could be classes, each with its number of them. Text comes first."""
    columns = [
        c for c in data.metadata if data.aside.get(c) not in ("sample", "group", "reference", YEAR, BATCH)
    ]
    columns.sort(key=lambda column: data.aside.get(column) not in ("text", "metadata"))
    levels = {column: len(set(clean_labels(data.column(column), column)[0]) - {""}) for column in columns}
    return {column: count for column, count in levels.items() if 2 <= count <= len(data.X) / 2}


def likely_target(data: Dataset) -> str | None:
    return data.target if data.y is not None else next(iter(_candidates(data)), None)


def _target(data: Dataset, groups: np.ndarray) -> list[tuple[str, str]]:
    if data.y is None:
        choices = listed(f"{column} ({count} values)" for column, count in _candidates(data).items())
        return [("Target", f"none named; --target could be {choices}" if choices else "none named")]
    labels, codes, counts = np.unique(data.y, return_inverse=True, return_counts=True)
    if (numbers := data.numeric_target()) is not None and len(labels) > _MOST_LEVELS:
        return [("Target", f"{data.target}: numbers from {numbers.min():g} to {numbers.max():g}")]
    sizes = np.bincount(np.unique(np.column_stack([codes, groups]), axis=0)[:, 0])
    order = range(len(labels)) if numbers is None else np.argsort(labels.astype(float))
    classes = [
        f"{labels[k]} ({counts[k]}"
        + (f" rows, {counted(sizes[k], 'group')})" if sizes[k] < counts[k] else ")")
        for k in order
    ]
    facts = [("Target", data.target), ("Classes", listed(classes, 30))]
    if (sizes == 1).any():
        facts.append(("Too small", f"{listed(labels[sizes == 1])}: a class of one group cannot be validated"))
    return facts


def describe(data: Dataset) -> list[tuple[str, str]]:
    """Headings, each with a line of text."""
    n, p = data.X.shape
    role = {reason: column for column, reason in data.aside.items()}
    groups, names = data.group_codes(), sample_names(data)
    sizes = np.bincount(groups)
    span = f"{sizes.min()} to {sizes.max()} rows" if np.ptp(sizes) else counted(sizes[0], "row")
    twin = first_identical(data.X)
    copies = [f"{names[twin[row]]} = {names[row]}" for row in np.flatnonzero(twin != np.arange(n))]
    count = Counter({kind: int(mask.sum()) for kind, mask in gaps(data).items()})
    named = "" if data.samples is None else f", named by '{role.get('sample', 'sample')}': {listed(names, 3)}"
    facts = [
        ("Rows", f"{n:,}{named}"),
        ("Variables", f"{p:,}: {listed(data.variables, 40) if data.axis is None else axis_span(data)}"),
        *_target(data, groups),
        ("Groups", f"{len(sizes):,} of {span}" + (f", by '{role['group']}'" if "group" in role else "")),
        ("Duplicates", f"{len(copies)}: {listed(copies, 5)}" if copies else "none"),
        ("Missing", counted(count["missing"], "value")),
        ("Censored", f"{count['censored'] + count['halved']} as text, {count['piled']} piled on one number"),
    ]
    facts += [("Reference", listed(data.reference.columns, 20))] * bool(data.reference.shape[1])
    facts += [("Batch", data.batch)] if data.batch else []
    facts += [
        ("Set aside", f"{listed(names, 30)} ({why})") for why, names in set_aside_by_reason(data).items()
    ]
    facts += [("Suspicious", text) for text in suspicious(data)]
    facts += [("Notice", text) for text in data.notices[1:]]
    return facts + [("Credit", data.credit)] * bool(data.credit)
