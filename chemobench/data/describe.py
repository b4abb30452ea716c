"""The facts about a data set that `inspect` lists."""

from collections import Counter

import numpy as np

from chemobench.data.dataset import Dataset
from chemobench.data.labels import clean_labels, sample_names
from chemobench.data.names import counted, listed
from chemobench.data.quality import gaps, suspicious
from chemobench.data.replicates import first_identical
from chemobench.data.roles import NAMED, TEXT, marks_split
from chemobench.data.summary import axis_span, set_aside_by_reason
from chemobench.data.words import numbers_in

_MOST_LEVELS = 12
# Why a column is no variable -> how likely it is to be the target, the likeliest lowest.
_RANKS = {TEXT: 0, "metadata": 0, NAMED: 1, "code": 1, "not in the spectrum": 2, "reference": 3}


def _candidates(data: Dataset) -> dict[str, str]:
    """The columns that could be a target, each with what it holds. The likeliest comes first."""
    groups, found = data.group_codes(), []
    for column in data.metadata:
        reason = data.aside.get(column, "metadata")
        if reason not in _RANKS or column == data.batch or marks_split(column):
            continue
        cells = clean_labels(data.column(column), column)[0]
        known = cells != ""
        labels, codes = np.unique(cells[known], return_inverse=True)
        numbers = numbers_in(labels)
        measured = len(labels) > 2 and reason != "code" and np.isfinite(numbers).all()
        if measured:
            found.append((_RANKS[reason], True, column, f"{numbers.min():g} to {numbers.max():g}"))
        elif len(labels) and (_groups_in_class(codes, groups[known]) > 1).sum() >= max(2, len(labels) / 2):
            found.append((_RANKS[reason], False, column, f"{len(labels)} values"))
    found = [entry for entry in found if entry[0] < _RANKS["reference"]] or found
    return {column: holds for _, _, column, holds in sorted(found, key=lambda entry: entry[:2])}


def _groups_in_class(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.bincount(np.unique(np.column_stack([codes, groups]), axis=0)[:, 0])


def likely_target(data: Dataset) -> str | None:
    return data.target if data.y is not None else next(iter(_candidates(data)), None)


def holds_levels(data: Dataset, column: str) -> bool:
    """Whether a column has a few whole numbers, like classes, that are spaced like amounts: 0, 1, 2, 5, 10."""
    labels = np.unique(clean_labels(data.column(column), column)[0])
    levels = np.sort(numbers_in(labels[labels != ""]))
    return 5 <= len(levels) <= _MOST_LEVELS and not (levels % 1).any() and np.diff(levels).max() > 1


def _target(data: Dataset, groups: np.ndarray) -> list[tuple[str, str]]:
    if data.y is None:
        choices = listed(f"{column} ({holds})" for column, holds in _candidates(data).items())
        return [("Target", f"none named; --target could be {choices}" if choices else "none named")]
    labels, codes, counts = np.unique(data.y, return_inverse=True, return_counts=True)
    if (numbers := data.numeric_target()) is not None and len(labels) > _MOST_LEVELS:
        return [("Target", f"{data.target}: numbers from {numbers.min():g} to {numbers.max():g}")]
    sizes = _groups_in_class(codes, groups)
    order = range(len(labels)) if numbers is None else np.argsort(labels.astype(float))
    classes = [
        f"{labels[k]} ({counts[k]}" + (f" rows, {counted(sizes[k], 'group')})" if sizes[k] < counts[k] else ")")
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
    facts += [("Set aside", f"{listed(names, 30)} ({why})") for why, names in set_aside_by_reason(data).items()]
    facts += [("Suspicious", text) for text in suspicious(data)]
    facts += [("Notice", text) for text in data.notices[1:]]
    return facts + [("Credit", data.credit)] * bool(data.credit)
