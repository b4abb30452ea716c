"""A store on the local disk: one SQLite file, with the artifacts beside it."""

import math
import os
import re
import shutil
import sqlite3
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import RunInfo
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.db.utils import _get_latest_schema_revision, _initialize_tables
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy import URL, NullPool, create_engine

from chemobench.errors import InputError
from chemobench.tracking.backend import Backend, write_files
from chemobench.tracking.codec import file_stem
from chemobench.tracking.display import Point

# A location that `artifact_location` made, wherever the store then was: the root, and the rest.
_OURS = re.compile(r"(file:.*/artifacts)/([\w-]+-[0-9a-f]{12}(?:/[0-9a-f]{32}/artifacts)?)")
_LOCATIONS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}
_PATIENCE = 120  # seconds to wait for another writer


def _uri(database: Path) -> str:
    return URL.create("sqlite", database=str(database)).render_as_string()


@contextmanager
def _transaction(database: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(database, timeout=_PATIENCE)) as connection, connection:
        yield connection


class Folder(Backend):
    def __init__(self, database: Path) -> None:
        self.database = database.resolve()
        self.root = self.database.with_name("artifacts")
        self.uri = _uri(self.database)
        self.is_server = False
        self.location = str(self.database.parent if database.name == "mlflow.db" else self.database)
        self._lock = FileLock(f"{self.database}.lock", timeout=_PATIENCE, poll_interval=0.01)

    def open(self, create: bool) -> None:
        if not create and not self.database.is_file():
            raise InputError(
                f"There is no store at {self.location}. Run a sweep first, or name one with --store."
            )
        if self.database.parent.is_file():
            raise InputError(f"The store {self.location} is a file. Name a folder or a URL.")
        self.database.parent.mkdir(parents=True, exist_ok=True)
        writable = os.access(self.database.parent, os.W_OK)  # an archived store can still be read
        with self.lock() if writable else nullcontext():
            if (revision := self._revision()) != _get_latest_schema_revision():
                self._build(revision)
            if writable:
                self._relocate()
            self.client = MlflowClient(self.uri)
        # MLflow remembers connections by path and artifact folders by run id. Both go stale when a
        # store is replaced or copied while this process lives.
        self.client._tracking_client.store.engine.dispose()
        _artifact_repos_cache.clear()

    def _revision(self) -> str | None:
        if not self.database.exists():
            return None
        with _transaction(self.database) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if not tables:
                return None
            if "alembic_version" not in tables:
                raise InputError(f"{self.database} is no MLflow database.")
            return connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]

    def _build(self, revision: str | None) -> None:
        """Create or migrate the database under another name, because a kill would leave it unusable."""
        from alembic.util import CommandError
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        draft = Path(f"{self.database}.draft")
        try:
            for stale in (draft, Path(f"{draft}-journal")):
                stale.unlink(missing_ok=True)
            if revision:
                self._copy_to(draft)
            _initialize_tables(create_engine(_uri(draft), poolclass=NullPool))
            SqlAlchemyStore(_uri(draft), self.root.as_uri()).engine.dispose()  # adds the default experiment
            if self.database.exists() and self.database.stat().st_size:
                self._copy_to(Path(f"{self.database}.{revision}.backup"))
                shutil.copymode(self.database, draft)
            Path(f"{self.database}-journal").unlink(missing_ok=True)
            draft.replace(self.database)
        except CommandError:
            raise InputError(
                f"The store at {self.location} was written by a newer MLflow. Run `pip install -U mlflow`."
            ) from None
        finally:
            draft.unlink(missing_ok=True)

    def _copy_to(self, target: Path) -> None:
        with _transaction(self.database) as source, _transaction(target) as copy:
            source.backup(copy)

    def _relocate(self) -> None:
        """MLflow's artifact paths are absolute, so point those of a moved or copied store at its own files."""
        new = f"{self.root.as_uri()}/"
        with _transaction(self.database) as connection:
            places = connection.execute("SELECT artifact_location FROM experiments").fetchall()
            for old in {f"{ours[1]}/" for (place,) in places if (ours := _OURS.fullmatch(place or ""))} - {
                new
            }:
                for table, columns in _LOCATIONS.items():
                    for column in columns:
                        connection.execute(
                            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                            f"WHERE substr({column}, 1, length(:old)) = :old",
                            {"old": old, "new": new},
                        )

    def lock(self) -> AbstractContextManager[object]:
        return self._lock

    def artifact_location(self, name: str) -> str:
        return (self.root / f"{file_stem(name)[:30]}-{uuid.uuid4().hex[:12]}").as_uri()

    def log_points(self, run: RunInfo, points: Sequence[Point]) -> None:
        """The rows that `log_batch` would write, without the ORM objects that cost most of a save."""
        big = sys.float_info.max
        rows = [
            (key, 0.0 if (nan := math.isnan(value)) else max(-big, min(value, big)), nan, step)
            for key, value, step in points
        ]
        latest = {row[0]: row for row in rows}.values()
        with _transaction(self.database) as connection:
            for table, values in (("metrics", rows), ("latest_metrics", latest)):
                connection.executemany(
                    f"INSERT INTO {table} (key, value, is_nan, step, timestamp, run_uuid) VALUES (?,?,?,?,?,?)",
                    [(*row, run.start_time, run.run_id) for row in values],
                )

    def _folder(self, run: RunInfo) -> Path | None:
        """A run's artifact folder. Ours are found from here, since a read-only store keeps its old paths."""
        if ours := _OURS.fullmatch(run.artifact_uri):
            return self.root / ours[2]
        local = run.artifact_uri.startswith(("file:", "/"))
        return Path(local_file_uri_to_path(run.artifact_uri)) if local else None

    def _repository(self, run: RunInfo) -> ArtifactRepository:
        folder = self._folder(run)
        return get_artifact_repository(folder.as_uri()) if folder else super()._repository(run)

    def write(self, run: RunInfo, files: Mapping[str, bytes]) -> None:
        return write_files(folder, files) if (folder := self._folder(run)) else super().write(run, files)

    def _fetch(self, run: RunInfo, path: str) -> bytes:
        return (folder / path).read_bytes() if (folder := self._folder(run)) else super()._fetch(run, path)

    def address(self, run: RunInfo, path: str) -> str:
        return str(folder / path) if (folder := self._folder(run)) else super().address(run, path)
