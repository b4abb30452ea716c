"""A real scheduler and worker processes on loopback. The workers cannot see the user's folder or the store."""

# ruff: noqa: F811  (the fixtures of the fault tests are imported)
import json
import os
import shutil
import signal
import socket
import sys

import pytest

import chemobench as cb
from chemobench.errors import RunError
from chemobench.sweep import workers
from tests.faults.conftest import empty, expected, lab  # noqa: F401
from tests.faults.lab import ROOT, wait_for

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Writes a line whenever the worker receives a data set, in whatever way.
COUNTER = """
import os
from chemobench.evaluation.stages import Inputs

def received(self, state):
    vars(self).update(state)
    with open(f"{os.getpid()}.received", "a") as file:
        file.write("data\\n")

Inputs.__setstate__ = received
"""


class Cluster:
    def __init__(self, lab, **environment):
        pytest.importorskip("distributed")
        self.lab, file = lab, lab.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(file), **environment)
        self.scheduler.until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.flags = ("backend=dask", f"scheduler={self.address}")
        (lab.folder / "counter.py").write_text(COUNTER)

    def _start(self, what, *arguments, **environment):
        return self.lab.launch(sys.executable, "-m", "dask", what, *LOOPBACK, *arguments, **environment)

    def add_workers(self, count, **environment):
        options = ("--no-nanny", "--nthreads", "1", "--preload", "counter.py", "--local-directory", "scratch")
        started = [self._start("worker", self.address, *options, **environment) for _ in range(count)]
        for worker in started:
            worker.until(lambda worker=worker: any("Registered to" in line for line in worker.errors))
        return started

    def received(self, worker):
        return len((self.lab.folder / f"{worker.process.pid}.received").read_text().splitlines())

    def shipments(self):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            names = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
        return [name for name in names if name.startswith("chemobench")]


@pytest.fixture
def cluster(lab):
    return Cluster(lab)


@pytest.mark.slow
def test_a_worker_is_killed_and_another_joins(cluster, expected):
    here = cluster.lab
    first, second = cluster.add_workers(2)
    command = here.held(*cluster.flags, processes=2)
    assert set(here.waiting()) == {first.process.pid, second.process.pid}
    first.kill()
    [late] = cluster.add_workers(1)
    command.until(lambda: late.process.pid in here.waiting())
    here.open()
    assert command.ends(0).errors == []
    assert here.results() == expected
    assert [cluster.received(worker) for worker in (first, second, late)] == [1, 1, 1]
    assert cluster.shipments() == []


@pytest.mark.slow
def test_ctrl_c_and_then_a_lost_scheduler(cluster, expected):
    here = cluster.lab
    [worker] = cluster.add_workers(1)
    command = here.held(*cluster.flags)
    assert here.waiting() == [worker.process.pid]
    os.killpg(command.process.pid, signal.SIGINT)
    assert len(command.ends(130).errors) == 1
    [abandoned] = cluster.shipments()
    command = here.start(*cluster.flags)
    wait_for(lambda: cluster.shipments() not in ([], [abandoned]))
    assert abandoned not in cluster.shipments()
    cluster.scheduler.kill()
    [message] = command.ends(1).errors
    assert message.startswith(f"Error: Lost the Dask scheduler at {cluster.address}.")
    here.completes(expected)


@pytest.mark.slow
def test_a_task_that_kills_its_workers(lab):
    cluster = Cluster(lab, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
    cluster.add_workers(1)
    (lab.gate / "deadly").touch()
    [message] = lab.start(*cluster.flags).ends(1).errors
    assert message.startswith("Error: One task killed")


@pytest.mark.slow
def test_a_worker_with_other_code_is_refused(cluster):
    here = cluster.lab
    other = shutil.copytree(ROOT / "chemobench", here.folder / "other/chemobench")
    with open(other / "kernels/lda.py", "a") as file:
        file.write("# edited\n")
    [same] = cluster.add_workers(1)
    command = here.held(*cluster.flags)
    cluster.add_workers(1, PYTHONPATH=str(other.parent))
    same.kill()
    for refused in (command.ends(1), here.start(*cluster.flags).ends(1)):  # as it joins, and from the start
        [message] = refused.errors
        assert "has other chemobench code" in message
    assert len(here.runs()) == 2


def test_what_is_missing_gets_one_line(monkeypatch):
    pytest.importorskip("distributed")
    with pytest.raises(cb.InputError, match="scheduler=tcp://HOST:PORT"):
        cb.benchmark(backend="dask", track=False)
    with pytest.raises(cb.InputError, match="only with backend=dask"):
        cb.benchmark(scheduler="tcp://127.0.0.1:1", track=False)
    with pytest.raises(cb.InputError, match="is no scheduler's address"):
        cb.benchmark(backend="dask", scheduler="nonsense://x", track=False)
    monkeypatch.setattr("chemobench.sweep.cluster._PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(RunError, match="No Dask scheduler answers"):
            cb.benchmark(backend="dask", scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}", track=False)
    monkeypatch.setattr(workers, "find_spec", lambda name: None)
    with pytest.raises(cb.InputError, match="dask extra"):
        cb.benchmark(backend="dask", track=False)
