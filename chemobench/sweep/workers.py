"""Running tasks: in this process while that is quicker, else through joblib, here or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pickle import PicklingError
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from chemobench.errors import InputError, RunError
from chemobench.sweep.experiment import Settings
from chemobench.sweep.startup import start_worker
from chemobench.sweep.tasks import Done, Task, data_of, one_thread, pack, perform, perform_packed, waves

__all__ = ["Task", "execute"]

# About what it costs to start the workers.
_WORTH_WORKERS = 2.0


def execute(tasks: Iterator[Task], seconds: float, settings: Settings) -> Iterator[Done]:
    """In order of completion. `seconds` is a guess at all of the work."""
    _check(settings)
    remote, alone = settings.backend == "dask", effective_n_jobs(settings.jobs) == 1
    with one_thread():
        computing, start = 0.0, time.perf_counter()
        for task in tasks:
            if remote or (not alone and max(seconds, computing) >= _WORTH_WORKERS):
                yield from (_on_cluster if remote else _on_pool)(chain([task], tasks), settings)
                return
            done = perform(task)
            computing += time.perf_counter() - start
            yield done
            start = time.perf_counter()


def _check(settings: Settings) -> None:
    if settings.backend != "dask":
        if settings.scheduler:
            raise InputError("A scheduler is used only with backend=dask.")
    elif not find_spec("distributed"):
        raise InputError("backend=dask needs the dask extra: pip install distributed.")
    elif not settings.scheduler:
        raise InputError("backend=dask needs the address of a running scheduler: scheduler=tcp://HOST:PORT.")


def _on_cluster(tasks: Iterator[Task], settings: Settings) -> Iterator[Done]:
    from chemobench.sweep.cluster import Cluster

    with Cluster(str(settings.scheduler)) as cluster:
        for wave in waves(tasks):
            with cluster.shipped(list(wave)) as calls:
                yield from _completed(calls, n_jobs=-1, backend=cluster.backend, pre_dispatch="all")


def _on_pool(tasks: Iterator[Task], settings: Settings) -> Iterator[Done]:
    """joblib writes a large array to a file once, and each task carries only its name."""
    options = {"n_jobs": settings.jobs, "backend": "loky"}
    try:
        with _starting_quietly():
            list(_completed([delayed(int)()], **options))
        for wave in waves(tasks):
            yield from _completed((delayed(perform_packed)(data_of(t), pack(t)) for t in wave), **options)
    except BrokenExecutor:
        raise RunError(
            "A worker process died, as happens when memory runs out. The finished cells are stored: "
            "run the same command to go on, with fewer jobs if it happens again."
        ) from None
    except PicklingError as error:  # all but the arrays is pickled already, so their file is at fault
        cause = str(error.__cause__).strip('"\n').rpartition("\n")[2].rpartition("] ")[2]
        raise RunError(
            f"Cannot write the data for the workers: {cause}. Set JOBLIB_TEMP_FOLDER to a folder with room."
        ) from None


def _completed(calls: Iterable[Any], backend: Any, **options: Any) -> Iterator[Any]:
    local = {"inner_max_num_threads": 1, "initializer": start_worker, "initargs": (_lifeline()[0], sys.path[:])}
    with parallel_config(backend, **(local if backend == "loky" else {})):
        outputs = Parallel(return_as="generator_unordered", batch_size=1, **options)(calls)
    try:
        for output in outputs:  # noqa: UP028  (`yield from` would close it, with a warning)
            yield output
    finally:
        with warnings.catch_warnings(action="ignore"):  # that the tasks still running are cancelled
            outputs.close()


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that closes when this process ends, however it does."""
    return multiprocessing.Pipe(duplex=False)


@contextmanager
def _starting_quietly() -> Iterator[None]:
    """Processes that start inside never see Ctrl-C, and clean up after a killed parent without a word."""
    if os.name != "posix":
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    sys.warnoptions.append("ignore:resource_tracker")  # a tracker is started with this process's -W options
    try:
        resource_tracker.ensure_running()
        loky_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
