"""How tasks travel to workers."""

import pickle
import sys
import threading

import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import chemobench as cb
from chemobench.sweep import tasks, workers
from tests import synthetic

LOCKED = """
import threading
from sklearn.naive_bayes import GaussianNB

LOCK = threading.Lock()

class Locked(GaussianNB):
    def fit(self, X, y):
        with LOCK:
            return super().fit(X, y)
"""


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_WORKERS", 0)


def test_a_packed_task_holds_no_data(monkeypatch):
    data, sizes = synthetic.dataset("wide", p=20_000), []

    def through_bytes(task):
        sizes.append(len(packed := tasks.pack(task)))
        return tasks.perform_packed(pickle.loads(pickle.dumps(tasks.data_of(task))), packed)

    expected = synthetic.sweep(data).predictions
    monkeypatch.setattr(workers, "perform", through_bytes)
    pd.testing.assert_frame_equal(synthetic.sweep(data).predictions, expected)
    assert max(sizes) < data.X.nbytes / 100


@pytest.mark.slow
def test_several_waves_and_a_failed_preprocessing_give_the_serial_results(eager, monkeypatch):
    data, waves = synthetic.dataset("wide", axis=range(60)), []
    grid = {"preprocess": ["none", "savgol", "snv"], "overrides": ["preprocess.window_length=5,99"]}
    expected = synthetic.sweep(data, **grid)
    monkeypatch.setattr(tasks, "_WAVE_BYTES", 1)
    monkeypatch.setattr(workers, "waves", lambda given: (waves.append(1) or w for w in tasks.waves(given)))
    found = synthetic.sweep(data, jobs=2, **grid)
    assert len(waves) == 3
    assert found.table["status"].tolist() == ["ok", "ok", "skipped", "ok"]
    pd.testing.assert_frame_equal(found.table, expected.table, check_exact=True)


@pytest.mark.slow
def test_code_that_cannot_travel_is_imported_or_refused(eager, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "locked_module.py").write_text(LOCKED)
    config = {"jobs": 2, "validation": "kfold"}
    expected = synthetic.cell("wine", classifier=GaussianNB(), **config)
    found = synthetic.cell("wine", classifier="locked_module.Locked", config_dir=tmp_path, **config)
    assert found.metrics["accuracy"] == expected.metrics["accuracy"]

    class Local(GaussianNB):
        lock = threading.Lock()

    with pytest.raises(cb.InputError, match="cannot be sent to the workers"):
        synthetic.sweep("wine", classifier=Local(), **config)
