"""The Python interface: `load`, and `benchmark`, which sweeps, stores and reports."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from chemobench.data.export import csv_bytes
from chemobench.data.load import load
from chemobench.errors import InputError, RunError
from chemobench.evaluation.result import CellResult, SweepRecord
from chemobench.report.files import write_files
from chemobench.report.results import predictions_table, results_table
from chemobench.stats.contests import contests
from chemobench.sweep import runner
from chemobench.sweep.analyses import Request, analyse
from chemobench.sweep.cells import Cell
from chemobench.sweep.plan import Sweep, plan

if TYPE_CHECKING:
    from chemobench.model.fitted import Model
    from chemobench.tracking.store import Store

__all__ = ["Results", "benchmark", "execute", "fit", "load"]

_ALL_FIGURES_UP_TO, _BEST = 50, 5

Progress = Callable[[float, int], None]  # the share of the work that is done, and the number of cells


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    cells: Sequence[CellResult]  # in the grid's order
    record: SweepRecord
    reused: int = 0  # cells that were in the store already
    stored_report: str = ""  # where the sweep's report is
    planned: Sequence[Cell] = ()  # what `fit` needs of each cell

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per cell."""
        return results_table(self.cells)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row per held-out prediction."""
        return predictions_table(self.cells)

    def write(self, out: str | Path) -> None:
        """Write results.csv and predictions.csv into a folder."""
        tables = {"results.csv": self.table, "predictions.csv": self.predictions}
        write_files({name: csv_bytes(table) for name, table in tables.items()}, Path(out))

    def report(self, out: str | Path = "report", metric: str | None = None) -> Path:
        """Write the report and a manuscript's files into a folder. Returns the page's path."""
        from chemobench.report.build import report_files, write_report

        write_report(report_files(self.cells, [self.record], metric), Path(out))
        return Path(out) / "report.html"

    def fit(self, cell: str | None = None) -> "Model":
        """A cell fitted to all rows. Name it by its `cell` or `run_id`, or the start of one. Default: the best."""
        from chemobench.model.build import fit_cell

        if cell is None:
            found = [contest.best for contest in contests(self.cells)]
        else:
            found = [c for c in self.cells if any(i and i.startswith(cell) for i in (c.info.id, c.run_id))]
        if len(found) != 1:
            asked = "are the best of a data set" if cell is None else f"have the id '{cell}'"
            raise InputError(f"{len(found)} cells {asked}. Name one from the table's `cell` column.")
        return fit_cell(next(one for one in self.planned if one.info.id == found[0].info.id), found[0])

    def __repr__(self) -> str:
        statuses = pd.Series([cell.status for cell in self.cells]).value_counts()
        return f"Results({', '.join(f'{count} {status}' for status, count in statuses.items())})"


def benchmark(
    data: Any = None,
    *,
    overrides: Iterable[str] = (),
    track: bool = True,
    store: str | Path | None = None,
    force: bool = False,
    config_dir: str | Path | Sequence[str | Path] = (),
    **config: Any,
) -> Results:
    """Run every combination of the given options, and return the results.

    `data` is a Dataset, a built-in name or a list of them. The keywords are the axes (`reducer`, `classifier`,
    `validation`...), the settings (`permutations`, `seed`, `jobs`...) and `experiment`; a list sweeps, and a method
    is a name or an estimator. `overrides` are texts as on the command line, such as "reducer.n_components=2,3".
    With `track`, each cell is stored in MLflow and those already there are reused, unless `force`.
    """
    values = config if data is None else {"dataset": data} | config
    values = {key: os.fspath(value) if isinstance(value, Path) else value for key, value in values.items()}
    folders = [config_dir] if isinstance(config_dir, str | Path) else config_dir
    sweep = checked_plan(values, [overrides] if isinstance(overrides, str) else overrides, folders)
    return execute(sweep, open_store(store) if track else None, force)


def fit(
    run_id: str,
    out: str | Path,
    *,
    store: str | Path | None = None,
    data: Any = None,
    config_dir: str | Path | Sequence[str | Path] = (),
) -> "Model":
    """Fit a stored cell to all rows, save the model as `out`, and log it in MLflow, at `about["uri"]`.

    `data` is the run's file if that has moved, or its Dataset if it had none.
    """
    from chemobench.model.build import fit_cell, planned_again, require_ok
    from chemobench.tracking.model import log_model
    from chemobench.tracking.store import Store

    opened = Store(store, create=False)
    require_ok(result := opened.get(run_id))
    folders = [config_dir] if isinstance(config_dir, str | Path) else config_dir
    model = fit_cell(planned_again(result.info, data, folders), result)
    model.save(out)
    try:
        return replace(model, about={**model.about, "uri": log_model(opened, model, Path(out))})
    except RunError as error:
        raise RunError(f"The model is saved as {out}, but not logged. {error}") from None


def checked_plan(
    values: Mapping[str, Any], overrides: Iterable[str] = (), config_dirs: Iterable[str | Path] = ()
) -> Sweep:
    """The sweep's plan. A mistake in its outputs is raised now, before anything runs."""
    sweep = plan(values, overrides, config_dirs)
    _requests(sweep)
    return sweep


def _requests(sweep: Sweep) -> list[Request]:
    if not sweep.experiment.outputs:
        return []
    from chemobench.report.outputs import requests

    return requests(sweep.experiment.outputs, [cell.info for cell in sweep.cells])


def open_store(location: str | Path | None) -> "Store":
    from chemobench.tracking.store import Store

    return Store(location, defer=True)


def execute(sweep: Sweep, store: "Store | None", force: bool = False, progress: Progress | None = None) -> Results:
    """Compute the cells that the store lacks, storing each as soon as it is complete."""
    settings, names = sweep.experiment.settings, sweep.labels
    every_figure = settings.figures == "all" or (settings.figures == "auto" and len(sweep.cells) <= _ALL_FIGURES_UP_TO)
    found = store.finished(settings.name, names) if store and not force else {}
    reused = len(found)

    def advance(share: float) -> None:
        if store:
            store.ready()  # a new one takes seconds to build, and by now the workers are busy
        if progress:
            progress(share, len(found))

    drawn = set()
    for result in runner.run([cell for cell in sweep.cells if cell.info.id not in found], settings, advance):
        if store:
            store.ready()
            files = _figures(result) if every_figure else {}
            result = store.save(settings.name, result, names[result.info.id], files, replace=force)
            drawn |= {result.info.id} if every_figure else set()
        found[result.info.id] = result
    advance(1.0)
    # A reused cell takes this sweep's names for it.
    cells = [replace(found[cell.info.id], info=cell.info) for cell in sweep.cells]
    study = (sweep.experiment.description, sweep.experiment.outputs, analyse(sweep.cells, _requests(sweep)))
    record = SweepRecord(settings.name, list(names), *study)
    results = Results(cells, record, reused, planned=sweep.cells)
    if store is None:
        return results
    ranked = contests(cells)
    if settings.figures != "none":
        for cell in cells if every_figure else [cell for contest in ranked for cell in contest.cells[:_BEST]]:
            if cell.status == "ok" and cell.info.id not in drawn and not store.files(cell.run_id, "figures"):
                store.attach(cell.run_id, _figures(cell))
    wanted = settings.figures != "none" if settings.report == "auto" else settings.report
    files = _report(results) if wanted and ranked else {}
    return replace(
        results, stored_report=store.save_sweep(record, (ranked[0].best if ranked else cells[0]).run_id, files)
    )


def _figures(result: CellResult) -> Mapping[str, bytes]:
    from chemobench.report.cell_figures import cell_figures

    return cell_figures(result)


def _report(results: Results) -> Mapping[str, bytes]:
    from chemobench.report.build import report_files

    files = report_files(results.cells, [results.record], exports=False)
    return {f"report/{path}": content for path, content in files.items()}
