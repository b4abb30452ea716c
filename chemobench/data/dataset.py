"""Samples by variables, with everything that is known about the rows and columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from chemobench.data.names import Finder, axis_of, counted, distinct, number_text
from chemobench.data.replicates import join_identical, name_codes
from chemobench.errors import InputError, NotApplicable, suggest

BY_CELL = ("X", "censored", "halved")
BY_ROW = ("y", "groups", "samples", "held_out")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """n samples by p variables, in the order given. Arrays, lists and pandas objects are accepted.

    Everything is matched by position: a pandas index is never used.
    """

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
    halved: Any = None  # (n, p) bool: below a stated limit, of which X holds half
    signal_unit: str = ""  # absorbance, transmittance and so on, where an instrument's file says
    roles: Mapping[str, str] = field(default_factory=dict)  # a study's name for a column -> the user's
    aside: Mapping[str, str] = field(default_factory=dict)  # column -> why it is no variable

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        if isinstance(self.X, pd.DataFrame) and self.variables is None:
            put("variables", self.X.columns)
        if isinstance(self.y, pd.Series) and self.target == "y" and self.y.name is not None:
            put("target", str(self.y.name))
        put("X", _matrix(self.X, "X"))
        n, p = self.X.shape
        if p == 0:
            raise InputError("X has no variables.")
        if self.variables is None:
            put("variables", np.array([f"x{j + 1}" for j in range(p)]))
        else:
            put("variables", np.array(distinct(_vector(self.variables, p, "variables").astype(str).tolist())))
        if self.axis is not None:
            put("axis", _matrix(_vector(self.axis, p, "axis")[None], "axis")[0])
        else:
            axis, unit = axis_of(self.variables)
            put("axis", axis)
            put("axis_unit", self.axis_unit or unit)
        for name, kind in zip(BY_ROW, (None, str, str, bool), strict=True):
            if getattr(self, name) is not None:
                put(name, np.asarray(_vector(getattr(self, name), n, name), dtype=kind))
        for name in BY_CELL[1:]:
            if getattr(self, name) is not None:
                mask = np.asarray(getattr(self, name), dtype=bool)
                if mask.shape != (n, p):
                    raise InputError(f"{name} has shape {mask.shape}, but X has {(n, p)}.")
                put(name, mask if mask.any() else None)
        reference, metadata = _frame(self.reference, n, "reference"), _frame(self.metadata, n, "metadata")
        put("reference", pd.DataFrame(_matrix(reference, "reference"), columns=reference.columns))
        put("metadata", pd.DataFrame({c: as_text(v) for c, v in metadata.items()}, index=metadata.index))
        put("notices", tuple(self.notices))
        if self.duplicates not in ("join", "separate"):
            raise InputError(f"duplicates is 'join' or 'separate', not {self.duplicates!r}.")

    def __repr__(self) -> str:
        target = "" if self.y is None else f", target {self.target}"
        return f"<Dataset {self.name}: {self.X.shape[0]} × {self.X.shape[1]}{target}>"

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows that an index array or a mask picks."""
        picked = {name: getattr(self, name)[rows] for name in self._present(*BY_CELL, *BY_ROW)}
        return replace(self, reference=self.reference.iloc[rows], metadata=self.metadata.iloc[rows], **picked)

    def take_variables(self, columns: np.ndarray) -> "Dataset":
        """The variables that an index array or a mask picks."""
        names = self._present(*BY_CELL, "variables", "axis")
        return replace(self, **{name: getattr(self, name)[..., columns] for name in names})

    def noting(self, *notices: str) -> "Dataset":
        return replace(self, notices=(*self.notices, *notices)) if notices else self

    def numeric_target(self) -> np.ndarray | None:
        """The target as floats, or None if any of it is text."""
        if self.y is None or (self.y.dtype.kind == "U" and (np.char.find(self.y, "_") >= 0).any()):
            return None  # Python reads the label 1_2 as twelve
        try:
            numbers = self.y.astype(float)
        except ValueError:
            return None
        return numbers if np.isfinite(numbers).all() else None

    def column_name(self, name: str) -> str:
        """The metadata column that is meant, whatever the case and spacing, and through the roles."""
        columns = list(self.metadata.columns)
        if (found := Finder(columns, self.roles).find(name)) is None:
            name = self.roles.get(name, name)
            known = columns + (self.variables.tolist() if self.axis is None else [])
            raise NotApplicable(f"{self.name} has no column '{name}'. {suggest(name, known)}".strip())
        return columns[found]

    def column(self, name: str) -> np.ndarray:
        """(n,) a metadata column, as text."""
        return np.array(self.metadata[self.column_name(name)].tolist(), dtype=str)

    def group_codes(self) -> np.ndarray:
        """(n,) integers from 0, equal for replicates: a named group, else a shared name; and duplicates."""
        named = self.groups if self.groups is not None else self.samples
        codes = np.arange(len(self.X)) if named is None else name_codes(named)
        return join_identical(codes, self.X) if self.duplicates == "join" else codes

    def _present(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]


def as_text(column: pd.Series) -> pd.Series:
    """Any column as text, with '' for what is missing."""
    if isinstance(column.dtype, pd.StringDtype) and not column.hasnans:
        return column
    cells = column.astype(object).where(column.notna(), "")
    text = [number_text(cell) if isinstance(cell, float) else str(cell) for cell in cells]
    return pd.Series(text, index=column.index, dtype=str)


def _matrix(given: Any, what: str) -> np.ndarray:
    given = given.toarray() if hasattr(given, "toarray") else given
    try:
        if isinstance(given, pd.DataFrame):
            if any(dtype.kind in "cmM" for dtype in set(given.dtypes)):
                raise TypeError("it has dates or complex numbers")
            given = given.to_numpy(dtype=float, na_value=np.nan)
        if np.iscomplexobj(given):
            raise TypeError("it has complex numbers")
        values = np.ma.filled(given.astype(float), np.nan) if np.ma.isMA(given) else np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a table of numbers ({error}). `load` reads mixed tables.") from None
    if values.ndim != 2:
        raise InputError(f"{what} must be samples by variables, but its shape is {values.shape}.")
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"{what}[{row}, {column}] is infinite. Use NaN for a missing value.")
    return values


def _vector(given: Any, length: int, what: str) -> np.ndarray:
    # Through objects, or NumPy would turn the NaN in ["a", NaN] into the text 'nan'.
    values = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    values = values[:, 0] if values.shape == (length, 1) else values
    if values.shape != (length,):
        raise InputError(f"{what} has shape {values.shape}, but X calls for {counted(length, 'value')}.")
    if values.dtype.kind != "U" and (missing := np.flatnonzero(pd.isna(values))).size:
        raise InputError(f"{what} lacks {counted(missing.size, 'value')}, the first at index {missing[0]}.")
    values = np.array(values.tolist()) if values.dtype == object else values
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError(f"{what} is infinite at index {np.isinf(values).argmax()}.")
    return values


def _frame(given: Any, n: int, what: str) -> pd.DataFrame:
    frame = pd.DataFrame(index=range(n)) if given is None else pd.DataFrame(given)
    if len(frame) != n and frame.shape[1]:
        raise InputError(f"{what} has {counted(len(frame), 'row')}, but X has {n}.")
    frame = frame.reset_index(drop=True).reindex(range(n))
    return frame.set_axis(distinct(map(str, frame.columns)), axis=1)
