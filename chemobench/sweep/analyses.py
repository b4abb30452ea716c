"""What a study's outputs need of the data itself, as named tables, so that a report never refits.

An analysis looks at all the rows of one cell's data set. Its keyword-only parameters are options of the output.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemobench.errors import NotApplicable
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.stages import on_all_rows
from chemobench.methods.reducers import RDA
from chemobench.stats import ordination
from chemobench.sweep.cells import Cell, Work

Tables = dict[str, pd.DataFrame]
Analysis = Callable[..., Tables]
REASON = "reason"  # the only table of an analysis that the data cannot support

_MOST_SPECTRA = 10
_PREPROCESSED = ("impute", "preprocess")
_SCALED = (*_PREPROCESSED, "scale")


@dataclass(frozen=True, eq=False)
class Request:
    key: str  # what the names of its tables start with
    cell: str  # the id of the cell whose data and steps are used
    analysis: Analysis
    options: Mapping[str, Any]


def analyse(cells: Sequence[Cell], requests: Iterable[Request]) -> dict[str, Tables]:
    """Tables by data digest, then by "KEY NAME"."""
    by_id = {cell.info.id: cell for cell in cells}
    found: dict[str, Tables] = {}
    for request in {(by_id[one.cell].info.data_digest, one.key): one for one in requests}.values():
        cell = by_id[request.cell]
        try:
            tables = request.analysis(cell, **request.options)
        except Exception as error:  # a step that fails on these data must not cost the sweep its report
            reason = str(error) if isinstance(error, NotApplicable) else f"{type(error).__name__}: {error}"
            tables = {REASON: pd.DataFrame({REASON: [reason.partition("\n")[0]]})}
        named = {f"{request.key} {name}": table for name, table in tables.items()}
        found.setdefault(cell.info.data_digest, {}).update(named)
    return found


def _work(cell: Cell) -> Work:
    assert isinstance(cell.work, Work)
    return cell.work


def _after(work: Work, axes: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """(n, k) X after the cell's steps on these axes, fitted on all rows, and the names of its columns."""
    problem = work.problem
    stage = on_all_rows(problem, (step for step in work.trial.pipeline.steps if step.axis in axes))[-1]
    X = stage.rows.X.item(0, 0)
    if stage.columns is None:
        return X, pd.DataFrame({"variable": [f"x{j + 1}" for j in range(X.shape[1])], "axis": np.nan})
    return X, problem.by_variable().iloc[stage.columns.ravel()].reset_index(drop=True)


def _column(problem: Problem, name: str) -> np.ndarray:
    """(n,) a metadata column, as numbers if it holds nothing else; without a name, the target."""
    if not name:
        return problem.labels(problem.y)
    cells = problem.data.column(name)
    numbers = pd.to_numeric(cells, errors="coerce")
    return cells if np.isnan(numbers).any() else numbers


def _samples(problem: Problem, **columns: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"sample": problem.data.samples} | {role: _column(problem, name) for role, name in columns.items()}
    )


def _present(problem: Problem, name: str) -> str:
    """The column that a name means, or "" if there is none: a figure can do without it."""
    try:
        return name and problem.data.column_name(name)
    except NotApplicable:
        return ""


def _axes(values: np.ndarray, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"{prefix}{k + 1}" for k in range(values.shape[1])])


def _about(**facts: Any) -> pd.DataFrame:
    return pd.DataFrame([facts])


def screening(cell: Cell, *, log: bool = True, alpha: float = 0.05) -> Tables:
    """Of the values as measured. One below the detection limit is filled in as for the models."""
    from chemobench.stats.screening import screen

    problem = _work(cell).problem
    X = np.where(np.isnan(problem.values), np.nan, _after(_work(cell), ("impute",))[0])
    tables = screen(X, problem.y, problem.groups, len(problem.classes), log, alpha)
    censored = np.isinf(problem.values).sum(axis=0)
    tables["tests"] = problem.by_variable().join(tables["tests"]).assign(censored=censored)
    return tables | {"about": _about(log=log, alpha=alpha, mixed=bool(problem.mixed.any()))}


def pca(cell: Cell, *, colour: str = "") -> Tables:
    work = _work(cell)
    X, variables = _after(work, _SCALED)
    found, colour = ordination.principal_components(X), _present(work.problem, colour)
    return {
        "about": _about(kaiser=found.kaiser, threshold=found.threshold, colour=colour or cell.info.target),
        "variance": pd.DataFrame({"eigenvalue": found.eigenvalues}),
        "scores": _samples(work.problem, colour=colour).join(_axes(found.scores, "PC")),
        "eigenvectors": variables.join(_axes(found.eigenvectors, "PC")),
        "correlations": variables.join(_axes(found.correlations, "PC")),
    }


def rda(cell: Cell, *, colour: str = "", marker: str = "", permutations: int = 999) -> Tables:
    """On as many principal components as the cell's own RDA, if it has one."""
    work = _work(cell)
    problem, steps = work.problem, work.trial.pipeline.steps
    if problem.reference.empty:
        raise NotApplicable("RDA needs reference chemistry: ref_* columns, or --reference FILE.")
    n_pcs = next((step.estimator for step in steps if isinstance(step.estimator, RDA)), RDA()).n_pcs
    block, seed = problem.reference.to_numpy(float), cell.info.settings["seed"]
    found = ordination.redundancy(_after(work, _SCALED)[0], block, problem.groups, n_pcs, permutations, seed)
    colour, marker = _present(problem, colour), _present(problem, marker)
    facts = {name: getattr(found, name) for name in ("n_pcs", "total", "r2", "adjusted_r2", "F", "p")}
    roles = {"colour": colour, **({"marker": marker} if marker else {})}
    return {
        "about": _about(**facts, permutations=permutations, colour=colour or cell.info.target, marker=marker),
        "variance": pd.DataFrame({"eigenvalue": found.eigenvalues}),
        "scores": _samples(problem, **roles).join(_axes(found.sites, "RDA")),
        "responses": _axes(found.responses, "RDA").assign(variable=list(problem.reference)),
        "predictors": _axes(found.predictors, "RDA").assign(variable=[f"PC{k + 1}" for k in range(found.n_pcs)]),
    }


def spectra(cell: Cell, *, by: str = "", highest: str = "") -> Tables:
    """The mean spectrum at each value of `by`. With `highest`, of its rows where that column is largest."""
    work = _work(cell)
    problem = work.problem
    if problem.data.axis is None:
        raise NotApplicable("The variables are no positions on an axis.")
    by, highest = _present(problem, by), _present(problem, highest)
    labels = pd.Series(_column(problem, by))
    if labels.dtype.kind in "fi" and labels.nunique() > _MOST_SPECTRA:
        fifths = pd.qcut(labels, 5, duplicates="drop").cat.remove_unused_categories()
        ends = labels.groupby(fifths, observed=True).agg(["min", "max"]).to_numpy()
        labels = fifths.cat.rename_categories([f"{low:g} to {high:g}" for low, high in ends])
    rows = np.ones(len(labels), bool)
    if by and highest:
        level = pd.Series(_column(problem, highest))
        rows = (level == level.groupby(labels).transform("max")).to_numpy()
    about = _about(by=by or cell.info.target, highest=by and highest, signal=problem.data.signal_unit)
    tables = {"about": about}
    for name, axes in (("measured", ("impute",)), ("preprocessed", _PREPROCESSED)):
        X, variables = _after(work, axes)
        means = pd.DataFrame(X, columns=variables["axis"])[rows].groupby(labels[rows], observed=True).mean()
        tables[name] = means.set_axis(means.index.tolist()).rename_axis("label").melt(ignore_index=False).reset_index()
    return tables
