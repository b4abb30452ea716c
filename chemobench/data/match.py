"""New rows on the variables that a model, or a training set, has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from chemobench.data.dataset import BY_CELL, Dataset
from chemobench.data.grid import table_of_frame
from chemobench.data.names import Finder, counted, listed, positions
from chemobench.data.values import Values, measurements
from chemobench.errors import InputError, suggest


def resample(X: np.ndarray, axis: np.ndarray, onto: np.ndarray) -> np.ndarray:
    """Spectra (n, p) on `axis` (p,), linearly interpolated to `onto` (q,)."""
    order = np.argsort(axis, kind="stable")
    return np.array([np.interp(onto, axis[order], row[order]) for row in X])


def tolerance(axis: np.ndarray) -> float:
    """How far apart two positions may be and still be one: a twentieth of a step covers rounding."""
    steps = np.diff(np.unique(axis))
    return float(np.median(steps)) / 20 if steps.size else 0.0


def _with_metadata_as_variables(data: Dataset, variables: Sequence[str]) -> Dataset:
    """Take back the wanted columns that were set aside, as a few new rows can make a variable look odd."""
    have, spare = Finder(data.variables), Finder(data.metadata.columns)
    back = [j for name in variables if have.find(name) is None and (j := spare.find(name)) is not None]
    if not back:
        return data
    table = table_of_frame(data.metadata.iloc[:, back], data.name)
    values = measurements(table, range(len(back)), data.samples, None)
    cells: dict[str, Any] = {name: np.hstack([_cells(data, name), _cells(values, name)]) for name in BY_CELL}
    names = [*data.variables, *table.names]
    axis = None if data.axis is None else np.r_[data.axis, positions(table.names)[0]]
    axis = None if axis is None or np.isnan(axis).any() else axis
    return replace(data, variables=names, axis=axis, metadata=data.metadata.drop(columns=table.names), **cells)


def _cells(data: Dataset | Values, name: str) -> np.ndarray:
    return np.zeros(data.X.shape, bool) if getattr(data, name) is None else getattr(data, name)


def match_variables(
    data: Dataset, variables: Sequence[str], axis: np.ndarray | None = None, interpolate: bool = False
) -> Dataset:
    """The data with exactly these variables, found by name or by position. Others are ignored."""
    variables = [str(name) for name in variables]
    axis = None if axis is None else np.asarray(axis, dtype=float)
    data = _with_metadata_as_variables(data, variables)
    finder = Finder(data.variables)
    found = np.array([-1 if (j := finder.find(name)) is None else j for name in variables])
    if axis is not None and data.axis is not None and (found < 0).any():
        near = tolerance(axis)
        nearest = np.array([np.abs(data.axis - position).argmin() for position in axis])
        found = np.where(np.abs(data.axis[nearest] - axis) <= near, nearest, -1)
        if (found < 0).any():
            covers = data.axis.min() - near <= axis.min() and axis.max() <= data.axis.max() + near
            if not (covers and interpolate):
                cure = "--interpolate bridges that" if covers else "It does not cover that range"
                axes = f"{describe_axis(data.axis)}, where {describe_axis(axis)} are needed"
                raise InputError(f"{data.name} is on another axis: {axes}. {cure}.")
            X = resample(data.X, data.axis, axis)
            data = replace(data, X=X, variables=variables, axis=axis, censored=None, halved=None)
            return data.noting(f"Interpolated {data.name} to {describe_axis(axis)}.")
    if absent := [name for name, j in zip(variables, found, strict=True) if j < 0]:
        spare = [name for j, name in enumerate(finder.names) if j not in found]
        hint = suggest(absent[0], spare) if spare else ""
        raise InputError(f"{data.name} lacks {counted(len(absent), 'variable')}: {listed(absent)}. {hint}".strip())
    if axis is not None and data.axis is not None and len(data.axis) > len(axis):
        whole = f"{describe_axis(data.axis)} {data.axis_unit}".strip()
        data = data.noting(f"{data.name} has {whole}. Only {describe_axis(axis)} are used.")
    return replace(data.take_variables(found), variables=variables, axis=axis)


def describe_axis(axis: np.ndarray) -> str:
    return f"{counted(len(axis), 'point')} from {axis[0]:g} to {axis[-1]:g}"


def require_units(data: Dataset, axis_unit: str, signal_unit: str, whose: str) -> None:
    for wanted, found in ((axis_unit, data.axis_unit), (signal_unit, data.signal_unit)):
        if wanted and found and wanted != found:
            raise InputError(f"{data.name} is in {found}, but {whose} is in {wanted}. Units are never converted.")


def with_test_rows(data: Dataset, test: Dataset, interpolate: bool) -> Dataset:
    """Append the rows of an external test set, marked as held out."""
    require_units(test, data.axis_unit, data.signal_unit, data.name)
    test = match_variables(test, data.variables, data.axis, interpolate)
    both = (data, test)

    def stacked(name: str) -> pd.DataFrame:
        ours, theirs = getattr(data, name), getattr(test, name)
        finder = Finder(theirs.columns)
        same = {c: theirs.iloc[:, j] for c in ours if (j := finder.find(c)) is not None}
        return pd.concat([ours, pd.DataFrame(same, index=theirs.index)], ignore_index=True)

    names = [np.full(len(part.X), "") if part.samples is None else part.samples for part in both]
    cells: dict[str, Any] = {name: np.vstack([_cells(part, name) for part in both]) for name in BY_CELL}
    notices = [f"Test set {test.name}: {notice}" for notice in test.notices]
    if shared := sorted(set(names[0]) & set(names[1]) - {""}):
        notices.append(f"The test set shares sample names with the training set: {listed(shared)}.")
    return replace(
        data,
        y=None,
        groups=None if data.groups is None else np.concatenate([data.groups, names[1]]),
        samples=None if data.samples is None and test.samples is None else np.concatenate(names),
        held_out=np.repeat([False, True], [len(data.X), len(test.X)]),
        reference=stacked("reference"),
        metadata=stacked("metadata"),
        **cells,
    ).noting(*notices)
