"""The store: one MLflow experiment per name, and in it one run per cell.

Of a cell's complete runs the newest counts, and a run is deleted only in favour of a newer, complete one.
So writers that share no lock still agree, and a kill at any moment loses nothing.
"""

import dataclasses
import json
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING
from urllib.parse import unquote

from chemobench.errors import InputError, suggest
from chemobench.evaluation.result import CellInfo, CellResult, SweepRecord
from chemobench.tracking import codec, display, shelf
from chemobench.tracking.backend import FORMAT_TAG, Backend, Entry, Experiment, Missing, Run, now
from chemobench.tracking.folder import Folder, local_path

if TYPE_CHECKING:
    from mlflow import MlflowClient

_USED_TAG = "chemobench.used"
_NO_FILES: Mapping[str, bytes] = MappingProxyType({})


def _backend(location: str | Path | None) -> Backend:
    text = str(location or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns")
    if re.match(r"(https?|(postgresql|mysql|mssql)(\+\w+)?)://", text):
        from chemobench.tracking.remote import Remote

        return Remote(text)
    if text.startswith("sqlite:///"):
        return Folder(Path(unquote(text.removeprefix("sqlite:///").partition("?")[0])))
    if re.match(r"(?!file:)[A-Za-z][\w+-]+:/|databricks$", text):
        raise InputError("A store is a folder, or an http, https, sqlite, postgresql, mysql or mssql URL.")
    path = local_path(text).expanduser()
    return Folder(path if path.suffix == ".db" and path.is_file() else path / "mlflow.db")


def _newest(runs: Iterable[Run]) -> Run | None:
    return max((run for run in runs if run.complete), default=None)


class Store:
    """Results in a folder, on an MLflow server or in a database. docs/store.md describes the layout."""

    def __init__(self, location: str | Path | None = None, create: bool = True, defer: bool = False) -> None:
        """With `defer`, a new store is built by the first call of `ready`, so that a sweep can start meanwhile."""
        self.backend = _backend(location)
        self.location = self.backend.location
        self._last_used, self._opened = "", False
        if not (defer and self.backend.is_new()):
            self.ready(create)

    def ready(self, create: bool = True) -> None:
        if not self._opened:
            with self.backend.guard("open"):
                self.backend.open(create)
            self._opened = True

    def __repr__(self) -> str:
        return f"Store({self.location!r})"

    @cached_property
    def client(self) -> "MlflowClient":
        """MLflow's own client for this store. Use it inside `store.backend.guard(...)`."""
        with self.backend.guard("open"):
            return self.backend.client()

    def names(self) -> list[str]:
        """The experiments that chemobench wrote, the most recently used last."""
        with self.backend.guard("read"):
            return [experiment.name for experiment in self._experiments()]

    def experiment(self, name: str) -> Experiment:
        with self.backend.guard("read"):
            if (experiment := self._find(name)) and FORMAT_TAG in experiment.tags:
                return experiment
        hint = suggest(name, self.names()) or "It is empty."
        raise InputError(f"The store at {self.location} has no experiment '{name}'. {hint}")

    def finished(self, name: str, ids: Iterable[str]) -> dict[str, CellResult]:
        """Those of these cells that need not be computed again, by id."""
        found = {}
        with self.backend.guard("read"):
            if not self._opened or not (experiment := self._find(name)):
                return {}
            cells = self._cells(experiment)
            for cell in ids:
                if (result := self._counted(cells.get(cell, []))) and result.status != "failed":
                    found[cell] = result
                    if len(cells[cell]) > 1:  # a writer was killed before it had tidied up
                        with self.backend.lock():
                            self._settle(name, cell)
        return found

    def load(self, name: str) -> list[CellResult]:
        """Every cell of an experiment, the failed ones too, oldest first."""
        with self.backend.guard("read"):
            cells = self._cells(self.experiment(name)).values()
            return [result for runs in cells if (result := self._counted(runs))]

    def get(self, run_id: str) -> CellResult:
        """A cell by the id of its run or by its own, or by the start of either."""
        found: dict[str, CellResult] = {}  # by cell: the same one in two experiments is one answer
        with self.backend.guard("read"):
            if re.fullmatch(r"[0-9a-f]{32}", run_id) and (run := self.backend.run(run_id)):
                # A printed id still leads to its cell after the run has been replaced.
                matches = [self.backend.runs(run.experiment_id, run.cell)]
            else:
                cells = [runs for each in self._experiments() for runs in self._cells(each).values()]
                matches = [runs for runs in cells if runs[0].cell == run_id] or [
                    runs for runs in cells if any(i.startswith(run_id) for r in runs for i in (r.id, r.cell))
                ]
            for runs in matches if run_id else []:
                result = self._counted(runs)
                if result and (result.status != "failed" or result.info.id not in found):
                    found[result.info.id] = result
        if not found:
            raise InputError(f"The store at {self.location} has no run or cell '{run_id}'.")
        if len(found) > 1:
            raise InputError(f"'{run_id}' fits {len(found)} runs. Give more of the id.")
        return found.popitem()[1]

    def save(
        self, name: str, result: CellResult, label: str, files: Mapping[str, bytes] = _NO_FILES, replace: bool = False
    ) -> CellResult:
        """Store a cell and return it with its run id. One that is already finished stays unless `replace`."""
        info = result.info
        entry = Entry(
            name=label[:250] or info.id,
            status="FAILED" if result.status == "failed" else "FINISHED",
            tags=display.tags(result),
            params=display.params(info),
            points=display.points(result),
            files={**files, **codec.result_files(result)},
        )
        with self.backend.guard("write to"), self.backend.lock():
            if not (experiment := self._find(name)):
                self.backend.add_experiment(name)
                [experiment] = self.backend.experiments(name)
            if name != self._last_used or display.BOARD_TAG not in experiment.tags:
                self._use(experiment, info)
            earlier = self.backend.runs(experiment.id, info.id)
            if not replace and (stored := self._counted(earlier)) and stored.status != "failed":
                return stored
            # Later than the runs that it replaces, even if another machine's clock is ahead.
            start = max([now(), *(run.start + 1 for run in earlier)])
            run_id = self.backend.add_run(experiment, start, entry)
            if earlier or not self.backend.exclusive:
                run_id = self._settle(name, info.id) or run_id
        return dataclasses.replace(result, run_id=run_id)

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        """Add artifacts to a run, or to the one that has replaced it."""
        with self.backend.guard("write to"), self.backend.lock():
            self.backend.write(self._current(run_id), files)

    def files(self, run_id: str, folder: str = "") -> list[str]:
        """The paths of a run's artifacts, or of those under one folder."""
        with self.backend.guard("read"):
            return sorted(self.backend.paths(self._current(run_id), folder))

    def save_sweep(self, record: SweepRecord, run_id: str, files: Mapping[str, bytes] = _NO_FILES) -> str:
        """Keep a sweep's record and report with one of its runs. Returns where the report is, if any."""
        with self.backend.guard("write to"), self.backend.lock():
            run = self._current(run_id)
            experiment = self.experiment(record.name)
            self._use(experiment, self._read(run).info)
            return shelf.save(self.backend, experiment, run, record, files)

    def sweeps(self, name: str) -> list[SweepRecord]:
        """The sweeps that were saved under this name, oldest first."""
        with self.backend.guard("read"):
            return shelf.load(self.backend, self.experiment(name))

    def _check_format(self, found: str) -> None:
        if int(found) > codec.FORMAT:
            raise InputError(
                f"The store at {self.location} holds results in format {found}, and this version "
                f"reads up to {codec.FORMAT}. Upgrade chemobench."
            )

    def _experiments(self) -> list[Experiment]:
        ours = [experiment for experiment in self.backend.experiments() if FORMAT_TAG in experiment.tags]
        return sorted(ours, key=lambda experiment: int(experiment.tags.get(_USED_TAG, 0)))

    def _find(self, name: str) -> Experiment | None:
        if not name.strip() or len(name) > 200:
            raise InputError("An experiment's name needs 1 to 200 characters.")
        for experiment in self.backend.experiments(name):
            self._check_format(experiment.tags.get(FORMAT_TAG, "0"))
            return experiment
        return None

    def _use(self, experiment: Experiment, info: CellInfo) -> None:
        tags = {FORMAT_TAG: str(codec.FORMAT), _USED_TAG: str(time.time_ns())}
        self.backend.tag(experiment.id, display.experiment_tags(info) | tags)
        self._last_used = experiment.name

    def _cells(self, experiment: Experiment) -> dict[str, list[Run]]:
        """The runs by cell id, oldest first."""
        cells: dict[str, list[Run]] = {}
        for run in sorted(self.backend.runs(experiment.id)):
            cells.setdefault(run.cell, []).append(run)
        return cells

    def _current(self, run_id: str) -> Run:
        if not (run := self.backend.run(run_id)):
            raise InputError(f"The store at {self.location} has no run '{run_id}'.")
        return (_newest(self.backend.runs(run.experiment_id, run.cell)) or run) if run.deleted else run

    def _read(self, run: Run) -> CellResult:
        self._check_format(run.format)
        return codec.read_result(partial(self.backend.read, run), run.id)

    def _counted(self, runs: Sequence[Run]) -> CellResult | None:
        """The result of a cell's newest complete run, unless its files are gone or cut short."""
        if run := _newest(runs):
            with suppress(Missing, json.JSONDecodeError):
                return self._read(run)
        return None

    def _settle(self, name: str, cell: str) -> str:
        """Delete the runs of a cell that its newest complete run replaces, and return that one's id."""
        experiment = self.experiment(name)
        runs = self.backend.runs(experiment.id, cell)
        if not (winner := _newest(runs)):
            return ""
        for run in runs:
            if run < winner:
                shelf.hand_over(self.backend, experiment, run, winner)
                self.backend.delete(run)
        return winner.id
