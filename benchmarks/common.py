"""Simulated inputs, and clocks."""

import os
import subprocess
import time

import numpy as np

import chemobench as cb

BARE = {"permutations": 0, "importance": 0, "jobs": 1, "track": False}


def _dataset(X, y, **extra):
    """Named in order, so that chemobench's row numbers are the array's."""
    return cb.Dataset(X, y, samples=[f"s{row:06d}" for row in range(len(y))], simulated=True, **extra)


def table(n, p, classes=3, seed=0):
    """Independent variables with shifted class means."""
    random, y = np.random.default_rng(seed), np.arange(n) % classes
    return _dataset(random.normal(size=(n, p)) + 2 / np.sqrt(p) * random.normal(size=(classes, p))[y], y)


def spectra(n, p, classes=3, seed=0):
    """Twenty overlapping bands whose heights depend on the class, with scatter and white noise."""
    random, y, axis = np.random.default_rng(seed), np.arange(n) % classes, np.linspace(0, 1, p)
    bands = np.exp(-(((axis - random.random((20, 1))) / random.uniform(0.02, 0.1, (20, 1))) ** 2))
    heights = 1 + 0.1 * random.normal(size=(n, 20)) + 0.05 * random.normal(size=(classes, 20))[y]
    X = random.normal(0, 0.01, (n, p))
    X += heights * random.normal(1, 0.05, (n, 1)) @ bands
    X += 0.5
    return _dataset(X, y, axis=1000 + 1500 * axis, reference=heights[:, :3])


def timed(call, repeats=1):
    """The shortest wall time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(*command, cwd=None):
    """Runs a whole process, with bytecode caches on as after a normal install."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    environment.pop("MLFLOW_TRACKING_URI", None)
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout
