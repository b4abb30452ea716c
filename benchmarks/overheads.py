"""What a run costs besides its fits: starting, configuring, storing and reusing."""

import sys
import tempfile
from pathlib import Path

import chemobench as cb
from benchmarks.common import process, timed
from chemobench.sweep.plan import plan

BASELINE = "import sklearn.base, mlflow; mlflow.MlflowClient('sqlite:///mlruns/mlflow.db').search_experiments()"
THOUSAND = [
    *("scale=autoscale,center,pareto,none", "reducer=pca", "reducer.n_components=range(1,11)"),
    *("classifier=knn", "classifier.n_neighbors=range(1,26)", "permutations=0", "importance=0", "figures=none"),
]


def main():
    with tempfile.TemporaryDirectory() as folder:

        def command(*arguments, repeats=3):
            return timed(lambda: process(sys.executable, "-m", "chemobench", *arguments, cwd=folder), repeats)[0]

        print(f"--help: {command('--help'):.2f} s; run --help: {command('run', '--help'):.2f} s (target 0.4 s)")
        one = command("run", "classifier=lda", "figures=none", "--force")
        baseline = timed(lambda: process(sys.executable, "-c", BASELINE, cwd=folder), repeats=3)[0]
        print(f"One cell, with its permutation test: {one:.2f} s; the imports and the store: {baseline:.2f} s; "
              f"{one / baseline:.2f} × (target under 2 ×)")  # fmt: skip

        store = Path(folder) / "mlruns"
        configuring, sweep = timed(lambda: plan({}, THOUSAND))
        assert len(sweep.cells) == 1000
        untracked = timed(lambda: cb.benchmark(overrides=THOUSAND, jobs=1, track=False))[0]
        tracked = timed(lambda: cb.benchmark(overrides=THOUSAND, jobs=1, store=store))[0]
        print("1,000 cells of 100 splits, per cell:")
        print(f"  configuring {configuring:.1f} ms and storing {tracked - untracked:.1f} ms (target 50 ms in all)")
        print(f"  computing {untracked - configuring:.1f} ms")
        print(f"  the same command again, whole process: {command('run', *THOUSAND, repeats=2):.1f} ms (target 10 ms)")

        for experiment in ("quickstart", "origin", "adulteration"):
            seconds = command("run", f"experiment={experiment}", "--store", experiment, repeats=1)
            print(f"experiment={experiment}, into a new store: {seconds:.0f} s", flush=True)
