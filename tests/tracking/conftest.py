import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chemobench.tracking.store import Store
from tests.tracking.servers import Server

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    """A store without runs, to copy: MLflow takes a second to make one."""
    return Path(Store(tmp_path_factory.mktemp("empty")).location)


@pytest.fixture
def folder(empty, tmp_path):
    return shutil.copytree(empty, tmp_path / "mlruns")


@pytest.fixture
def local(folder):
    return Store(folder)


@pytest.fixture(scope="session")
def server(empty, tmp_path_factory):
    with Server(shutil.copytree(empty, tmp_path_factory.mktemp("server") / "team")) as running:
        yield running


@pytest.fixture(params=["folder", pytest.param("server", marks=pytest.mark.slow)])
def store(request):
    """A store of each kind, without experiments."""
    if request.param == "folder":
        return request.getfixturevalue("local")
    store = Store(request.getfixturevalue("server").url)
    for experiment in store.client.search_experiments(filter_string="name != 'Default'"):
        store.client.delete_experiment(experiment.experiment_id)
    return store


@pytest.fixture
def python():
    """Start a script in a process of its own, with `Store` and the simulated cells at hand."""
    started = []

    def start(script, *arguments, before=()):
        head = "import sys\nfrom chemobench.tracking.store import Store\nfrom tests.tracking.cells import *\n"
        process = subprocess.Popen(
            [*before, sys.executable, "-u", "-c", head + script, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()
