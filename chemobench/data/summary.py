"""The one line on what was read and what was set aside."""

from collections import defaultdict

from chemobench.data.dataset import Dataset
from chemobench.data.names import counted, listed
from chemobench.data.roles import BATCH, NAMED, YEAR

OPENING = "Read "
_TRAINING_FLAGS = ("add --group", "check with --batch", "see --max-censored")


def axis_span(data: Dataset) -> str:
    return f"{data.axis[0]:g} to {data.axis[-1]:g} {data.axis_unit}".strip()


def set_aside_by_reason(data: Dataset) -> dict[str, list[str]]:
    """The columns that play no part."""
    columns = defaultdict(list)
    for column, reason in data.aside.items():
        if reason not in ("sample", "group", "reference", NAMED) and column not in (data.target, data.batch):
            columns[reason].append(column)
    return columns


def summary(data: Dataset) -> str:
    n, p = data.X.shape
    span = "" if data.axis is None else f" ({axis_span(data)})"
    parts = [f"{counted(n, 'row')} × {counted(p, 'variable')}{span}"]
    if (groups := data.group_codes().max() + 1) < n:
        parts.append(f"{counted(groups, 'group')} of replicates or identical rows")
    if data.held_out is not None:
        parts.append(counted(data.held_out.sum(), "test row"))
    if data.y is not None:
        parts.append(f"target {data.target}")
    if data.reference.shape[1]:
        parts.append(counted(data.reference.shape[1], "reference column"))
    aside = "; ".join(f"{listed(columns, 6)} ({reason})" for reason, columns in set_aside_by_reason(data).items())
    simulated = " (simulated)" if data.simulated and "simulated" not in data.name else ""
    return f"{OPENING}{data.name}{simulated}: {', '.join(parts)}. Set aside: {aside or 'nothing'}."


def replicate_hints(data: Dataset) -> list[str]:
    """Replicates that are split apart inflate every score, so a column that could name them is pointed out."""
    n = len(data.X)
    if data.groups is not None or (data.samples is not None and len(set(data.samples.tolist())) < n):
        return []
    for column, reason in data.aside.items():
        if reason in ("text", "code", "running number"):
            uses = data.metadata[column].value_counts()
            if len(uses) >= 6 and 2 <= uses.median() <= 6 and uses.max() <= 2 * uses.median():
                return [f"If rows that share a value in {column} are replicates, add --group '{column}'."]
    return []


def batch_hints(data: Dataset) -> list[str]:
    suspects = [
        column
        for column, reason in data.aside.items()
        if reason in (YEAR, BATCH) and column != data.target and data.metadata[column].nunique() > 1
    ]
    if data.batch or not suspects:
        return []
    return [f"{suspects[0]} may be confounded with the target: check with --batch '{suspects[0]}'."]


def about_new_samples(data: Dataset) -> list[str]:
    """The notices, less the summary and the advice that only a training set needs."""
    return [text for text in data.notices[1:] if not any(flag in text for flag in _TRAINING_FLAGS)]
