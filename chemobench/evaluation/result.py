"""What an evaluated cell leaves behind: plain values and tables, which the store keeps whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

Task = Literal["classification", "regression", "class_modelling"]
Status = Literal["ok", "skipped", "failed"]

AXES = ("preprocess", "scale", "selector", "reducer", "model", "validation")
MAIN_METRIC = {"classification": "balanced_accuracy", "regression": "rmse", "class_modelling": "efficiency"}
LOWER_IS_BETTER = frozenset({"rmse", "drmsep", "mae"})


@dataclass(frozen=True)
class CellInfo:
    """What a cell is. Every field survives JSON."""

    id: str  # hash of the resolved config, the data's content, and the code and library versions
    dataset: str
    target: str
    task: Task
    axes: Mapping[str, str]  # the option on each of AXES; a chain is joined by "+"
    overrides: Mapping[str, Any] = field(default_factory=dict)  # what the user set, by dotted name
    parameters: Mapping[str, Any] = field(default_factory=dict)  # everything resolved, by dotted name
    settings: Mapping[str, Any] = field(default_factory=dict)  # seed, permutations, importance, audit
    grid: Mapping[str, Any] = field(default_factory=dict)  # an experiment's grid that runs just this cell
    part: str = ""  # the name of the experiment's grid that it came from
    title: str = ""  # what the experiment calls this pipeline, such as "LDA-sub"
    methods: Sequence[Mapping[str, Any]] = ()  # per step and the validation: axis, name, title, cite
    classes: Sequence[str] = ()
    n_samples: int = 0
    n_groups: int = 0
    n_variables: int = 0
    axis_unit: str = ""
    data_digest: str = ""
    splits_digest: str = ""
    # "repeated": random splits, which the corrected t-test applies to. "one_pass": each row is
    # held out at most once, and metrics come from the pooled predictions.
    scheme: Literal["repeated", "one_pass"] = "repeated"
    simulated: bool = False
    credit: str = ""
    notices: Sequence[str] = ()  # what was read and set aside
    versions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CellResult:
    """A cell's outcome. docs/results.md lists the metrics and the tables."""

    info: CellInfo
    status: Status = "ok"
    reason: str = ""  # why it was skipped, or the error in one line
    traceback: str = ""
    notes: Sequence[str] = ()  # such as a capped component count, or why there is no permutation test
    metrics: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    run_id: str = ""


@dataclass(frozen=True)
class SweepRecord:
    """What belongs to a sweep as a whole and to none of its cells."""

    name: str
    cells: Sequence[str]  # their ids
    description: str = ""
    outputs: Sequence[Mapping[str, Any]] = ()  # the study's tables and figures: `kind`, then its options
    tables: Mapping[str, Mapping[str, pd.DataFrame]] = field(default_factory=dict)  # by data set, then name


def labels(cells: Sequence[CellInfo]) -> dict[str, str]:
    """Short names by cell id, which spell out only what tells the cells of one data set apart."""
    varying: dict[str, set[str]] = {}
    seen: dict[tuple[str, str], Any] = {}
    overridden = {key for cell in cells for key in cell.overrides}
    for cell in cells:
        # One that was left at its default differs from one that was set.
        values = {key: cell.parameters[key] for key in overridden if key in cell.parameters}
        for key, value in {**cell.axes, **values, **cell.overrides}.items():
            if seen.setdefault((cell.dataset, key), value) != value:
                varying.setdefault(cell.dataset, set()).add(key)

    def label(cell: CellInfo) -> str:
        varies = varying.get(cell.dataset, set())
        shown = [axis for axis in AXES[:-1] if axis in varies or axis in ("selector", "reducer", "model")]
        steps = [cell.axes[axis] for axis in shown if cell.axes[axis] != "none"]
        details = [f"{key.split('.', 1)[-1]}={value}" for key, value in cell.overrides.items() if key in varies]
        if cell.title:
            steps, details = [cell.title], []
        if "validation" in varies:
            details.append(cell.axes["validation"])
        return " → ".join(steps) + (f" ({', '.join(details)})" if details else "")

    return {cell.id: label(cell) for cell in cells}
