"""Time `chemobench report --out`, imports included, on 200 stored cells of 100 splits each.

Run `python benchmarks/reporting.py`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chemobench as cb


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store, out = Path(folder, "mlruns"), Path(folder, "report")
        results = cb.benchmark(
            "olive_italy",
            reducer=["pca", "pls"],
            scale=["autoscale", "center"],
            classifier="knn",
            validation="holdout",
            permutations=99,
            overrides=["reducer.n_components=range(1,6)", "classifier.n_neighbors=range(1,11)"],
            store=store,
        )
        splits = {len(cell.tables["splits"]) for cell in results.cells}
        command = [sys.executable, "-c", "from chemobench.cli.main import main; main()", "report"]
        start = time.perf_counter()
        subprocess.run([*command, "--store", str(store), "--out", str(out)], check=True, capture_output=True)
        seconds = time.perf_counter() - start
        files = sum(path.is_file() for path in out.rglob("*"))
        print(f"{len(results.cells)} cells × {splits.pop()} splits: {files} files in {seconds:.1f} s")


if __name__ == "__main__":
    main()
