"""A store behind a URL, an MLflow server or a database server, reached through MLflow's client."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from mlflow import MlflowClient, entities
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from chemobench.errors import InputError
from chemobench.tracking.backend import CELL_TAG, FORMAT_TAG, Backend, Entry, Experiment, Run, now, quiet, write_files
from chemobench.tracking.display import run_page

# MLflow's own defaults retry a dead server for minutes. The user's settings win over these.
_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0.1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def _pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def _as_run(run: entities.Run) -> Run:
    info, tags = run.info, run.data.tags
    return Run(
        start=info.start_time,
        id=info.run_id,
        experiment_id=info.experiment_id,
        cell=tags.get(CELL_TAG, ""),
        format=tags.get(FORMAT_TAG, "0"),
        artifacts=info.artifact_uri,
        complete=info.status in ("FINISHED", "FAILED"),
        deleted=info.lifecycle_stage != "active",
    )


class Remote(Backend):
    def __init__(self, uri: str) -> None:
        try:
            parts = urlsplit(uri)
            readable = parts.port != 0 and "@" not in parts.path + parts.fragment
        except ValueError:
            readable = False
        if not readable:  # part of the password would be taken for the host
            raise InputError("The store's URL cannot be read. Percent-encode / ? # and @ in its password.")
        self._uri = uri
        self.is_server = parts.scheme in ("http", "https")
        self.location = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")

    def open(self, create: bool) -> None:
        for name, value in _SETTINGS.items():
            os.environ.setdefault(name, value)
        if self.is_server:
            self._check_server()
        else:
            self._check_database(create)
        self._client = MlflowClient(self._uri)
        self._client.search_experiments(max_results=1)

    def _check_server(self) -> None:
        # Only silence is judged here, without retries. The rest needs MLflow's TLS and login settings.
        try:
            requests.get(f"{self.location}/health", timeout=5, allow_redirects=False)
        except requests.Timeout:
            raise TimeoutError("no answer in 5 s") from None
        except requests.RequestException:
            pass

    def _check_database(self, create: bool) -> None:
        from mlflow.store.db.utils import _get_latest_schema_revision, _get_schema_version
        from sqlalchemy import NullPool, create_engine

        try:
            revision = _get_schema_version(create_engine(self._uri, poolclass=NullPool))
        except ImportError as error:
            raise InputError(f"The store at {self.location} needs the driver '{error.name}'.") from None
        if revision is None and not create:
            raise InputError(f"There is no store at {self.location}.")
        if revision not in (None, _get_latest_schema_revision()):  # MLflow would migrate it unasked
            raise InputError(
                f"The database at {self.location} belongs to another version of MLflow. "
                "Install that version, or back the database up and run `mlflow db upgrade`."
            )

    @contextmanager
    def guard(self, verb: str) -> Iterator[None]:
        with quiet(), super().guard(verb):
            yield

    def explain(self, error: BaseException) -> str:
        refused = getattr(error, "error_code", "") in ("UNAUTHENTICATED", "PERMISSION_DENIED")
        if refused or re.search(r"error code 40[13]\b", str(error)):
            return "access was refused; check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        text = re.sub(r"(?<=://)\S*@", "", super().explain(error))
        secrets = [os.environ.get(f"MLFLOW_TRACKING_{name}") for name in ("PASSWORD", "TOKEN")]
        secrets += [urlsplit(self._uri).password, *re.findall(r"[?&][^=]*=([^&]*)", self._uri)]
        for secret in filter(None, secrets):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text[:300]

    def tracking_uri(self) -> str:
        return self._uri

    def client(self) -> MlflowClient:
        return self._client

    def experiments(self, name: str = "") -> list[Experiment]:
        found = [self._client.get_experiment_by_name(name)] if name else _pages(self._client.search_experiments)
        active = [each for each in found if each and each.lifecycle_stage == "active"]
        return [Experiment(each.experiment_id, each.name, each.artifact_location, each.tags) for each in active]

    def add_experiment(self, name: str) -> None:
        if (old := self._client.get_experiment_by_name(name)) and old.lifecycle_stage != "active":
            self._client.restore_experiment(old.experiment_id)  # only an active one can be renamed
            self._client.rename_experiment(old.experiment_id, f"{name} (deleted {old.experiment_id})")
            self._client.delete_experiment(old.experiment_id)
        try:
            self._client.create_experiment(name)
        except MlflowException:
            if not self.experiments(name):
                raise

    def tag(self, experiment_id: str, tags: Mapping[str, str]) -> None:
        for key, value in tags.items():
            try:
                self._client.set_experiment_tag(experiment_id, key, value)
            except MlflowException as error:
                if error.error_code != "BAD_REQUEST":
                    raise
                # The server looks before it inserts, so one of two writers of a new tag can lose.
                self._client.set_experiment_tag(experiment_id, key, value)

    def runs(self, experiment_id: str, cell: str = "") -> list[Run]:
        query = f"tags.`{CELL_TAG}` " + (f"= '{cell}'" if cell else "!= ''")
        found = _pages(partial(self._client.search_runs, [experiment_id], query, max_results=250))
        return list({run.id: run for run in map(_as_run, found)}.values())  # pages overlap as runs arrive

    def run(self, run_id: str) -> Run | None:
        try:
            run = _as_run(self._client.get_run(run_id))
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                return None
            raise
        return run if run.cell else None

    def add_run(self, experiment: Experiment, start: int, entry: Entry) -> str:
        run = _as_run(self._client.create_run(experiment.id, start, dict(entry.tags), entry.name))
        metrics = [entities.Metric(key, value, start, step) for key, value, step in entry.points]
        params = [entities.Param(key, value) for key, value in entry.params.items()]
        self.write(run, entry.files)
        try:
            self._client.log_batch(run.id, metrics, params, synchronous=True)
            # The public call for this prints the URL, password and all.
            status = entities.RunStatus.from_string(entry.status)
            self._client._tracking_client.store.update_run_info(run.id, status, max(start, now()), entry.name)
        except MlflowException as error:
            # Another writer may have completed the same cell meanwhile, and deleted this run.
            found = self.run(run.id) if error.error_code == "INVALID_PARAMETER_VALUE" else None
            if not (found and found.deleted):
                raise
        return run.id

    def delete(self, run: Run) -> None:
        self._client.delete_run(run.id)

    def _repository(self, run: Run) -> ArtifactRepository:
        return get_artifact_repository(run.artifacts, tracking_uri=self._uri)

    def write(self, run: Run, files: Mapping[str, bytes]) -> None:
        repository = self._repository(run)
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            for name in files:
                repository.log_artifact(str(Path(folder, name)), name.rpartition("/")[0] or None)

    def fetch(self, run: Run, path: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            try:
                return Path(self._repository(run).download_artifacts(path, folder)).read_bytes()
            except MlflowException:
                # A download fails in the same way whether the file or the server is gone.
                if path not in self.paths(run, path.rpartition("/")[0]):
                    raise FileNotFoundError(path) from None
                raise

    def paths(self, run: Run, folder: str) -> list[str]:
        files = self._repository(run).list_artifacts(folder)
        return [path for file in files for path in (self.paths(run, file.path) if file.is_dir else [file.path])]

    def remove(self, run: Run, path: str) -> None:
        with suppress(MlflowException):  # a team's server may let only its managers delete
            self._repository(run).delete_artifacts(path)

    def address(self, run: Run, path: str) -> str:
        if self.is_server:
            return f"{self.location}/{run_page(run.experiment_id, run.id, path)}"
        return f"{run.artifacts}/{path}"
