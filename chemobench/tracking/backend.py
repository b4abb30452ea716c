"""A store behind a URL, reached through MLflow's client alone. `Folder` refines it for the local disk."""

import logging
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from mlflow import MlflowClient
from mlflow.entities import Metric, RunInfo
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from sqlalchemy import create_engine
from sqlalchemy.exc import SQLAlchemyError

from chemobench.errors import InputError, RunError
from chemobench.tracking.display import Point

# MLflow's own defaults retry a dead server for minutes. The user's settings win over these.
_SERVER_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0.1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_FAULTS = (MlflowException, OSError, sqlite3.Error, SQLAlchemyError)


class Missing(RunError):
    """An artifact is no longer there."""


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write in order. A file that is there already is replaced whole or not at all."""
    for name, content in files.items():
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise ValueError(f"The artifact path '{name}' leaves its run.")
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        try:
            partial.write_bytes(content)
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


class Backend:
    """An MLflow server, or a database server. `location` is safe to print; `uri` may hold credentials."""

    client: MlflowClient

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.is_server = uri.startswith(("http://", "https://"))
        self.location = re.sub(r"[?#].*", "", re.sub(r"(?<=://).*@", "", uri)).rstrip("/")

    def open(self, create: bool) -> None:
        try:
            parts = urlsplit(self.uri)
            readable = parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
        except ValueError:
            readable = False
        if not readable:
            raise InputError("The store's URL cannot be read. Percent-encode / ? # and @ in its password.")
        if self.is_server:
            self._check_server()
        else:
            self._check_database(create)
        self.client = MlflowClient(self.uri)
        self.client.search_experiments(max_results=1)

    def _check_server(self) -> None:
        import requests

        for name, value in _SERVER_SETTINGS.items():
            os.environ.setdefault(name, value)
        # Only silence is judged here, once. Other faults need MLflow's own TLS and login settings.
        try:
            requests.get(f"{self.location}/health", timeout=5, allow_redirects=False)
        except requests.Timeout:
            raise TimeoutError("no answer in 5 s") from None
        except requests.RequestException:
            pass

    def _check_database(self, create: bool) -> None:
        from mlflow.store.db.utils import _get_latest_schema_revision, _get_schema_version

        try:
            engine = create_engine(self.uri)
        except ImportError as error:
            raise InputError(f"The store at {self.location} needs the package '{error.name}'.") from None
        revision = _get_schema_version(engine)
        engine.dispose()
        if revision is None and not create:
            raise InputError(f"There is no store at {self.location}.")
        if revision not in (None, _get_latest_schema_revision()):  # MLflow would migrate it unasked
            raise InputError(
                f"The database at {self.location} belongs to another version of MLflow. "
                "Install that version, or back the database up and run `mlflow db upgrade`."
            )

    @contextmanager
    def guard(self, verb: str) -> Iterator[None]:
        """Silence MLflow, whose logs quote the URL, and turn a fault of the machine into one line."""
        loggers = [logging.getLogger(name) for name in ("mlflow", "alembic", "urllib3")]
        levels = [logger.level for logger in loggers]
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        try:
            yield
        except _FAULTS as error:
            raise RunError(f"Cannot {verb} the store at {self.location}: {self._cause(error)}.") from None
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)

    def _cause(self, error: BaseException) -> str:
        if getattr(error, "error_code", "") in ("UNAUTHENTICATED", "PERMISSION_DENIED") or re.search(
            r"error code 40[13]\b", str(error)
        ):
            return "access was refused; check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        while cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
            error = cause
        text = getattr(error, "strerror", None) or str(error)
        secrets = [os.environ.get(f"MLFLOW_TRACKING_{name}", "") for name in ("PASSWORD", "TOKEN")]
        secrets += re.findall(r"://[^:]*:(.*)@", self.uri) + re.findall(r"[?&][^=]*=([^&]*)", self.uri)
        text = re.sub(r"(?<=://)\S*@", "", text)
        for secret in filter(None, secrets):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return " ".join(text.split())[:300].rstrip(".")

    def lock(self) -> AbstractContextManager[object]:
        """Keep other writers out, where that is possible."""
        return nullcontext()

    def artifact_location(self, name: str) -> str | None:
        """Where a new experiment keeps its artifacts. None leaves it to the server."""
        return None

    def log_points(self, run: RunInfo, points: Sequence[Point]) -> None:
        metrics = [Metric(key, value, run.start_time, step) for key, value, step in points]
        self.client.log_batch(run.run_id, metrics, synchronous=True)

    def _repository(self, run: RunInfo) -> ArtifactRepository:
        return get_artifact_repository(run.artifact_uri, tracking_uri=self.uri)

    def write(self, run: RunInfo, files: Mapping[str, bytes]) -> None:
        repository = self._repository(run)
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            for name in files:
                repository.log_artifact(str(Path(folder, name)), name.rpartition("/")[0] or None)

    def read(self, run: RunInfo, path: str) -> bytes:
        with self.guard("read"):
            try:
                return self._fetch(run, path)
            except FileNotFoundError:
                raise Missing(f"Run {run.run_id} in {self.location} has lost its file {path}.") from None

    def _fetch(self, run: RunInfo, path: str) -> bytes:
        repository = self._repository(run)
        with tempfile.TemporaryDirectory() as folder:
            try:
                return Path(repository.download_artifacts(path, folder)).read_bytes()
            except MlflowException:
                # A download fails in the same way whether the file or the server is gone.
                if all(file.path != path for file in repository.list_artifacts(path.rpartition("/")[0])):
                    raise FileNotFoundError(path) from None
                raise

    def paths(self, run: RunInfo, folder: str) -> Iterator[str]:
        """The files under an artifact folder, at any depth."""
        for file in self._repository(run).list_artifacts(folder):
            yield from self.paths(run, file.path) if file.is_dir else [file.path]

    def remove(self, run: RunInfo, path: str) -> None:
        with suppress(MlflowException):  # a team's server may let only its managers delete
            self._repository(run).delete_artifacts(path)

    def address(self, run: RunInfo, path: str) -> str:
        """Where a person finds an artifact."""
        if self.is_server:
            return (
                f"{self.location}/#/experiments/{run.experiment_id}/runs/{run.run_id}/artifacts/{quote(path)}"
            )
        return f"{run.artifact_uri}/{path}"
