"""Samples by variables, with everything that is known about the rows and columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from chemobench.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """n samples by p variables, in the order given. Arrays, lists and pandas objects are accepted."""

    X: Any  # (n, p) float64; NaN where missing or censored
    y: Any = None  # (n,) text as written, or numbers
    groups: Any = None  # (n,) text; rows that share one are replicates. Default: rows that share a name
    reference: Any = None  # DataFrame (n, r): reference chemistry, known for training rows only
    samples: Any = None  # (n,) text; None if the rows have no names
    variables: Any = None  # (p,) text
    axis: Any = None  # (p,) wavelengths or wavenumbers; None for a table of elements
    censored: Any = None  # (n, p) bool: below a limit of detection that is not stated
    metadata: Any = None  # DataFrame (n, m) of text: the columns that are no variables
    name: str = "data"
    target: str = "y"
    axis_unit: str = ""
    batch: str | None = None  # the metadata column to check for confounding
    held_out: Any = None  # (n,) bool: the rows that came from an external test file
    duplicates: str = "join"  # or "separate": whether rows with identical variables are one group
    simulated: bool = False
    credit: str = ""
    notices: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # `load(**options)` reads it again

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        if isinstance(self.X, pd.DataFrame) and self.variables is None:
            put("variables", self.X.columns)
        put("X", np.asarray(self.X, dtype=float))
        if self.X.ndim != 2:
            raise InputError(f"X must be samples by variables, but its shape is {self.X.shape}.")
        n, p = self.X.shape
        names = [f"x{j + 1}" for j in range(p)] if self.variables is None else self.variables
        put("variables", np.asarray(names, dtype=str))
        for name in ("groups", "samples"):
            if getattr(self, name) is not None:
                put(name, np.asarray(getattr(self, name), dtype=str))
        if self.y is not None:
            put("y", np.asarray(self.y))
        for name in ("reference", "metadata"):
            given = getattr(self, name)
            put(name, pd.DataFrame(index=range(n)) if given is None else pd.DataFrame(given))

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows that an index array or a mask picks."""
        arrays = ("X", "y", "groups", "samples", "censored", "held_out")
        picked = {name: getattr(self, name)[rows] for name in arrays if getattr(self, name) is not None}
        for name in ("reference", "metadata"):
            picked[name] = getattr(self, name).iloc[rows].reset_index(drop=True)
        return replace(self, **picked)

    def numeric_target(self) -> np.ndarray | None:
        """The target as floats, or None if any of it is text."""
        try:
            return self.y.astype(float)
        except ValueError:
            return None

    def column(self, name: str) -> np.ndarray:
        """A metadata column, as text."""
        if name not in self.metadata:
            raise InputError(f"{self.name} has no column '{name}'.")
        return self.metadata[name].to_numpy(dtype=str)

    def group_codes(self) -> np.ndarray:
        """(n,) integers from 0, equal for replicates: a named group, else a shared name; and duplicates."""
        named = self.groups if self.groups is not None else self.samples
        return np.arange(len(self.X)) if named is None else np.unique(named, return_inverse=True)[1]
