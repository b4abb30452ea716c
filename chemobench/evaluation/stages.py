"""Fitting steps one after another on a batch of folds, sharing whatever two pipelines have in common."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from chemobench.evaluation.pipeline import Step, Steps
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.single import fit_each
from chemobench.evaluation.splits import Folds
from chemobench.kernels.matrix import Matrix, remember
from chemobench.kernels.training import Batch, Training


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a worker needs of a data set."""

    X: np.ndarray  # (n, k) after row-wise preprocessing; NaN is missing, and -inf below the detection limit
    columns: np.ndarray  # (k,) each column's variable
    bands: np.ndarray  # (p,) each variable's band, the unit of permutation importance
    y: np.ndarray  # (n,)
    n_classes: int
    groups: np.ndarray  # (n,)
    mixed: np.ndarray  # (groups,)
    reference: np.ndarray  # (n, r)
    seed: int
    applied: int = 0  # how many of each pipeline's steps X has been through

    def stage(self, folds: Folds) -> "Stage":
        return Stage.first(self.X, self.columns, folds)

    @classmethod
    def of(cls, problem: Problem, rowwise: Steps, seed: int) -> "Inputs":
        X, columns, applied = problem.values, np.arange(problem.values.shape[1]), 0
        # Importance needs columns that are still variables.
        for stage in takewhile(lambda stage: stage.columns is not None, on_all_rows(problem, rowwise)[1:]):
            X, columns, applied = stage.rows.X.item(0, 0), np.asarray(stage.columns).ravel(), applied + 1
        labels = (problem.y, len(problem.classes), problem.groups, problem.mixed)
        return cls(X, columns, problem.bands, *labels, problem.reference.to_numpy(float), seed, applied)


@dataclass(frozen=True, eq=False)
class Gathering:
    """Copies each item's selected variables to the front, and drops the columns that no item needs."""

    columns: np.ndarray  # (F, B, 1, k)

    def __call__(self, X: Matrix) -> Matrix:
        return X.gather(self.columns)


@dataclass(frozen=True, eq=False)
class Stage:
    """All rows, after some steps."""

    rows: Training
    folds: Folds
    columns: np.ndarray | None  # (F, B, 1, k) each column's variable; None once they are mixed into components
    maps: tuple[Any, ...] = ()  # the fitted steps that lead here
    saw_labels: bool = False
    children: dict[str, "Stage"] = field(default_factory=dict, init=False)  # those that saw no labels

    @classmethod
    def first(cls, X: np.ndarray, columns: np.ndarray, folds: Folds) -> "Stage":
        return cls(Training(Matrix.of(X), folds.train[:, None, None]), folds, columns[None, None, None])

    def after(self, fit: Any, step: Step) -> "Stage":
        X = fit(self.rows.X)
        mixed = step.axis == "reducer" or X.shape[-1] != self.rows.X.shape[-1] or getattr(fit, "reorders", False)
        columns = None if mixed else self.columns
        return Stage(self.rows.viewing(X), self.folds, columns, (*self.maps, fit), self.taints(step))

    def taints(self, step: Step) -> bool:
        return self.saw_labels or step.learns == "labels"

    @cached_property
    def gathered(self) -> "Stage":
        used = self.rows.X.used
        # A narrow table keeps its width, so that not even rounding passes from one fold's labels to another fold.
        keeps_width = self.saw_labels and used.shape[0] > 1 and used.shape[1] == 1 and used.shape[-1] <= 32
        width = used.shape[-1] if keeps_width else used.sum(axis=-1).max()
        fit = Gathering(np.argsort(~used, axis=-1, kind="stable")[..., :width])
        columns = None if self.columns is None else np.take_along_axis(self.columns, fit.columns, axis=-1)
        return Stage(self.rows.viewing(fit(self.rows.X)), self.folds, columns, (*self.maps, fit), self.saw_labels)

    def ready_for(self, step: Step) -> "Stage":
        return self if self.rows.X.mask is None or getattr(step.estimator, "reads_masks", False) else self.gathered

    @cached_property
    def held_out(self) -> Matrix:
        return self.rows.X.take(self.folds.test)


@dataclass(frozen=True, eq=False)
class Link:
    """One step of a fitted pipeline, with what it was given."""

    step: Step
    stage: Stage
    batch: Batch
    fit: Any


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits pipelines on some folds with some label vectors. Label-free stages outlive it, in `root`."""

    root: Stage
    y: np.ndarray  # (B, n)
    n_classes: int = 0
    reference: np.ndarray | None = None
    label_count: int = 1
    strict: bool = True
    groups: np.ndarray | None = None
    _memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def fit(self, steps: Steps) -> list[Link]:
        stage, links = self.root, []
        for step in steps[:-1]:
            links.append(self._through(stage.ready_for(step), step))
            stage = links[-1][1]
        stage, model = stage.ready_for(steps[-1]), steps[-1]
        batch = self._batch(stage)
        return [*(link for link, _ in links), Link(model, stage, batch, fit_step(model, batch))]

    def _batch(self, stage: Stage) -> Batch:
        shared = (self.y, self.n_classes, self.reference, self.label_count, self.strict, self.groups)
        return remember(self._memo, stage, lambda: Batch(stage.rows, *shared))

    def _through(self, stage: Stage, step: Step) -> tuple[Link, Stage]:
        batch = self._batch(stage)
        memo, key = (self._memo, (stage, step.key)) if stage.taints(step) else (stage.children, step.key)
        child = remember(memo, key, lambda: stage.after(fit_step(step, batch), step))
        return Link(step, stage, batch, child.maps[-1]), child


def fit_step(step: Step, batch: Batch) -> Any:
    return step.estimator.fit_batch(batch) if step.batched else fit_each(step, batch)


def on_all_rows(problem: Problem, steps: Iterable[Step]) -> list[Stage]:
    """The data as they are, and after each step is fitted to all rows."""
    n, p = problem.values.shape
    stages = [Stage.first(problem.values, np.arange(p), Folds.whole(n))]
    for step in steps:
        batch = Batch(stages[-1].rows, problem.y[None], len(problem.classes), groups=problem.groups)
        stage = stages[-1].after(fit_step(step, batch), step)
        stages.append(stage if stage.rows.X.mask is None else stage.gathered)
    return stages
