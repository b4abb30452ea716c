"""Every option of every axis on a small and a large input, through `cb.benchmark` on one worker.

Small is 45 × 30 with 20 splits and the default permutation test and importance. Large is 700 × 900 with 5 splits
and neither. A step is followed by PLS-DA.
"""

from dataclasses import replace

import numpy as np

import chemobench as cb
from benchmarks.common import BARE, spectra, timed
from chemobench.sweep.catalog import METHOD_AXES, Catalog


def main(*axes):
    sizes = {
        spectra(45, 30, seed=1): {"validation.repeats": 20, "permutations": "auto", "importance": 10},
        spectra(700, 900, seed=2): {"validation.repeats": 5},
    }
    print("| Option | Small | Large |\n|---|--:|--:|")
    for axis in axes or METHOD_AXES:
        for name in Catalog().files(axis):
            found = []
            for data, config in sizes.items():
                if axis == "regressor":
                    data = replace(data, y=np.asarray(data.reference)[:, 0])
                if axis == "validation":
                    config = {key: value for key, value in config.items() if key != "validation.repeats"}
                try:
                    seconds, results = timed(lambda d=data, c=BARE | config | {axis: name}: cb.benchmark(d, **c))
                    status = results.cells[0].status
                except cb.InputError:
                    status = "skipped"
                found.append(f"{seconds:.2f} s" if status == "ok" else status)
            print(f"| {axis}={name} |", " | ".join(found), "|", flush=True)
