"""What the store asks of the place where runs are kept."""

import logging
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from chemobench.data.export import write_whole
from chemobench.errors import RunError

if TYPE_CHECKING:
    from mlflow import MlflowClient

CELL_TAG = "chemobench.cell"
FORMAT_TAG = "chemobench.format"

Point = tuple[str, float, int]  # a metric's key, value and step


class Missing(RunError):
    """An artifact is no longer there."""


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    artifacts: str  # a URI
    tags: Mapping[str, str]


@dataclass(frozen=True, order=True)
class Run:
    """Runs sort by age."""

    start: int  # in ms
    id: str
    experiment_id: str
    cell: str
    format: str
    artifacts: str  # a URI
    complete: bool
    deleted: bool


@dataclass(frozen=True)
class Entry:
    """Everything that a new run holds."""

    name: str
    status: str  # FINISHED or FAILED
    tags: Mapping[str, str]
    params: Mapping[str, str]
    points: Sequence[Point]
    files: Mapping[str, bytes]


def now() -> int:
    """MLflow's time, in ms."""
    return time.time_ns() // 1_000_000


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write in order, each file whole or not at all."""
    for name, content in files.items():
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise ValueError(f"The artifact path '{name}' leaves its run.")
        write_whole(folder / name, content)


class Backend(ABC):
    """Deleted experiments and runs are left out unless a method says otherwise."""

    location: str  # safe to print
    exclusive = False  # whether `lock` keeps every other writer out
    is_server = False  # whether it serves MLflow's pages itself

    @abstractmethod
    def open(self, create: bool) -> None: ...

    def is_new(self) -> bool:
        """Whether opening would build it."""
        return False

    @abstractmethod
    def tracking_uri(self) -> str:
        """The store as MLflow names it, with any credentials."""

    @abstractmethod
    def client(self) -> "MlflowClient": ...

    @abstractmethod
    def experiments(self, name: str = "") -> list[Experiment]:
        """The experiment of this name, or all."""

    @abstractmethod
    def add_experiment(self, name: str) -> None:
        """Create it, unless another writer just has. A deleted one that blocks the name is renamed."""

    @abstractmethod
    def tag(self, experiment_id: str, tags: Mapping[str, str]) -> None: ...

    @abstractmethod
    def runs(self, experiment_id: str, cell: str = "") -> list[Run]:
        """The runs of this cell, or of all."""

    @abstractmethod
    def run(self, run_id: str) -> Run | None:
        """A cell's run, even a deleted one."""

    @abstractmethod
    def add_run(self, experiment: Experiment, start: int, entry: Entry) -> str:
        """Write a run, which is not complete until all of it is there, and return its id."""

    @abstractmethod
    def delete(self, run: Run) -> None:
        """Hide a run as MLflow does. Its files stay until `mlflow gc`."""

    @abstractmethod
    def write(self, run: Run, files: Mapping[str, bytes]) -> None: ...

    @abstractmethod
    def fetch(self, run: Run, path: str) -> bytes:
        """An artifact's content, or FileNotFoundError."""

    @abstractmethod
    def paths(self, run: Run, folder: str) -> list[str]:
        """The artifacts under a folder, at any depth."""

    @abstractmethod
    def remove(self, run: Run, path: str) -> None: ...

    @abstractmethod
    def address(self, run: Run, path: str) -> str:
        """Where a person finds an artifact."""

    def lock(self) -> AbstractContextManager[object]:
        return nullcontext()

    def read(self, run: Run, path: str) -> bytes:
        with self.guard("read"):
            try:
                return self.fetch(run, path)
            except FileNotFoundError:
                raise Missing(f"Run {run.id} in {self.location} has lost its file {path}.") from None

    @contextmanager
    def guard(self, verb: str) -> Iterator[None]:
        """Turn a fault of the machine into one line."""
        try:
            yield
        except Exception as error:
            # Told by module, so that a folder need not import these libraries.
            library = type(error).__module__.partition(".")[0] in ("mlflow", "sqlalchemy")
            if not (library or isinstance(error, OSError | sqlite3.Error)):
                raise
            # The chain is dropped because it may quote a URL with its password.
            raise RunError(f"Cannot {verb} the store at {self.location}: {self.explain(error)}.") from None

    def explain(self, error: BaseException) -> str:
        while cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
            error = cause
        return " ".join((getattr(error, "strerror", None) or str(error)).split()).rstrip(".")


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back MLflow's logs, which chatter and quote URLs."""
    import mlflow  # noqa: F401  (importing it sets its logger's level)

    levels = {logger: logger.level for logger in map(logging.getLogger, ("mlflow", "alembic", "urllib3"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
