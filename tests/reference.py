"""The R reference inputs and their expected values."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent / "fixtures" / "reference"


@cache
def expected(name, folder=FOLDER):
    return json.loads((folder / "expected" / f"{name}.json").read_text())


def inputs(name, folder=FOLDER):
    """X, y and the whole table of `oil`, `glass28`, `glass28_binary` or `tecator`."""
    table = pd.read_csv(folder / "inputs" / f"{name.removesuffix('_binary')}.csv")
    variables = [c for c in table.select_dtypes("number") if not c.startswith("ref_")]
    y = table["binary" if name.endswith("_binary") else "class"]
    return table[variables].to_numpy(float), y.to_numpy(str), table


def aligned(columns, like):
    """`columns` with each sign flipped to agree with `like`."""
    return columns * np.sign((columns * np.asarray(like)).sum(axis=0))
