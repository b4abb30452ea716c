"""Running tasks: in this process while that is quicker, else through joblib."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController

from chemobench.evaluation import jobs
from chemobench.evaluation.jobs import Job, Piece
from chemobench.evaluation.stages import Inputs
from chemobench.sweep.experiment import Settings

# About what it costs to start the workers.
_WORTH_WORKERS = 2.0

Done = tuple[float, list[tuple[int, Piece | None]]]  # the estimated seconds, and a piece per job and trial


@dataclass(frozen=True, eq=False)
class Task:
    inputs: Inputs | Exception  # or why they could not be made
    jobs: Sequence[Job]
    stopped: set[int]  # trials that have failed already, and get None


def perform(task: Task) -> Done:
    stopped, found = set(task.stopped), []
    for job in task.jobs:
        alive = {number: trial for number, trial in job.trials.items() if number not in stopped}
        if isinstance(task.inputs, Exception):
            pieces = dict.fromkeys(alive, jobs.stopped(job, task.inputs))
        else:
            pieces = jobs.run(replace(job, trials=alive), task.inputs) if alive else {}
        stopped |= {number for number, piece in pieces.items() if piece.reason}
        found += [(number, pieces.get(number)) for number in job.trials]
    return sum(job.seconds for job in task.jobs), found


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def execute(tasks: Iterator[Task], seconds: float, settings: Settings) -> Iterator[Done]:
    """In order of completion. BLAS gets one thread: small fits are slower on more, and digits would vary."""
    with _thread_pools().limit(limits=1):
        alone, computing = effective_n_jobs(settings.jobs) == 1, 0.0
        while alone or max(seconds, computing) < _WORTH_WORKERS:
            start = time.perf_counter()
            if (task := next(tasks, None)) is None:
                return
            done = perform(task)
            computing += time.perf_counter() - start
            yield done
        with parallel_config("loky", inner_max_num_threads=1):
            pool = Parallel(settings.jobs, return_as="generator_unordered", batch_size=1)
        yield from pool(delayed(perform)(task) for task in tasks)
