"""Time and memory of reading a clean 5,000 × 2,000 CSV, against pandas.read_csv.

Each reading has a process of its own, so that nothing is cached and the peak is that reading's alone.
Unix only. Run: python benchmarks/reading.py
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROWS, COLUMNS, REPEATS = 5000, 2000, 7
# The format of a number, of a name, and of a variable's heading.
FILES = {
    "spectra, 6 digits": ("%.6g", "{}", "{}"),
    "spectra, 17 digits": ("%.17g", "{}", "{}"),
    "spectra, names quoted as by R": ("%.6g", '"{}"', '"X{}"'),
    "named variables": ("%.6g", "{}", "feature {}a"),
}


def write(path: Path, number: str, name: str, heading: str) -> None:
    rng = np.random.default_rng(0)
    line = ",".join([number] * COLUMNS)
    headings = map(heading.format, range(400, 400 + 2 * COLUMNS, 2))
    with path.open("w") as file:
        print(name.format("sample"), name.format("class"), *headings, sep=",", file=file)
        for row in range(ROWS):
            values = line % tuple(rng.normal(0.5, 0.1, COLUMNS))
            print(name.format(f"s{row}"), name.format("abc"[row % 3]), values, sep=",", file=file)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(reader: str, path: str) -> None:
    import pandas as pd

    from chemobench.data.load import load

    before, start = peak_bytes(), time.perf_counter()
    shape = pd.read_csv(path).iloc[:, 2:].shape if reader == "pandas" else load(path, target="class").X.shape
    seconds = time.perf_counter() - start
    assert shape == (ROWS, COLUMNS)
    print(json.dumps([seconds, peak_bytes() - before]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "spectra.csv"
        for title, formats in FILES.items():
            write(path, *formats)
            runs = [
                [
                    json.loads(subprocess.check_output([sys.executable, __file__, reader, path]))
                    for reader in ("pandas", "chemobench")
                ]
                for _ in range(REPEATS)
            ]
            (theirs, _), (ours, peak) = np.median(runs, axis=0)
            print(f"{title} ({path.stat().st_size / 1e6:.0f} MB)")
            print(f"  {ours:.2f} s, pandas {theirs:.2f} s: {ours / theirs:.2f} times (goal: 1.5 at most)")
            share = peak / (8 * ROWS * COLUMNS)
            print(f"  {peak / 1e6:.0f} MB above the imports: {share:.1f} times the array (goal: under 4)")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
