"""The store: one MLflow experiment per name, and in it one run per cell.

A run counts once it has left RUNNING, which is the last thing written. Of a cell's complete runs the newest
counts, and a run is deleted only in favour of a newer, complete one. So writers that share no lock agree,
and a kill at any moment loses nothing.
"""

import dataclasses
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

from mlflow.entities import Experiment, Param, Run
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy import make_url

from chemobench.errors import InputError, suggest
from chemobench.evaluation.result import CellInfo, CellResult, SweepRecord
from chemobench.tracking import codec, display
from chemobench.tracking.backend import Backend, Missing
from chemobench.tracking.display import BOARD_TAG, CELL_TAG, FORMAT_TAG
from chemobench.tracking.folder import Folder

REPORT = "report/report.html"
_USED_TAG = "chemobench.used"
_SWEEP_TAG = "chemobench.sweep."  # then the sweep's key; the value says which run holds it, since when
_NO_FILES: Mapping[str, bytes] = MappingProxyType({})
_SCHEMES = re.compile(r"(https?|(postgresql|mysql|mssql)(\+\w+)?)://")


def _backend(location: str | Path | None) -> Backend:
    text = str(location or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns")
    if _SCHEMES.match(text):
        return Backend(text)
    if text.startswith("sqlite:///"):
        return Folder(Path(make_url(text).database or "mlflow.db"))
    if text.startswith("file:"):
        text = local_file_uri_to_path(text)
    elif re.match(r"[A-Za-z][\w+]+:/", text):
        raise InputError("A store is a folder, or an http, https, sqlite, postgresql, mysql or mssql URL.")
    path = Path(text).expanduser()
    return Folder(path if path.suffix == ".db" and not path.is_dir() else path / "mlflow.db")


def _now() -> int:
    return time.time_ns() // 1_000_000


def _age(run: Run) -> tuple[int, str]:
    return run.info.start_time, run.info.run_id


def _complete(run: Run) -> bool:
    return run.info.status in ("FINISHED", "FAILED")


def _pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


class Store:
    """Results in a folder, on an MLflow server or in a database. docs/store.md describes the layout."""

    def __init__(self, location: str | Path | None = None, create: bool = True) -> None:
        self.backend = _backend(location)
        self.location = self.backend.location
        with self.backend.guard("open"):
            self.backend.open(create)
        self.client = self.backend.client
        self._last_used = ""

    def __repr__(self) -> str:
        return f"Store({self.location!r})"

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
            experiment = self._find(name)
            cells = self._cells(experiment) if experiment else {}
            for cell in ids:
                runs = cells.get(cell, [])
                if (result := self._counted(runs)) and result.status != "failed":
                    found[cell] = result
                    if len(runs) > 1:  # a writer was killed before it had tidied up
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
        with self.backend.guard("read"):
            found: dict[str, CellResult] = {}  # the same cell in two experiments is one answer
            for experiment in self._experiments():
                for cell, runs in self._cells(experiment).items():
                    ids = [cell, *(run.info.run_id for run in runs if _complete(run))]
                    if any(i.startswith(run_id) for i in ids) and (result := self._counted(runs)):
                        if cell not in found or result.status != "failed":
                            found[cell] = result
        if run_id in found:
            return found[run_id]
        if not run_id or not found:
            raise InputError(f"The store at {self.location} has no run or cell '{run_id}'.")
        if len(found) > 1:
            raise InputError(f"'{run_id}' fits {len(found)} runs. Give more of the id.")
        return found.popitem()[1]

    def save(
        self,
        name: str,
        result: CellResult,
        label: str,
        files: Mapping[str, bytes] = _NO_FILES,
        replace: bool = False,
    ) -> CellResult:
        """Store a cell and return it with its run id. A cell that is finished already stays, unless `replace`."""
        info = result.info
        artifacts = {**files, **codec.result_files(result)}
        with self.backend.guard("write to"), self.backend.lock():
            experiment = self._find(name) or self._create(name)
            if name != self._last_used or BOARD_TAG not in experiment.tags:
                self._use(experiment, info)
            earlier = self._cells(experiment, info.id).get(info.id, [])
            if not replace and (stored := self._counted(earlier)) and stored.status != "failed":
                return stored
            # Later than the runs that it replaces, even if another machine's clock is ahead.
            start = max([_now(), *(run.info.start_time + 1 for run in earlier)])
            run = self.client.create_run(
                experiment.experiment_id, start, display.tags(result), label[:250]
            ).info
            try:
                self.backend.write(run, artifacts)
                params = [Param(key, value) for key, value in display.params(info).items()]
                self.client.log_batch(run.run_id, params=params, synchronous=True)
                self.backend.log_points(run, display.points(result))
                self.client.update_run(run.run_id, "FAILED" if result.status == "failed" else "FINISHED")
            except MlflowException:
                if self.client.get_run(run.run_id).info.lifecycle_stage == "active":
                    raise
                earlier = [*earlier, None]  # a writer on another machine overtook this one
            alone = isinstance(self.backend, Folder) and not earlier
            run_id = run.run_id if alone else self._settle(name, info.id).info.run_id
        return dataclasses.replace(result, run_id=run_id)

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        """Add artifacts to a run, or to the one that has replaced it."""
        with self.backend.guard("write to"), self.backend.lock():
            self.backend.write(self._current(run_id).info, files)

    def save_sweep(self, record: SweepRecord, run_id: str, files: Mapping[str, bytes] = _NO_FILES) -> str:
        """Keep a sweep's record and report with one of its runs. Returns where the report is, if any."""
        artifacts = {**files, **codec.sweep_files(record)}
        with self.backend.guard("write to"), self.backend.lock():
            run = self._current(run_id)
            self.backend.write(run.info, artifacts)
            if REPORT in files:
                for stale in set(self.backend.paths(run.info, "report")) - set(files):
                    self.backend.remove(run.info, stale)
            experiment = self.client.get_experiment(run.info.experiment_id)
            self._use(experiment, self._read(run).info)
            self._point(run, codec.sweep_key(record), time.time_ns())
            if REPORT not in files:
                return ""
            link = f"[Open the report]({display.run_page(experiment.experiment_id, run.info.run_id, REPORT)})"
            note = f"{link} {record.description}".strip()[:5000]
            self.client.set_experiment_tag(experiment.experiment_id, "mlflow.note.content", note)
            return self.backend.address(run.info, REPORT)

    def sweeps(self, name: str) -> list[SweepRecord]:
        """The sweeps that were saved under this name, oldest first."""
        records = []
        with self.backend.guard("read"):
            for _, run_id, key in sorted(self._pointers(self.experiment(name))):
                with suppress(Missing, InputError):  # `mlflow gc` has removed the run
                    records.append(codec.read_sweep(partial(self.backend.read, self._run(run_id).info), key))
        return records

    def _check_format(self, tags: Mapping[str, str]) -> None:
        if (found := int(tags.get(FORMAT_TAG, 0))) > codec.FORMAT:
            raise InputError(
                f"The store at {self.location} holds results in format {found}, and this version "
                f"reads up to {codec.FORMAT}. Upgrade chemobench."
            )

    def _experiments(self) -> list[Experiment]:
        found = _pages(partial(self.client.search_experiments, filter_string=f"tags.`{FORMAT_TAG}` != ''"))
        return sorted(found, key=lambda experiment: int(experiment.tags.get(_USED_TAG, 0)))

    def _find(self, name: str) -> Experiment | None:
        if not name.strip() or len(name) > 200:
            raise InputError("An experiment's name needs 1 to 200 characters.")
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None or experiment.lifecycle_stage != "active":
            return None
        self._check_format(experiment.tags)
        return experiment

    def _create(self, name: str) -> Experiment:
        if (old := self.client.get_experiment_by_name(name)) and old.lifecycle_stage != "active":
            # A deleted experiment blocks its name, and only an active one can be renamed.
            self.client.restore_experiment(old.experiment_id)
            self.client.rename_experiment(old.experiment_id, f"{name} (deleted {old.experiment_id})")
            self.client.delete_experiment(old.experiment_id)
        try:
            self.client.create_experiment(name, self.backend.artifact_location(name))
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return self.client.get_experiment_by_name(name)

    def _use(self, experiment: Experiment, info: CellInfo) -> None:
        tags = {
            FORMAT_TAG: str(codec.FORMAT),
            "mlflow.experimentKind": "custom_model_development",
            _USED_TAG: str(time.time_ns()),
            BOARD_TAG: display.board(info, _now()),
        }
        for key, value in tags.items():
            if experiment.tags.get(key) != value:
                self.client.set_experiment_tag(experiment.experiment_id, key, value)
        self._last_used = experiment.name

    def _cells(self, experiment: Experiment, cell: str = "") -> dict[str, list[Run]]:
        """The runs of one cell or of all, by cell id. Cells and their runs come oldest first."""
        query = f"tags.`{CELL_TAG}` " + (f"= '{cell}'" if cell else "!= ''")
        search = partial(self.client.search_runs, [experiment.experiment_id], query, max_results=500)
        # Pages overlap when another writer adds runs meanwhile.
        runs = {run.info.run_id: run for run in _pages(search)}
        cells: dict[str, list[Run]] = {}
        for run in sorted(runs.values(), key=_age):
            cells.setdefault(run.data.tags[CELL_TAG], []).append(run)
        return cells

    def _run(self, run_id: str) -> Run:
        try:
            return self.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
        raise InputError(f"The store at {self.location} has no run '{run_id}'.")

    def _current(self, run_id: str) -> Run:
        run = self._run(run_id)
        if run.info.lifecycle_stage == "active":
            return run
        cell = run.data.tags[CELL_TAG]
        runs = self._cells(self.client.get_experiment(run.info.experiment_id), cell).get(cell, [])
        return max(filter(_complete, runs), key=_age, default=run)

    def _read(self, run: Run) -> CellResult:
        self._check_format(run.data.tags)
        return codec.read_result(partial(self.backend.read, run.info), run.info.run_id)

    def _counted(self, runs: Sequence[Run]) -> CellResult | None:
        """The result of a cell's newest complete run, unless its files are gone or cut short."""
        if run := max(filter(_complete, runs), key=_age, default=None):
            with suppress(Missing, json.JSONDecodeError):
                return self._read(run)
        return None

    def _settle(self, name: str, cell: str) -> Run:
        """Delete the runs of a cell that its newest complete run replaces, and return that one."""
        experiment = self.experiment(name)
        runs = self._cells(experiment, cell)[cell]
        winner = max(filter(_complete, runs), key=_age)
        for run in runs:
            # Under a folder's lock, a run that is still open has lost its writer.
            if run is not winner and (_age(run) < _age(winner) or isinstance(self.backend, Folder)):
                self._hand_over(experiment, run, winner)
                self.client.delete_run(run.info.run_id)
        return winner

    def _pointers(self, experiment: Experiment) -> Iterator[tuple[int, str, str]]:
        """Per sweep: when it was saved, the run that holds it, and its key."""
        for tag, value in experiment.tags.items():
            if tag.startswith(_SWEEP_TAG):
                run_id, saved = value.split()
                yield int(saved), run_id, tag.removeprefix(_SWEEP_TAG)

    def _point(self, run: Run, key: str, saved: int) -> None:
        self.client.set_experiment_tag(run.info.experiment_id, _SWEEP_TAG + key, f"{run.info.run_id} {saved}")

    def _hand_over(self, experiment: Experiment, old: Run, new: Run) -> None:
        """Copy the sweeps and the report that a run holds to its successor."""
        held = [
            (saved, key) for saved, run_id, key in self._pointers(experiment) if run_id == old.info.run_id
        ]
        if not held:
            return
        paths = [path for folder in ("report", "sweeps") for path in self.backend.paths(old.info, folder)]
        self.backend.write(new.info, {path: self.backend.read(old.info, path) for path in paths})
        if old.info.run_id in (note := experiment.tags.get("mlflow.note.content", "")):
            note = note.replace(old.info.run_id, new.info.run_id)
            self.client.set_experiment_tag(experiment.experiment_id, "mlflow.note.content", note)
        for saved, key in held:
            self._point(new, key, saved)
