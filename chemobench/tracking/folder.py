"""A store on the local disk: MLflow's SQLite database, with the artifacts beside it.

Rows are read and written here in plain SQL. A run is then one transaction, and a command is spared
MLflow's imports and its ORM. A test holds these rows equal to those that MLflow's client writes.
"""

import math
import os
import shutil
import sqlite3
import sys
import uuid
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from chemobench.errors import InputError
from chemobench.tracking import database
from chemobench.tracking.backend import CELL_TAG, FORMAT_TAG, Backend, Entry, Experiment, Run, now, quiet, write_files

if TYPE_CHECKING:
    from mlflow import MlflowClient

_RUNS = f"""
    SELECT start_time, runs.run_uuid, CAST(experiment_id AS TEXT), cell.value, format.value, artifact_uri,
           status IN ('FINISHED', 'FAILED'), lifecycle_stage = 'deleted'
    FROM runs
    JOIN tags AS cell ON cell.run_uuid = runs.run_uuid AND cell.key = '{CELL_TAG}'
    JOIN tags AS format ON format.run_uuid = runs.run_uuid AND format.key = '{FORMAT_TAG}'
"""


def local_path(uri: str) -> Path:
    """The path that a `file:` URI, or a plain path, stands for."""
    if not uri.startswith("file:"):
        return Path(uri)
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(uri).path))


def _insert(connection: sqlite3.Connection, table: str, columns: str, rows: Iterable[Any], **same: Any) -> None:
    """Insert rows of the named columns, each with the `same` values in further ones."""
    names = [*columns.split(), *same]
    connection.executemany(
        f"INSERT OR REPLACE INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})",
        [(*row, *same.values()) for row in rows],
    )


class Folder(Backend):
    exclusive = True

    def __init__(self, file: Path) -> None:
        self.file = file.resolve()
        self.root = self.file.with_name("artifacts")
        self.location = str(self.file.parent if file.name == "mlflow.db" else self.file)
        self._lock = FileLock(f"{self.file}.lock", timeout=database.PATIENCE, poll_interval=0.005)

    def open(self, create: bool) -> None:
        if self.file.parent.is_file():
            raise InputError(f"The store {self.location} is a file. Name a folder or a URL.")
        if not self.file.is_file():
            if not create:
                raise InputError(f"There is no store at {self.location}. Run a sweep, or name one with --store.")
            self.file.parent.mkdir(parents=True, exist_ok=True)
        elif not self._writable():
            return  # an archived store is read as it is
        with self._lock:
            database.prepare(self.file, self.root)

    def is_new(self) -> bool:
        return not os.path.exists(self.file)

    def _writable(self) -> bool:
        return os.access(self.file.parent, os.W_OK) and os.access(self.file, os.W_OK)

    def lock(self) -> AbstractContextManager[object]:
        return self._lock if self._writable() else nullcontext()

    def tracking_uri(self) -> str:
        return database.tracking_uri(self.file)

    def client(self) -> "MlflowClient":
        with quiet():
            from mlflow import MlflowClient
            from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

            client = MlflowClient(self.tracking_uri())
        # MLflow remembers connections by path and artifact folders by run id. Both go stale when a
        # store is replaced or copied while this process lives.
        client._tracking_client.store.engine.dispose()
        _artifact_repos_cache.clear()
        return client

    def experiments(self, name: str = "") -> list[Experiment]:
        with database.transaction(self.file) as connection:
            rows = connection.execute(
                "SELECT experiment_id, name, artifact_location FROM experiments "
                "WHERE lifecycle_stage = 'active' AND ? IN (name, '')",
                [name],
            ).fetchall()
            tags = "SELECT key, value FROM experiment_tags WHERE experiment_id = ?"
            return [Experiment(str(i), name, uri, dict(connection.execute(tags, [i]))) for i, name, uri in rows]

    def add_experiment(self, name: str) -> None:
        with database.transaction(self.file) as connection:
            connection.execute(
                "UPDATE experiments SET name = name || ' (deleted ' || experiment_id || ')' "
                "WHERE name = ? AND lifecycle_stage = 'deleted'",
                [name],
            )
            connection.execute(
                "INSERT INTO experiments (name, artifact_location, lifecycle_stage, creation_time, "
                "last_update_time) VALUES (:name, :uri, 'active', :now, :now)",
                {"name": name, "uri": database.artifact_location(self.root, name), "now": now()},
            )

    def tag(self, experiment_id: str, tags: Mapping[str, str]) -> None:
        with database.transaction(self.file) as connection:
            _insert(connection, "experiment_tags", "key value", tags.items(), experiment_id=experiment_id)

    def _select(self, where: str, *values: str) -> list[Run]:
        with database.transaction(self.file) as connection:
            return [Run(*row) for row in connection.execute(f"{_RUNS} WHERE {where}", values)]

    def runs(self, experiment_id: str, cell: str = "") -> list[Run]:
        active = "experiment_id = ? AND lifecycle_stage = 'active'"
        if cell:
            return self._select(f"{active} AND cell.value = ?", experiment_id, cell)
        return self._select(active, experiment_id)

    def run(self, run_id: str) -> Run | None:
        return next(iter(self._select("runs.run_uuid = ?", run_id)), None)

    def add_run(self, experiment: Experiment, start: int, entry: Entry) -> str:
        run_id = uuid.uuid4().hex
        uri = f"{experiment.artifacts.rstrip('/')}/{run_id}/artifacts"
        folder = self._folder(uri)
        run = {
            "name": entry.name,
            "experiment_id": experiment.id,
            "status": entry.status,
            "start_time": start,
            "end_time": max(start, now()),
            "artifact_uri": uri,
            "lifecycle_stage": "active",
            "user_id": "unknown",
            "source_type": "UNKNOWN",
            "source_name": "",
            "source_version": "",
            "entry_point_name": "",
        }
        tags = {**entry.tags, "mlflow.runName": entry.name}
        largest = sys.float_info.max
        points = [
            (key, 0.0 if math.isnan(value) else max(-largest, min(value, largest)), math.isnan(value), step)
            for key, value, step in entry.points
        ]
        latest = {point[0]: point for point in points}.values()
        try:
            write_files(folder, entry.files)
            with database.transaction(self.file) as connection:
                _insert(connection, "runs", "run_uuid", [[run_id]], **run)
                _insert(connection, "tags", "key value", tags.items(), run_uuid=run_id)
                _insert(connection, "params", "key value", entry.params.items(), run_uuid=run_id)
                for table, rows in (("metrics", points), ("latest_metrics", latest)):
                    _insert(connection, table, "key value is_nan step", rows, timestamp=start, run_uuid=run_id)
        except BaseException:
            if not self.run(run_id):  # Ctrl-C may land just after the commit
                shutil.rmtree(folder.parent, ignore_errors=True)
            raise
        return run_id

    def delete(self, run: Run) -> None:
        with database.transaction(self.file) as connection:
            connection.execute(
                "UPDATE runs SET lifecycle_stage = 'deleted', deleted_time = ? WHERE run_uuid = ?", [now(), run.id]
            )

    def _folder(self, uri: str) -> Path:
        # Found from where the store is now, because a read-only one keeps its old paths.
        if ours := database.OURS.fullmatch(uri):
            return self.root / ours[2]
        if not (path := local_path(uri)).is_absolute():
            raise InputError("This experiment keeps its artifacts elsewhere. Give --store its server's URL.")
        return path

    def write(self, run: Run, files: Mapping[str, bytes]) -> None:
        write_files(self._folder(run.artifacts), files)

    def fetch(self, run: Run, path: str) -> bytes:
        return (self._folder(run.artifacts) / path).read_bytes()

    def paths(self, run: Run, folder: str) -> list[str]:
        top = self._folder(run.artifacts)
        return [path.relative_to(top).as_posix() for path in (top / folder).rglob("*") if path.is_file()]

    def remove(self, run: Run, path: str) -> None:
        (self._folder(run.artifacts) / path).unlink()

    def address(self, run: Run, path: str) -> str:
        return str(self._folder(run.artifacts) / path)
