"""Shortcuts that published studies take, as twins of a valid pipeline. They are shown beside it, never ranked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from chemobench.evaluation.pipeline import Pipeline, Step, Steps
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.result import LOWER_IS_BETTER, MAIN_METRIC, CellResult
from chemobench.evaluation.stages import fit_step
from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch, Training
from chemobench.methods.base import Batched
from chemobench.methods.reducers import RDA


class _OnAllRows(Batched):
    """A step that is fitted before the rows are split."""

    def __init__(self, step: Step) -> None:
        self.step = step

    def fit_batch(self, batch: Batch) -> Any:
        rows = Training(batch.rows.X, np.ones_like(batch.rows.train[:1]))
        return fit_step(self.step, replace(batch, rows=rows))


@dataclass(frozen=True, eq=False)
class _Given:
    scores: Matrix

    def __call__(self, X: Matrix) -> Matrix:
        return self.scores


class _ReferenceScores(Batched):
    """RDA with vegan's default `wa` scores, which come from each row's own reference chemistry."""

    def __init__(self, rda: RDA) -> None:
        self.rda = rda

    def fit_batch(self, batch: Batch) -> _Given:
        found = self.rda.redundancy(batch)
        weights = (found.reference_weights * inverse(found.singular))[:, :, : self.rda.n_components]
        return _Given(Matrix.of(found.block @ weights.swapaxes(-1, -2)))


def _before_splitting(steps: Steps) -> Steps:
    *before, model = steps
    wrapped = [
        s if s.learns == "nothing" else replace(s, estimator=_OnAllRows(s), key=f"all rows {s.key}") for s in before
    ]
    return (*wrapped, model)


def _from_reference(steps: Steps) -> Steps:
    return tuple(
        replace(s, estimator=_ReferenceScores(s.estimator), key=f"wa {s.key}") if isinstance(s.estimator, RDA) else s
        for s in steps
    )


def twins(problem: Problem, pipeline: Pipeline) -> dict[str, tuple[bool, Pipeline]]:
    """By the name of each shortcut that applies: whether replicates are split apart, and the pipeline."""
    found = {}
    if not pipeline.one_class and any(step.axis in ("selector", "reducer") for step in pipeline.steps):
        found["all_rows"] = (False, pipeline.rewritten(_before_splitting))
    if any(isinstance(step.estimator, RDA) and not step.estimator.shuffle for step in pipeline.steps):
        found["reference_scores"] = (False, pipeline.rewritten(_from_reference))
    if problem.n_groups < len(problem.y):
        found["split_replicates"] = (True, pipeline)
    return found


def with_audit(valid: CellResult, shortcuts: Mapping[str, CellResult]) -> CellResult:
    """The valid result, with each twin's score and gap beside its own."""
    if valid.status != "ok":
        return valid
    metric = MAIN_METRIC[valid.info.task]
    scores, rows, notes = dict(valid.metrics), [], list(valid.notes)
    for name, twin in sorted(shortcuts.items()):
        if twin.status != "ok":
            notes.append(f"The {name} shortcut could not be run: {twin.reason}")
            continue
        gap = (twin.metrics[metric] - scores[metric]) * (-1 if metric in LOWER_IS_BETTER else 1)
        scores |= {f"audit/{name}/{metric}": twin.metrics[metric], f"audit/{name}/gap": gap}
        rows.append((name, metric, scores[metric], twin.metrics[metric], gap))
    table = (
        {"audit": pd.DataFrame(rows, columns=["shortcut", "metric", "valid", "with_shortcut", "gap"])} if rows else {}
    )
    return replace(valid, metrics=scores, tables={**valid.tables, **table}, notes=tuple(notes))
