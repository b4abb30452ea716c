"""From a cell, planned or stored, to its model."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chemobench.data.dataset import Dataset
from chemobench.errors import InputError
from chemobench.evaluation.refit import Chain, preprocessing, refit
from chemobench.evaluation.result import CellInfo, CellResult, labels
from chemobench.model.fitted import Model
from chemobench.stats.outliers import find_domain
from chemobench.sweep.cells import Cell
from chemobench.sweep.describe import plain
from chemobench.sweep.identity import versions
from chemobench.sweep.plan import plan
from chemobench.sweep.tasks import one_thread


def require_ok(result: CellResult) -> None:
    if result.status != "ok":
        what = "failed" if result.status == "failed" else "was skipped"
        raise InputError(f"Cell {result.info.id} {what}, so it has no model: {result.reason}")


def fit_cell(cell: Cell, result: CellResult) -> Model:
    """Fitted to all rows. `result` is the cell's validation."""
    require_ok(result)
    if isinstance(cell.work, str):
        raise InputError(f"This cell can no longer run: {cell.work}")
    problem, trial, data = cell.work.problem, cell.work.trial, cell.work.problem.data
    with one_thread():
        fits = refit(problem, trial, cell.info.settings["seed"])
        prepared = preprocessing(problem, fits[0].steps)
        domain = find_domain(prepared.transform(problem.values).item(0, 0), problem.groups, data.axis is None)
    whose = [f" of {problem.classes[code]}" for code in trial.modelled] or [""]
    notes = [f"Warning: {message}" for message in sorted(set().union(*(fit.warnings for fit in fits)))[:3]]
    if domain is None:
        notes.append("There are too few independent samples to flag unusual ones.")
    if cell.info.id != result.info.id and cell.info.dataset == result.info.dataset:
        notes.append("Code or library versions have changed since the run. Run it again for current scores.")
    about = {
        "label": labels([result.info])[result.info.id],
        "cell": result.info.id,
        "run_id": result.run_id,
        "dataset": result.info.dataset,
        "samples": len(problem.y),
        "axes": dict(cell.info.axes),
        "parameters": plain(cell.info.parameters),
        "chosen": {
            key + suffix: plain(value)
            for fit, suffix in zip(fits, whose, strict=True)
            for key, value in fit.chosen.items()
        },
        "versions": dict(versions()),
        "notes": notes,
    }
    model = Model(
        target=data.target,
        classes=problem.classes,
        modelled=trial.modelled,
        variables=tuple(data.variables.tolist()),
        axis=data.axis,
        axis_unit=data.axis_unit,
        signal_unit=data.signal_unit,
        chains=tuple(fit.chain for fit in fits),
        preprocessing=prepared,
        domain=domain,
        about=about,
    )
    # Weights that are unequal and irrational keep it off any boundary that symmetric data would put it on.
    weights = np.sqrt(np.arange(2, len(problem.y) + 2))
    filled = Chain(prepared.maps[:1]).transform(problem.values).item(0, 0)
    sample = np.average(filled, axis=0, weights=weights)[None]
    return replace(model, witness=(sample, *model.outputs(sample)))


def planned_again(info: CellInfo, data: Any = None, config_dirs: Iterable[str | Path] = ()) -> Cell:
    """A stored cell, ready to run. `data` stands in for a file that has moved, or for a Python object."""
    grid = dict(info.grid)
    options = dict(grid["dataset"])
    if isinstance(data, Dataset):
        grid["dataset"] = data
    elif data is not None:
        grid["dataset"] = {"target": info.target} | _moved(options, data)
    elif os.path.isabs(source := options.get("source", "")) and not os.path.exists(source):
        raise InputError(f"The run's data is no longer at {source}. Name its new place with --data.")
    try:
        cells = plan(grid, (), config_dirs).cells
    except InputError as error:
        own = "" if config_dirs or not _is_users_method(str(error)) else " If it is yours, add --config-dir."
        raise InputError(f"{error}{own}") from None
    cell = next((cell for cell in cells if cell.info.data_digest == info.data_digest), None)
    if cell is None:
        raise InputError(
            f"The data of {info.dataset} has changed since this run, so its scores do not describe such a model. "
            "Name the original with --data, or run the cell again."
        )
    now = plain(cell.info.parameters)
    if changed := [key for key, value in info.parameters.items() if now.get(key, value) != value]:
        key = changed[0]
        raise InputError(
            f"{key} was {info.parameters[key]} in this run, but is now {now[key]}. "
            "Name the run's own YAML files with --config-dir, or run the cell again."
        )
    return cell


def _is_users_method(message: str) -> bool:
    return message.startswith("There is no ") or "Error loading" in message


def _moved(options: dict[str, Any], source: Any) -> dict[str, Any]:
    """Tables that were beside the data, and are gone, have moved with it."""
    moved = options | {"source": source}
    if "source" in options and isinstance(source, str | os.PathLike):
        old, new = Path(options["source"]), Path(source).expanduser().absolute()
        for key in {"labels", "reference", "test"} & set(options):
            path = Path(options[key])
            if str(path).startswith(f"{old}:"):  # a sheet of the same workbook
                moved[key] = f"{new}{str(path).removeprefix(str(old))}"
            elif not path.exists() and path.is_relative_to(old.parent):
                moved[key] = str(new.parent / path.relative_to(old.parent))
    return moved
