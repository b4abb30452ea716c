"""Ctrl-C and kill -9 at each stage of a sweep."""

import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

pytestmark = pytest.mark.slow


@contextmanager
def importing(lab):
    lab.shut()
    command = lab.start()
    command.until(lambda: command.has_loaded("numpy"))
    yield command


@contextmanager
def creating_the_store(lab):
    shutil.rmtree(lab.folder / "mlruns")
    lab.shut()
    command = lab.start("jobs=1")
    command.until(lambda: any(lab.folder.glob("mlruns/mlflow.db.draft")) or lab.waiting())
    yield command


@contextmanager
def computing_alone(lab):
    yield lab.held("jobs=1")


@contextmanager
def growing_a_forest(lab):
    command = lab.start("classifier=rf", "classifier.n_estimators=5000000", "jobs=1")
    command.until(lambda: command.has_loaded("cv2"))
    loaded = command.process.cpu_times().user
    command.until(lambda: command.process.cpu_times().user > loaded + 1)
    yield command


@contextmanager
def starting_workers(lab):
    lab.shut()
    command = lab.start("jobs=2")
    command.until(command.has_workers)
    yield command


@contextmanager
def computing_in_workers(lab):
    yield lab.held("jobs=2", processes=2)


@contextmanager
def storing(lab):
    """The last run's files are written, and its rows wait for the database."""
    command = lab.held("jobs=2")
    with closing(sqlite3.connect(lab.folder / "mlruns/mlflow.db", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        lab.open()
        command.until(lambda: len(list(lab.folder.glob("mlruns/artifacts/*/*/artifacts"))) == 3)
        yield command
    assert len(lab.runs()) == 2


@contextmanager
def reporting(lab):
    command = lab.start("report=true", "jobs=1")
    command.until(lambda: len(lab.runs()) == 3 and command.has_loaded("matplotlib"))
    yield command


MOMENTS = [starting_workers, computing_in_workers, storing, reporting]


@pytest.mark.parametrize("moment", [importing, computing_alone, growing_a_forest, *MOMENTS])
def test_ctrl_c(lab, expected, moment):
    with moment(lab) as command:
        stored, start = lab.runs(), time.monotonic()
        os.killpg(command.process.pid, signal.SIGINT)
        command.process.wait(60)
        assert time.monotonic() - start < 2
        command.ends(130)
    assert command.errors == ["Stopped. The finished cells are stored: run the same command again to go on."]
    assert stored <= lab.runs()
    if stored:
        lab.completes(expected)


@pytest.mark.parametrize("moment", [creating_the_store, *MOMENTS])
def test_kill(lab, expected, moment):
    with moment(lab) as command:
        command.process.kill()
        command.ends(-signal.SIGKILL)
    if moment is not starting_workers:  # one that was not yet told what to do says so as it goes
        assert command.errors == []
    lab.completes(expected)
