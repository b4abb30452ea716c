"""Whether a batch, such as a harvest year, could be what a model really tells."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chemobench.evaluation.pipeline import Pipeline, Step
from chemobench.evaluation.problem import Problem, prepare
from chemobench.evaluation.result import MAIN_METRIC, CellResult
from chemobench.methods.pls import PLSDA


def batch_problem(problem: Problem) -> Problem:
    """The same variables and replicates, with the batch as the class to predict."""
    data = problem.data
    return prepare(replace(data, y=data.column(str(data.batch)), target=str(data.batch)), regression=False)


def batch_pipeline(pipeline: Pipeline, problem: Problem) -> Pipeline:
    """The cell's own pipeline where it is a classifier; otherwise PLS-DA after its other steps."""
    if problem.classes and not pipeline.one_class:
        return pipeline
    return Pipeline(((*pipeline.steps[:-1], Step("model", PLSDA(), "batch classifier")),))


def with_batches(valid: CellResult, problem: Problem, left_out: CellResult, predicted: CellResult) -> CellResult:
    """The result, with its leave-batch-out score and how well its method predicts the batch."""
    if valid.status != "ok":
        return valid
    batches = problem.data.column(str(problem.data.batch))
    true = problem.labels(problem.y) if problem.classes else np.full(len(batches), "all")
    counts = pd.crosstab(true, batches).rename_axis(index="true", columns="batch").stack().reset_index(name="count")
    scores, notes = dict(valid.metrics), list(valid.notes)
    for name, twin, metric in (
        ("left_out", left_out, MAIN_METRIC[valid.info.task]),
        ("predicted", predicted, "balanced_accuracy"),
    ):
        scores[f"batch/{name}/{metric}"] = twin.metrics.get(metric, np.nan)
        if twin.status != "ok":
            notes.append(f"batch/{name} could not be computed: {twin.reason}")
    scores["batch/predicted/chance"] = 1 / len(predicted.info.classes) if predicted.info.classes else np.nan
    return replace(valid, metrics=scores, tables={**valid.tables, "batches": counts}, notes=tuple(notes))
