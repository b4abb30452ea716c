"""A task, and how it travels. A worker imports this module, so it knows nothing of configs or the store."""

import inspect
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import cloudpickle
import numpy as np
from threadpoolctl import ThreadpoolController

from chemobench.errors import InputError
from chemobench.evaluation import jobs
from chemobench.evaluation.jobs import Job, Piece
from chemobench.evaluation.stages import Inputs, Stage
from chemobench.sweep.sources import is_users

_WAVE_BYTES = 256 * 2**20

Done = tuple[float, list[tuple[int, Piece | None]]]  # the estimated seconds, and a piece per job and trial


@dataclass(frozen=True, eq=False)
class Task:
    inputs: Inputs | Exception  # or why they could not be made
    jobs: Sequence[Job]
    stopped: set[int]  # trials that have failed already, and get None


def perform(task: Task) -> Done:
    stopped, found = set(task.stopped), []
    for _, in_one_place in groupby(task.jobs, lambda job: job.place):
        roots: dict[int, Stage] = {}
        for job in in_one_place:
            alive = {number: trial for number, trial in job.trials.items() if number not in stopped}
            if isinstance(task.inputs, Exception):
                pieces = dict.fromkeys(alive, jobs.stopped(job, task.inputs))
            else:
                pieces = jobs.run(replace(job, trials=alive), task.inputs, roots) if alive else {}
            stopped |= {number for number, piece in pieces.items() if piece.fatal}
            found += [(number, pieces.get(number)) for number in job.trials]
    return sum(job.seconds for job in task.jobs), found


def one_thread() -> AbstractContextManager[object]:
    """For BLAS and OpenMP: small fits are slower on more threads, and their digits would vary."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """`modules` only keys the cache: an import may bring another library."""
    return ThreadpoolController()


def pack(task: Task) -> bytes:
    """A task without its data. The user's code goes along, as a worker may lack it or hold an older form."""
    # An error's traceback would not survive the journey, so its pieces are made here.
    content = perform(task) if isinstance(task.inputs, Exception) else (task.jobs, task.stopped)
    names = _users_modules(len(sys.modules)) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name in sys.modules]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        with suppress(Exception):  # it uses a lock or an open file: workers import it
            return cloudpickle.dumps(content)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    try:
        return cloudpickle.dumps(content)
    except Exception as error:
        raise InputError(f"An estimator cannot be sent to the workers ({error}). Use jobs=1.") from None


@lru_cache(maxsize=1)
def _users_modules(modules: int) -> set[str]:
    """But for packages with compiled parts, which cannot travel. `modules` only keys the cache."""
    loaded = [(name, one) for name, one in list(sys.modules.items()) if inspect.ismodule(one) and is_users(one)]
    files = {name: vars(one).get("__file__", "") for name, one in loaded if one.__name__ == name != "__main__"}
    compiled = {name.partition(".")[0] for name, file in files.items() if not file.endswith(".py")}
    return {name for name in files if name.partition(".")[0] not in compiled}


def data_of(task: Task) -> Inputs | None:
    return None if isinstance(task.inputs, Exception) else task.inputs


def perform_packed(inputs: Inputs | None, packed: bytes) -> Done:
    content = pickle.loads(packed)
    if inputs is None:
        return content
    # A plain view of a memory map, or every array that is derived from it would pay for the subclass.
    task = Task(replace(inputs, X=np.asarray(inputs.X)), *content)
    with one_thread():
        return perform(task)


def waves(tasks: Iterator[Task]) -> Iterator[Iterator[Task]]:
    """Runs of tasks whose data the workers can hold at once. It is let go of between two waves."""
    wave, held, last = 0, 0, None

    def number(task: Task) -> int:
        nonlocal wave, held, last
        if (inputs := data_of(task)) is not None and inputs is not last:
            if held and held + inputs.X.nbytes > _WAVE_BYTES:
                wave, held = wave + 1, 0
            held, last = held + inputs.X.nbytes, inputs
        return wave

    return (group for _, group in groupby(tasks, number))
