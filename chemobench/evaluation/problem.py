"""A data set made ready for one task: rows in a fixed order, classes and groups as codes."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from chemobench.data.dataset import Dataset
from chemobench.errors import InputError, NotApplicable
from chemobench.evaluation.result import Task

_MOST_NUMBERED_CLASSES = 12
_BANDS = 40
_MOST_SINGLE_VARIABLES = 500


def digest(*parts: Any) -> str:
    """A short hash of arrays and plain values."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            total.update(str(part.shape).encode())
            total.update(np.ascontiguousarray(part).data)
        else:
            total.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return total.hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Problem:
    data: Dataset  # sorted, and every row has a name
    y: np.ndarray  # (n,) class codes, or values
    classes: tuple[str, ...]  # empty in regression
    groups: np.ndarray  # (n,) codes, in order of first appearance
    notices: tuple[str, ...] = ()

    @cached_property
    def reference(self) -> Any:
        """The reference columns that say something: a DataFrame without the target and the constant ones."""
        block = self.data.reference
        return block[[name for name in block if name != self.data.target and block[name].nunique() > 1]]

    @cached_property
    def values(self) -> np.ndarray:
        """X as the imputer takes it: NaN is missing, and -inf is below the detection limit."""
        data = self.data
        return np.ascontiguousarray(data.X if data.censored is None else np.where(data.censored, -np.inf, data.X))

    @cached_property
    def complete(self) -> bool:
        return bool(np.isfinite(self.values).all())

    @property
    def bands(self) -> np.ndarray:
        """(p,) each variable's band. Neighbours in a spectrum stand in for each other, so they move together."""
        p = self.data.X.shape[1]
        banded = self.data.axis is not None or p > _MOST_SINGLE_VARIABLES
        return np.arange(p) * (min(p, _BANDS) if banded else p) // p

    @cached_property
    def reference_r2(self) -> float:
        """How much of the target a linear fit to the reference block explains, adjusted for the block's size."""
        block = self.reference.fillna(self.reference.mean()).to_numpy(float)
        Y = np.eye(len(self.classes))[self.y] if self.classes else self.y
        Y, block = Y - Y.mean(axis=0), block - block.mean(axis=0)
        coef, _, rank, _ = np.linalg.lstsq(block / block.std(axis=0), Y)
        residual = Y - block / block.std(axis=0) @ coef
        spare = self.n_groups - rank - 1
        return 1 - (residual**2).sum() / (Y**2).sum() * (self.n_groups - 1) / spare if spare > 0 else np.nan

    @cached_property
    def digest(self) -> str:
        data = self.data
        described = (data.samples, data.variables, data.axis, self.reference.to_numpy(float))
        return digest(self.values, self.y, self.classes, self.groups, *described)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    @cached_property
    def mixed(self) -> np.ndarray:
        """(groups,) whether the target varies inside each group."""
        first = self.y[np.unique(self.groups, return_index=True)[1]]
        return np.bincount(self.groups, self.y != first[self.groups]) > 0

    def labels(self, values: np.ndarray) -> np.ndarray:
        """Codes as class names; numbers as they are."""
        return np.array(self.classes, dtype=object)[values] if self.classes else values

    def by_variable(self, **columns: np.ndarray) -> pd.DataFrame:
        """A table with a row for each variable."""
        axis = np.nan if self.data.axis is None else self.data.axis
        return pd.DataFrame({"variable": self.data.variables, "axis": axis, **columns})

    def ungrouped(self) -> "Problem":
        return replace(self, groups=np.arange(len(self.y)))


def infer_task(data: Dataset) -> Task:
    """Text, or a few whole numbers, are classes."""
    values = _target(data).numeric_target()
    few = values is None or (not np.any(values % 1) and len(np.unique(values)) <= _MOST_NUMBERED_CLASSES)
    return "classification" if few else "regression"


def _target(data: Dataset) -> Dataset:
    if data.y is None:
        raise InputError(f"{data.name} has no target. Name its column with --target.")
    return data


def prepare(data: Dataset, regression: bool) -> Problem:
    """Sorts the rows, so that their order in a file changes nothing, and sets lone classes aside."""
    data, groups = _sorted(_target(data))
    values = data.numeric_target()
    if regression:
        if values is None:
            raise NotApplicable(f"A regressor needs numbers, and {data.target} holds text.")
        if np.ptp(values) == 0:
            raise NotApplicable(f"{data.target} has one value only.")
        if np.ptp(groups) == 0:
            raise NotApplicable("All rows are replicates of one sample, so none can be held out.")
        return Problem(data, values, (), _renumbered(groups))
    names, codes = _classes(data.y, values)
    sizes = np.bincount(np.unique(codes + len(names) * groups) % len(names), minlength=len(names))
    lone = [name for name, size in zip(names, sizes, strict=True) if size < 2]
    listed = ", ".join(lone[:8]) + (f" and {len(lone) - 8} more" if len(lone) > 8 else "")
    if len(names) - len(lone) < 2:
        cause = f"; these have only one: {listed}" if lone else ""
        raise NotApplicable(f"{data.target} needs two classes with two independent samples each{cause}.")
    if not lone:
        return Problem(data, codes, names, _renumbered(groups))
    kept = sizes[codes] > 1
    notice = f"Set aside, as a class with one independent sample cannot be validated: {listed}."
    names, codes = tuple(name for name in names if name not in lone), (np.cumsum(sizes > 1) - 1)[codes[kept]]
    return Problem(data.take(kept), codes, names, _renumbered(groups[kept]), (notice,))


def _sorted(data: Dataset) -> tuple[Dataset, np.ndarray]:
    groups, n = data.group_codes(), len(data.X)
    keys = [] if data.samples is None else [data.samples]
    if not keys or len(np.unique(data.samples)) < n:
        rows = np.ascontiguousarray(data.X).view(np.dtype((np.void, 8 * data.X.shape[1]))).ravel()
        order = np.argsort(rows)
        changes = [rows[a] != rows[b] for a, b in pairwise(order)]
        content = np.empty(n, dtype=int)
        content[order] = np.cumsum([0, *changes])
        keys += [content, *([] if data.groups is None else [data.groups]), data.y.astype(str)]
        keys += list(data.reference.to_numpy(float).T)
    order = np.lexsort(keys[::-1])
    if data.samples is None:
        data = replace(data, samples=np.arange(1, n + 1).astype(str))
    return (data if np.all(order == np.arange(n)) else data.take(order)), groups[order]


def _classes(y: np.ndarray, values: np.ndarray | None) -> tuple[tuple[str, ...], np.ndarray]:
    text = (
        np.array([np.format_float_positional(v + 0.0, trim="-") for v in y]) if y.dtype.kind == "f" else y.astype(str)
    )
    names, first, codes = np.unique(text, return_index=True, return_inverse=True)
    order = np.arange(len(names)) if values is None else np.argsort(values[first], kind="stable")
    return tuple(names[order].tolist()), np.argsort(order)[codes]


def _renumbered(groups: np.ndarray) -> np.ndarray:
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]
