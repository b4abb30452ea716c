"""Tasks on a Dask cluster, through joblib.

Data travels as a worker plugin, which the scheduler hands once to each worker, late ones too. Dask's own
scattered data is lost with the workers that hold it, and its copies are dropped and fetched again.
"""

import logging
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Self

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from joblib import delayed
from joblib._dask import DaskDistributedBackend

from chemobench.errors import InputError, RunError
from chemobench.evaluation.stages import Inputs
from chemobench.sweep.identity import code_digest, versions
from chemobench.sweep.tasks import Done, Task, data_of, pack, perform_packed

_PATIENCE = 10  # seconds, for the scheduler and for its first worker
_PREFIX = "chemobench/"  # of a plugin's name; then come its client and a number
# These would print a traceback for each fault that gets one line here.
_LOGGERS = ("distributed", "distributed.client", "tornado.application")
_GO_ON = "The finished cells are stored: run the same command to go on."
# Warning filters and thread limits hold for a whole process, so its threads take turns.
_TURN = threading.Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address

    def __enter__(self) -> Self:
        try:
            self._client = Client(self._address, timeout=_PATIENCE, set_as_default=False)
        except ValueError:
            raise InputError(f"'{self._address}' is no scheduler's address. Write tcp://HOST:PORT.") from None
        except OSError:
            raise RunError(f"No Dask scheduler answers at {self._address}.") from None
        self._levels = {logger: logger.level for logger in map(logging.getLogger, _LOGGERS)}
        for logger in self._levels:
            logger.setLevel(logging.CRITICAL)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        lost = self._client.status != "running"
        with suppress(OSError):
            self._client.close(timeout=1)
        for logger, level in self._levels.items():
            logger.setLevel(level)
        if isinstance(error, KilledWorker):
            raise RunError(f"One task killed several Dask workers, as when memory runs out. {_GO_ON}") from None
        if isinstance(error, CancelledError | OSError) or (lost and isinstance(error, Exception)):
            raise RunError(f"Lost the Dask scheduler at {self._address}. {_GO_ON}") from None

    @cached_property
    def backend(self) -> DaskDistributedBackend:
        return _Backend(client=self._client)

    @contextmanager
    def shipped(self, tasks: Sequence[Task]) -> Iterator[list[Any]]:
        """The tasks as joblib's calls, with their data on the workers meanwhile."""
        self._check_workers()
        client, name = self._client, f"{_PREFIX}{self._client.id}/{uuid.uuid4().hex}"
        for abandoned in client.run_on_scheduler(_abandoned):
            with suppress(ValueError):  # another sweep was quicker
                client.unregister_worker_plugin(abandoned)
        places = {inputs: k for k, inputs in enumerate(dict.fromkeys(map(data_of, tasks)))}
        client.register_plugin(_Shipment(list(places)), name=name)
        try:
            ours = (code_digest(), versions())
            yield [delayed(_perform)(ours, name, places[data_of(task)], pack(task)) for task in tasks]
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise RunError(f"The Dask scheduler at {self._address} has no workers.") from None

        def describe() -> tuple[str, dict[str, str]]:  # nested, so it is sent as code to whatever is there
            from chemobench.sweep import identity

            return identity.code_digest(), identity.versions()

        for worker, theirs in self._client.run(describe, on_error="return").items():
            if isinstance(theirs, ImportError):
                raise RunError(f"The Dask worker {worker} cannot import chemobench: {theirs}.")
            if not isinstance(theirs, Exception):  # else it has just died, and gets no task
                _require_same(worker, (code_digest(), versions()), theirs)


def _require_same(worker: str, ours: Sequence[Any], theirs: Sequence[Any]) -> None:
    if ours[0] != theirs[0]:
        other = [f"{name} {v} (here {ours[1].get(name)})" for name, v in theirs[1].items() if v != ours[1].get(name)]
        raise RunError(
            f"The Dask worker {worker} has {', '.join(other) or 'other chemobench code'}, so its results "
            "could differ. Install the same versions everywhere, and restart the workers."
        )


class _Shipment(WorkerPlugin):
    def __init__(self, inputs: list[Inputs | None]) -> None:
        self.inputs = inputs


def _abandoned(dask_scheduler: Any) -> list[str]:
    """The shipments of sweeps that were killed."""
    ours = [name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX)]
    return [name for name in ours if name.split("/")[1] not in dask_scheduler.clients]


def _perform(ours: Sequence[Any], shipment: str, place: int, packed: bytes) -> Done:
    worker: Any = get_worker()
    _require_same(worker.address, ours, (code_digest(), versions()))  # it may have joined late
    with _TURN:
        try:
            return perform_packed(worker.plugins[shipment].inputs[place], packed)
        except (ImportError, pickle.UnpicklingError) as error:
            raise RunError(f"The Dask worker {worker.address} cannot load an estimator: {error}.") from None


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # all tasks are submitted at once, but with 1 joblib would run them here

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        """joblib would wait for ever on a task that Dask has given up on."""

        def report(done: Future) -> None:
            if error := done.exception():
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(report)
        return future
