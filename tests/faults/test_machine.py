"""A dead worker, a full disk, a lost server, and a rival sweep."""

import os
import shutil
import signal
import sys

import numpy as np
import pandas as pd
import pytest

from tests.tracking.servers import Server

pytestmark = pytest.mark.slow


def test_a_killed_worker(lab, expected):
    command = lab.held("jobs=2", processes=2)
    os.kill(lab.waiting()[0], signal.SIGKILL)
    [message] = command.ends(1).errors
    assert message.startswith("Error: A worker process died")
    assert len(lab.runs()) == 2
    lab.completes(expected)


def test_a_full_disk_under_the_store(lab, expected, small_disk):
    mounted = small_disk("8m", first="cp -r mlruns/. disk")
    command = lab.start("jobs=2", "--store", "disk", before=mounted, FILL="disk/ballast").ends(1)
    [message] = command.errors
    assert message.startswith("Error: Cannot write to the store")
    assert "No space left" in message or "disk is full" in message
    lab.completes(expected, "--store", "rescued", store="rescued")


@pytest.fixture
def large(lab):
    """The flags for 2 MB of simulated data."""
    X = np.random.default_rng(0).normal(size=(100, 2500))
    pd.DataFrame(X).add_prefix("v").assign(kind=["a", "b"] * 50).to_parquet(lab.folder / "large.parquet")
    return "--data", "large.parquet", "--target", "kind", "classifier=gated", "jobs=2"


def test_a_full_disk_under_the_workers_data(lab, large, small_disk):
    command = lab.start(*large, before=small_disk("64k"), JOBLIB_TEMP_FOLDER="disk").ends(1)
    assert command.errors == [
        "Error: Cannot write the data for the workers: No space left on device. "
        "Set JOBLIB_TEMP_FOLDER to a folder with room."
    ]


def test_workers_share_one_copy_of_the_data_and_use_one_thread(lab, large):
    shared, threads = lab.folder / "shared", {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    command = lab.held(*large, processes=2, stored=0, JOBLIB_TEMP_FOLDER=str(shared), **threads)
    [file] = shared.rglob("*.pkl")
    workers = [process for process in command.group() if process.pid in lab.waiting()]
    assert [str(file) in {part.path for part in worker.memory_maps()} for worker in workers] == [True, True]
    command.until(lambda: [mark.read_text() for mark in lab.gate.glob("*.pid")] == ["1", "1"])
    command.process.kill()
    assert command.ends(-signal.SIGKILL).errors == []
    assert not list(shared.iterdir())


def test_a_server_that_goes_away(lab, expected):
    team = shutil.move(lab.folder / "mlruns", lab.folder / "team")
    with Server(team) as server:
        command = lab.held("jobs=1", "--store", server.url, stored=0)
        assert len(lab.runs("team")) == 2
    lab.open()
    [message] = command.ends(1).errors
    assert message.startswith(f"Error: Cannot write to the store at {server.url}")
    with server:
        lab.completes(expected, "--store", server.url, store="team")
        fit = [sys.executable, "-m", "chemobench", "fit", "--store", server.url, "--config-dir", "own"]
        assert "In MLflow: models:/" in lab.launch(*fit, lab.runs("team").pop()).ends(0).out
        assert any(team.rglob("model.skops"))


def test_the_same_sweep_twice_at_once_on_a_new_store(lab, expected):
    shutil.rmtree(lab.folder / "mlruns")
    lab.shut()
    first, second = lab.start("jobs=1"), lab.start("jobs=1")
    first.until(lambda: second.until(lambda: len(lab.waiting()) == 2))
    lab.open()
    assert first.ends(0).errors == second.ends(0).errors == []
    assert lab.results() == expected
    assert len(lab.runs()) == 3
