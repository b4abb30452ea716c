"""Which cells may be compared, and on what."""

import json
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chemobench.errors import InputError, suggest
from chemobench.evaluation.result import AXES, LOWER_IS_BETTER, MAIN_METRIC, CellInfo, CellResult

STEPS = AXES[:-1]
RANKING_METRICS = {
    "classification": ("balanced_accuracy", "accuracy", "kappa", "mcc", "f1", "auc"),
    "regression": ("rmse", "drmsep", "mae", "r2", "rpd"),
    "class_modelling": ("efficiency", "sensitivity", "specificity"),
}


@dataclass(frozen=True, eq=False)
class Contest:
    """The cells of one data set that were scored on the same rows in the same splits, best first."""

    cells: Sequence[CellResult]
    metric: str

    @property
    def best(self) -> CellResult:
        return self.cells[0]

    @property
    def info(self) -> CellInfo:
        return self.best.info

    @property
    def repeated(self) -> bool:
        return self.info.scheme == "repeated"

    @property
    def scores(self) -> list[float]:
        return [cell.metrics[self.metric] for cell in self.cells]


def direction(metric: str) -> int:
    """Times a score, this makes larger better."""
    return -1 if metric in LOWER_IS_BETTER else 1


def data_set(info: CellInfo) -> tuple[str, str, str]:
    return info.dataset, info.target, info.task


def modelled_classes(cell: CellResult) -> tuple[str, ...]:
    return tuple(name for name in cell.info.classes if f"efficiency/{name}" in cell.metrics)


def contests(cells: Sequence[CellResult], metric: str | None = None) -> list[Contest]:
    """Every finished cell whose score is defined. Tasks that lack `metric` keep their main one."""
    known = [name for cell in cells for name in RANKING_METRICS[cell.info.task]]
    if metric and cells and metric not in known:
        raise InputError(f"These results cannot be ranked by '{metric}'. {suggest(metric, known)}")
    paired: dict[tuple[Hashable, ...], dict[str, CellResult]] = {}
    for cell in cells:
        info = cell.info
        name = metric if metric in RANKING_METRICS[info.task] else MAIN_METRIC[info.task]
        if cell.status == "ok" and math.isfinite(cell.metrics.get(name, math.nan)):
            # Models of different classes answer different questions.
            same = (data_set(info), info.data_digest, info.splits_digest, info.scheme, modelled_classes(cell))
            paired.setdefault((*same, name), {})[info.id] = cell
    found = [_ranked(list(members.values()), str(key[-1])) for key, members in paired.items()]
    order = list(dict.fromkeys(data_set(cell.info) for cell in cells))
    return sorted(found, key=lambda contest: (order.index(data_set(contest.info)), not contest.repeated))


def _ranked(cells: list[CellResult], metric: str) -> Contest:
    # Scores that differ by rounding error are a tie, which keeps the order of the sweep.
    cells.sort(key=lambda cell: -direction(metric) * float(f"{cell.metrics[metric]:.10g}"))
    return Contest(cells, metric)


def step_of(parameter: str) -> str:
    """The axis that a dotted name belongs to, or "" for the data set and the settings."""
    prefix, dot, _ = parameter.removeprefix("tune.").partition(".")
    if not dot or prefix in ("dataset", "tuning"):
        return ""
    return prefix if prefix in AXES else "model"


def step_parameters(info: CellInfo, step: str) -> dict[str, Any]:
    return {key: value for key, value in {**info.overrides, **info.parameters}.items() if step_of(key) == step}


def pipeline_key(info: CellInfo, without: str = "") -> str:
    """Equal for cells with the same pipeline, apart from one step or one parameter."""
    steps = {
        step: [info.axes[step], {k: v for k, v in step_parameters(info, step).items() if k != without}]
        for step in STEPS
        if step != without
    }
    return as_key(steps | {key: value for key, value in info.overrides.items() if key.startswith("tuning.")})


def as_key(value: Mapping[str, Any] | Sequence[Any]) -> str:
    return json.dumps(value, sort_keys=True, default=str)
