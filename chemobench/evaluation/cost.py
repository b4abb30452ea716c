"""Rough running times. They size the jobs and move the progress bar; no result depends on them being right."""

from chemobench.evaluation.pipeline import Pipeline

_REDUCED_WIDTH = 5


def fit_seconds(pipeline: Pipeline, n: int, p: int) -> tuple[float, float]:
    """Seconds per fold, and per fold and label vector."""
    per_fold, per_item, labelled, width = 1e-4, 0.0, False, p
    for step in pipeline.steps[len(pipeline.rowwise) :]:
        labelled = labelled or step.learns == "labels"
        if step.slow:
            trees = getattr(step.estimator, "n_estimators", None) or 500
            seconds = trees * n * (2e-7 + 1e-7 * width**0.5)
        elif step.one_at_a_time:
            seconds = 6e-4 + 2e-8 * n * n if step.batched else 1e-3 + 5e-8 * n * width
        else:
            per_fold += (2e-10 if step.axis == "scale" else 3e-9) * n * width
            shares_rows = step.axis == "model" and per_item == 0
            seconds = 2e-6 + (6e-8 * n if shares_rows else 3e-9 * n * width)
        if labelled or step.axis == "model":
            per_item += seconds
        else:
            per_fold += seconds
        if step.axis == "reducer":
            width = min(width, _REDUCED_WIDTH)
    if not pipeline.tuned:
        return per_fold, per_item
    folds = pipeline.tuning.folds
    return (per_fold + 1e-4 * len(pipeline.variants)) * (1 + folds), per_item * (1 + folds * len(pipeline.variants))
