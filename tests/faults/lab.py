"""The real command in a folder of its own, with an estimator that a test can hold up in the middle of a sweep."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import psutil

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT), "GATE": ""}
GATED = '''
import os
import time
from contextlib import suppress
from pathlib import Path

from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_info

import smoothing


class Gated(GaussianNB):
    """Signs in at the folder GATE, and waits there while it is shut."""

    def fit(self, X, y):
        if gate := os.environ["GATE"]:
            if not (mark := Path(gate, f"{os.getpid()}.pid")).exists():
                mark.write_text(str(max(pool["num_threads"] for pool in threadpool_info())))
            while Path(gate, "shut").exists():
                time.sleep(0.02)
            if Path(gate, "broken").exists():
                raise ValueError("broken")
            if Path(gate, "deadly").exists():
                os._exit(1)
        if disk := os.environ.get("FILL"):
            with suppress(OSError), open(disk, "ab", buffering=0) as file:
                while True:
                    file.write(bytes(4096))
        self.var_smoothing = smoothing.amount()
        return super().fit(X, y)
'''
# `gated` claims to be slow, so that workers are started. It is computed last.
SWEEP = ["classifier=lda,knn,gated", "validation.repeats=60", "permutations=3", "importance=0", "figures=none"]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


class Command:
    """Leads a process group, as a terminal's foreground job does."""

    def __init__(self, words, folder, environment):
        self.log = folder / f"{time.monotonic_ns()}"
        with open(f"{self.log}.out", "w") as out, open(f"{self.log}.err", "w") as errors:
            self.process = psutil.Popen(
                words,
                cwd=folder,
                env=ENVIRONMENT | environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )

    @property
    def out(self):
        return Path(f"{self.log}.out").read_text()

    @property
    def errors(self):
        """Its lines, but for those on progress."""
        return [line for line in Path(f"{self.log}.err").read_text().splitlines() if "% done" not in line]

    def group(self):
        """Its live processes, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                if os.getpgid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def until(self, condition):
        def reached():
            assert self.process.poll() is None, (self.out, self.errors)
            return condition()

        return wait_for(reached)

    def has_loaded(self, library):
        return any(library in part.path for part in self.process.memory_maps())

    def has_workers(self):
        with suppress(psutil.Error):
            return any("popen_loky" in " ".join(child.cmdline()) for child in self.process.children())

    def ends(self, status):
        """With this status, and with nothing left running."""
        assert self.process.wait(180) == status, (self.out, self.errors)
        wait_for(lambda: not self.group(), 30)
        return self

    def kill(self):
        if self.group():
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Lab:
    def __init__(self, folder):
        self.folder, self.gate, self.commands = folder, folder / "gate", []
        self.gate.mkdir()
        (folder / "own/classifier").mkdir(parents=True)
        (folder / "own/gated.py").write_text(GATED)
        (folder / "own/smoothing.py").write_text("def amount():\n    return 1e-9\n")
        (folder / "own/classifier/gated.yaml").write_text("_target_: gated.Gated\n_about_: {slow: true}\n")

    def launch(self, *words, **environment):
        self.commands.append(Command(words, self.folder, {"GATE": str(self.gate)} | environment))
        return self.commands[-1]

    def start(self, *arguments, before=(), **environment):
        run = [sys.executable, "-m", "chemobench", "run", "--config-dir", "own", "--out", "out", *SWEEP]
        return self.launch(*before, *run, *arguments, **environment)

    def held(self, *arguments, processes=1, stored=2, **environment):
        """A sweep that has stored its other cells, and is in the middle of `gated`."""
        self.shut()
        command = self.start(*arguments, **environment)
        command.until(lambda: len(self.waiting()) >= processes and len(self.runs()) >= stored)
        return command

    def shut(self):
        for mark in self.gate.glob("*.pid"):
            mark.unlink()
        (self.gate / "shut").touch()

    def open(self):
        (self.gate / "shut").unlink(missing_ok=True)

    def waiting(self):
        return [int(mark.stem) for mark in self.gate.glob("*.pid")]

    def runs(self, store="mlruns"):
        """The ids of the runs that MLflow shows."""
        if not (file := self.folder / store / "mlflow.db").exists():
            return set()
        with closing(sqlite3.connect(file, timeout=60)) as database:
            return {run for (run,) in database.execute("SELECT run_uuid FROM runs WHERE deleted_time IS NULL")}

    def results(self):
        results = pd.read_csv(self.folder / "out/results.csv", dtype=str).drop(columns="run_id")
        return results.to_csv(), (self.folder / "out/predictions.csv").read_text()

    def completes(self, expected, *arguments, store="mlruns"):
        """The command, run again, keeps what was stored and gives the undisturbed results, a run to a cell."""
        self.open()
        kept = self.runs(store)
        command = self.start("jobs=1", *arguments).ends(0)
        assert f"3 ok; {len(kept)} reused" in command.out
        assert self.results() == expected
        assert kept <= self.runs(store)
        assert len(self.runs(store)) == 3

    def close(self):
        for command in self.commands:
            command.kill()
