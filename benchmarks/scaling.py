"""More workers, large data, and ten times as much of each thing."""

import subprocess
import sys
import time

import psutil

import chemobench as cb
from benchmarks.common import BARE, process, spectra, timed

WORKLOADS = {
    "One big cell: a forest on 590 × 50, 100 splits": "spectra(590, 50), classifier='rf'",
    "One big cell: PLS-DA (10), LOO, 999 permutations, 400 × 600": (
        "spectra(400, 600), classifier='plsda', validation='loo', permutations=999,"
        " overrides=['classifier.n_components=10']"
    ),
    "300 small cells: SVM on wine": "'wine', classifier='svm', overrides=['classifier.C=range(1,301)']",
}
LARGE = {
    "20,000 × 2,000, 5-fold": "spectra(20000, 2000), validation='kfold', overrides=['validation.repeats=1']",
    "200 × 50,000, LOO": "spectra(200, 50000), validation='loo'",
}
SCRIPT = """
from functools import partial
import chemobench as cb
from benchmarks.common import BARE, spectra, timed
seconds, results = timed(partial(partial(cb.benchmark, **BARE), {arguments}))
assert set(results.table["status"]) == {{"ok"}}
print(seconds)
"""


def workers():
    """Each in a new process, so that starting the workers is counted."""
    for title, arguments in WORKLOADS.items():
        one, two = (
            float(process(sys.executable, "-c", SCRIPT.format(arguments=f"{arguments}, jobs={k}"))) for k in (1, 2)
        )
        print(f"{title}: {one:.1f} s, on two workers {two:.1f} s, {one / two:.2f} × (target 1.7 ×)", flush=True)


def memory():
    """The peak sum over all processes of proportional set size, which counts shared pages once."""
    for title, data in LARGE.items():
        for method in ("classifier='plsda'", "reducer='pca', classifier='lda'"):
            script = SCRIPT.format(arguments=f"{data}, {method}, permutations=99, importance=10, jobs=2")
            child, peak = psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE), 0
            while child.poll() is None:
                try:
                    peak = max(peak, sum(p.memory_full_info().pss for p in [child, *child.children(recursive=True)]))
                except psutil.Error:
                    continue
                time.sleep(0.05)
            print(
                f"{title}, {method}: {peak / 1e9:.2f} GB (target 3 GB), {float(child.stdout.read()):.0f} s", flush=True
            )


def tenfold():
    base = {"rows": 300, "variables": 500, "splits": 50, "permutations": 199, "cells": 3}

    def seconds(rows, variables, splits, permutations, cells, **method):
        data = spectra(rows, variables)
        config = {"validation.repeats": splits, "permutations": permutations, "seed": list(range(cells))}
        return timed(lambda: cb.benchmark(data, **BARE | config | method))[0]

    print("| Pipeline | Base |", " | ".join(f"10 × {name}" for name in base), "|\n|---|" + "--:|" * 6)
    for title, method in {
        "PLS-DA": {"classifier": "plsda"},
        "PCA, LDA": {"reducer": "pca", "classifier": "lda"},
    }.items():
        first = min(seconds(**base, **method) for _ in range(2))
        factors = [seconds(**base | {name: 10 * size}, **method) / first for name, size in base.items()]
        print(f"| {title} | {first:.2f} s |", " | ".join(f"{factor:.1f} ×" for factor in factors), "|", flush=True)


def main(*names):
    for part in (workers, memory, tenfold):
        if not names or part.__name__ in names:
            part()
