"""A cell in plain values, for the store, the methods paragraph and the file that repeats it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chemobench.data.dataset import Dataset
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.result import CellInfo, Task
from chemobench.sweep.catalog import MODEL_AXES, Option
from chemobench.sweep.datasets import Unavailable
from chemobench.sweep.grammar import Grid, Interval
from chemobench.sweep.identity import versions
from chemobench.sweep.pipelines import Recipe


def plain(value: Any) -> Any:
    """What JSON and YAML can hold. An estimator becomes the `_target_` block that builds it."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if hasattr(value, "get_params") and not isinstance(value, type):
        return {"_target_": _path(type(value)), **plain(value.get_params(deep=False))}
    if hasattr(value, "__qualname__"):
        return {"_target_": "hydra.utils.get_object", "path": _path(value)}
    return str(value) if isinstance(value, Interval) else type(value).__name__


def _path(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def _one(value: Any) -> Any:
    """A single value in a grid, where a bare list would be a sweep."""
    return [value] if isinstance(value, list) else value


def planned(
    data: Dataset | Unavailable,
    recipe: Recipe,
    validation: Option,
    validation_parameters: Mapping[str, Any],
    settings: Mapping[str, Any],
    grid: Grid,
) -> CellInfo:
    """All that is known before the data are prepared."""
    options = [*recipe.options, ("validation", validation)]
    by_axis = {axis: [option for own, option in options if own == axis] for axis, _ in options}
    given = plain({**recipe.parameters, **validation_parameters})
    tuned = {
        key: str(values[0]) if isinstance(values[0], Interval) else plain(values)
        for key, values in recipe.space.items()
    }
    tuning = {f"tuning.{name}": value for name, value in recipe.tuning.items()}
    parameters = {
        f"{axis}.{name}": plain(value)
        for axis, option in options
        for name, value in option.parameters.items()
        if name in option.shown or (not option.shown and not hasattr(value, "get_params") and name != "steps")
    }
    parameters = {key: value for key, value in (parameters | given).items() if key not in tuned}
    if tuned:
        parameters |= {f"tune.{key}": values for key, values in tuned.items()}
        parameters |= {"tuning.folds": recipe.inner.folds, "tuning.rule": recipe.inner.rule} | tuning
    asked = {f"tune.{key}": tuned[key] for key in recipe.tune}
    swept = {key: value for key, value in settings.items() if len(grid[key]) > 1}
    names = {key: str(grid[key][0]) for key in ("part", "title") if key in grid}

    specs = {axis: [plain(o.estimator if o.spec is None else o.spec) for o in chain] for axis, chain in by_axis.items()}
    repeat = {"dataset": plain(data.options) if isinstance(data, Dataset) else {"name": data.name}}
    repeat |= {axis: chain[0] if len(chain) == 1 else [chain] for axis, chain in specs.items()}
    repeat |= {key: _one(value) for key, value in given.items()} | asked | tuning | dict(settings) | names

    model_axis, model = recipe.options[-1]
    task: Task = "class_modelling" if getattr(model.estimator, "one_class", False) else "classification"
    info = CellInfo(
        id="",
        dataset=data.name,
        target=data.target,
        task="regression" if model_axis == "regressor" else task,
        axes={_axis(axis): "+".join(option.name for option in chain) for axis, chain in by_axis.items()},
        overrides=given | asked | tuning | swept,
        parameters=parameters,
        settings=dict(settings),
        grid=repeat,
        part=names.get("part", ""),
        title=names.get("title", ""),
        methods=[
            {
                "axis": _axis(axis),
                "name": o.name,
                "title": o.about.get("title", o.name),
                "cite": list(o.about.get("cite", [])),
            }
            for axis, o in options
            if o.estimator is not None
        ],
        versions=versions(),
    )
    if isinstance(data, Unavailable):
        return info
    return replace(
        info, simulated=data.simulated, credit=data.credit, notices=tuple(data.notices), axis_unit=data.axis_unit
    )


def _axis(axis: str) -> str:
    return "model" if axis in MODEL_AXES else axis


def on_problem(info: CellInfo, problem: Problem) -> CellInfo:
    n, p = problem.data.X.shape
    return replace(
        info,
        classes=problem.classes,
        n_samples=n,
        n_groups=problem.n_groups,
        n_variables=p,
        data_digest=problem.digest,
        notices=(*info.notices, *problem.notices),
    )
