"""Each reader, study and report on a small and a large simulated input."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat

import chemobench as cb
from benchmarks.common import spectra, table, timed


def as_jcamp(frame, folder):
    folder.mkdir()
    axis = frame.columns[1:].astype(float)
    for name, row in frame.iloc[:, 1:].iterrows():
        head = f"##TITLE={name}\n##JCAMP-DX=4.24\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n##NPOINTS={len(axis)}\n"
        pairs = "".join(f"{x},{y:.6f}\n" for x, y in zip(axis, row, strict=True))
        (folder / f"{name}.jdx").write_text(f"{head}##XYPOINTS=(XY..XY)\n{pairs}##END=\n")


WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "csv.gz": partial(pd.DataFrame.to_csv, compression={"method": "gzip", "compresslevel": 1}),
    "txt": partial(pd.DataFrame.to_csv, sep=";", decimal=",", encoding="utf-16"),
    "xlsx": pd.DataFrame.to_excel,
    "parquet": pd.DataFrame.to_parquet,
    "mat": lambda frame, path: savemat(path, {"X": frame.iloc[:, 1:].to_numpy()}),
    "jcamp": as_jcamp,
}


def readers(folder):
    print("| Reader | 40 × 200 | 1,000 × 1,000 |\n|---|--:|--:|")
    for kind, write in WRITERS.items():
        times = []
        for data in (spectra(40, 200), spectra(1000, 1000)):
            frame = pd.DataFrame(data.X, pd.Index(data.samples, name="sample"), data.axis.round(2).astype(str))
            frame.insert(0, "class", np.array(list("abc"))[data.y])
            write(frame, path := folder / f"{len(frame)}.{kind}")
            seconds, found = timed(partial(cb.load, path))
            assert found.X.shape == data.X.shape
            times.append(f"{seconds:.2f} s")
        print(f"| {kind} |", " | ".join(times), "|", flush=True)


def blends(n, p):
    data = spectra(n, p, seed=3)
    level = np.array([0, 10, 25, 50, 100])[np.arange(n) // 3 % 5]
    oil = np.where(level == 0, "none", np.array(["corn", "hazelnut", "linseed"])[data.y])
    metadata = pd.DataFrame({"adulterant": oil, "adulterant_pct": level.astype(str)})
    return replace(data, X=data.X + np.outer(level / 500, np.sin(data.axis / 50)), y=None, metadata=metadata)


def studies(folder):
    inputs = {
        "origin": (table(24, 12, seed=3), table(600, 40, classes=6, seed=3)),
        "adulteration": (blends(60, 100), blends(900, 700)),
        "authenticity": (spectra(45, 100, seed=3), spectra(600, 600, seed=3)),
        "spectra": (spectra(45, 100, seed=3), spectra(400, 600, seed=3)),
    }
    print("\n| Experiment | Input | Run, stored | Report with exports |\n|---|---|--:|--:|")
    for name, sets in inputs.items():
        for data in sets:
            seconds, results = timed(partial(cb.benchmark, data, experiment=name, store=folder / "mlruns"))
            assert "failed" not in set(results.table["status"])
            report = timed(partial(results.report, folder / "report"))[0]
            print(f"| {name} | {len(data.X)} × {data.X.shape[1]} | {seconds:.0f} s | {report:.0f} s |", flush=True)


def main(*names):
    with tempfile.TemporaryDirectory() as folder:
        for part in (readers, studies):
            if not names or part.__name__ in names:
                part(Path(folder))
