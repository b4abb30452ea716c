"""The oil paper's grid as whole processes on all cores, each starting with no store."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import chemobench as cb
from benchmarks.common import process, timed

GRID = ["reducer=pca,rda", "classifier=lda,cart,knn,svm,rf"]


def main():
    data = cb.load("oils_simulated", target="adulterant_pct", where="adulterant==sunflower")
    table = pd.DataFrame(data.X, columns=data.variables).join(data.reference).assign(level=data.y)
    table.index = pd.Index(data.samples, name="sample")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "oils.csv", float_format="%.7g")
        process(sys.executable, "-m", "chemobench", "list")  # fills the bytecode cache
        bare = ["permutations=0", "importance=0", "figures=none", "--data", "oils.csv", "--target", "level"]
        ours, _ = timed(
            lambda: process(sys.executable, "-m", "chemobench", "run", *GRID, *bare, "--out", ".", cwd=folder)
        )
        results, predictions = pd.read_csv(folder / "results.csv"), pd.read_csv(folder / "predictions.csv")
        first = predictions[predictions["cell"] == results["cell"][0]].groupby("split")["sample"]
        np.save(folder / "splits.npy", [table.index.isin(samples) for _, samples in first])
        script = Path(__file__).parent / "plain_hydra" / "sweep.py"
        files = [f"data={folder / 'oils.csv'}", f"splits={folder / 'splits.npy'}"]
        theirs, printed = timed(lambda: process(sys.executable, script, "-m", *GRID, *files, cwd=folder))
    found = {
        tuple(words[1:3]): float(words[3])
        for words in map(str.split, printed.splitlines())
        if words[:1] == ["accuracy"]
    }
    gaps = {
        f"{row.reducer} → {row.model}": row.accuracy - found[row.reducer, row.model] for row in results.itertuples()
    }
    assert max(map(abs, gaps.values())) < 0.02
    print(f"chemobench {ours:.1f} s, plain Hydra multirun {theirs:.1f} s, {theirs / ours:.1f} × (target 5 ×)")
    print("Our accuracy less the peer's:", ", ".join(f"{name} {gap:+.3f}" for name, gap in gaps.items()))
