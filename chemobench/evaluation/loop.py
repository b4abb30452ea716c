"""The one fold loop. Validation, permutation tests, importance and tuning all go through it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chemobench.errors import NotApplicable
from chemobench.evaluation import splits
from chemobench.evaluation.pipeline import Pipeline
from chemobench.evaluation.splits import Folds
from chemobench.evaluation.stages import Fitter, Inputs, Link, Stage
from chemobench.evaluation.tallies import merit, tally

Arrays = dict[str, Any]  # each starts with the axes (F, B)
Measure = Callable[[list[Link]], Arrays]


@dataclass(eq=False)
class Outcome:
    arrays: Arrays = field(default_factory=dict)
    error: Exception | None = None
    warnings: set[str] = field(default_factory=set)


def fold_loop(
    inputs: Inputs, root: Stage, y: np.ndarray, work: Sequence[tuple[Pipeline, Measure]], strict: bool = True
) -> list[Outcome]:
    """Fits each pipeline on every fold of `root` with each of the (B, n) label vectors, and measures it.

    A pipeline that raises does not stop the others.
    """
    folds = root.folds
    outcomes = [Outcome() for _ in work]
    parts: list[list[Arrays]] = [[] for _ in work]
    chosen: dict[int, np.ndarray] = {}
    sizes = [_labels_at_once(pipeline, inputs, len(folds.train), len(y)) for pipeline, _ in work]
    for size in dict.fromkeys(sizes):
        for start in range(0, len(y), size):
            chunk = slice(start, start + size)
            fitter = Fitter(root, y[chunk], inputs.n_classes, inputs.reference, len(y), strict, inputs.groups)
            for k, (pipeline, measure) in enumerate(work):
                if sizes[k] != size or outcomes[k].error:
                    continue
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("default")
                    try:
                        if start == 0:
                            chosen[k] = _tune(pipeline, inputs, folds, y, strict)
                        parts[k].append(_measure_chosen(pipeline, measure, fitter, chosen[k][:, chunk]))
                    except Exception as error:
                        outcomes[k].error = error
                outcomes[k].warnings.update(str(w.message).strip().partition("\n")[0] for w in caught)
    for outcome, found in zip(outcomes, parts, strict=True):
        if not outcome.error:
            outcome.arrays = {name: _joined([part[name] for part in found]) for name in found[0]}
    return outcomes


def _joined(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def _labels_at_once(pipeline: Pipeline, inputs: Inputs, folds: int, labels: int) -> int:
    """What bounds memory. It depends on shapes alone, so that `jobs` and the grid change no digit."""
    n, p = inputs.X.shape
    own_matrix = any(step.learns == "labels" for step in pipeline.steps[:-1])
    if own_matrix or any(getattr(steps[-1].estimator, "scales_per_label", False) for steps in pipeline.variants):
        most = max(1, 6_000_000 // (folds * n * p))
    else:
        most = max(32, 150_000 // (folds * n * max(inputs.n_classes, 1)))
    return -(-labels // -(-labels // most))  # equal chunks


def _measure_chosen(pipeline: Pipeline, measure: Measure, fitter: Fitter, chosen: np.ndarray) -> Arrays:
    """The measures of the variant that each of the (F, B) items chose."""
    merged: Arrays = {}
    for variant in np.unique(chosen) if pipeline.tuned else [0]:
        for name, found in measure(fitter.fit(pipeline.variants[variant])).items():
            if isinstance(found, np.ndarray):
                found = np.broadcast_to(found, chosen.shape + found.shape[2:])
            if name in merged:
                found = np.where(
                    (chosen == variant).reshape(chosen.shape + (1,) * (found.ndim - 2)), found, merged[name]
                )
            merged[name] = found
    return merged | ({"chosen": chosen} if pipeline.tuned else {})


def held_out_tally(links: list[Link]) -> Arrays:
    model = links[-1]
    folds, batch = model.stage.folds, model.batch
    predicted = model.fit.predict(model.stage.held_out, scores=False).value
    return {"tally": tally(predicted, batch.y[:, folds.test].swapaxes(0, 1), folds.valid, batch.n_classes)}


def _acceptance_tally(links: list[Link]) -> Arrays:
    """A class model's hits are those of its own held-out rows that it accepts."""
    model = links[-1]
    accepted = model.fit.predict(model.stage.held_out, scores=False).value
    return {"tally": tally(np.where(accepted, 0, -1), np.zeros(1, dtype=int), model.stage.folds.valid, 1)}


def _tune(pipeline: Pipeline, inputs: Inputs, folds: Folds, y: np.ndarray, strict: bool) -> np.ndarray:
    """(F, B): the variant that a cross-validation of each fold's training rows prefers."""
    chosen = np.zeros((len(folds.train), len(y)), dtype=int)
    if not pipeline.tuned:
        return chosen
    inners = [splits.inner(train, inputs.groups, pipeline.tuning.folds, inputs.seed) for train in folds.train]
    usable = [fold for fold, inner in enumerate(inners) if inner.train.any(axis=1).all()]
    if len(usable) < len(inners) and not pipeline.one_class:  # one tiny class must not cost the others their models
        raise NotApplicable("Tuning needs at least two independent training samples.")
    step = max(1, splits.folds_at_once(inputs.X.size) // (pipeline.tuning.folds * len(y)))
    for together in (usable[start : start + step] for start in range(0, len(usable), step)):
        chosen[together] = _choose(pipeline, inputs, [inners[fold] for fold in together], y, strict)
    return chosen


def _choose(pipeline: Pipeline, inputs: Inputs, inners: list[Folds], y: np.ndarray, strict: bool) -> np.ndarray:
    """(len(inners), B), with the inner folds of several outer ones in one batch."""
    measure = _acceptance_tally if pipeline.one_class else held_out_tally
    work = [(Pipeline((steps,)), measure) for steps in pipeline.variants]
    outcomes = fold_loop(inputs, inputs.stage(Folds.joined(inners)), y, work, strict)
    fitted = [k for k, outcome in enumerate(outcomes) if not outcome.error]
    if len(fitted) < len(outcomes) and len(inners) > 1:  # what one training set cannot fit, another may
        return np.concatenate([_choose(pipeline, inputs, [inner], y, strict) for inner in inners])
    for outcome in outcomes:  # a candidate that cannot apply drops out, unless all do
        if outcome.error and not (fitted and isinstance(outcome.error, NotApplicable)):
            raise outcome.error

    def merits(tallies: np.ndarray) -> np.ndarray:
        if not pipeline.one_class:
            return merit(tallies, inputs.n_classes)
        promised = np.array([1 - pipeline.variants[k][-1].estimator.alpha for k in fitted])
        return -abs(merit(tallies.sum(axis=1, keepdims=True), 1) - promised[:, None, None])

    ends = np.cumsum([len(inner.train) for inner in inners])[:-1]
    per_outer = np.split(np.array([outcomes[k].arrays["tally"] for k in fitted]), ends, axis=1)
    return np.array(fitted)[[preferred(merits(tallies), pipeline.tuning.rule) for tallies in per_outer]]


def preferred(merits: np.ndarray, rule: str) -> np.ndarray:
    """(B,) from (candidates, inner folds, B): the first that is best, or within a standard error of the best."""
    means = merits.mean(axis=1)
    enough = means.max(axis=0)
    if rule == "one_se":
        errors = merits.std(axis=1, ddof=1) / np.sqrt(merits.shape[1])
        enough = enough - np.take_along_axis(errors, means.argmax(axis=0)[None], axis=0)[0]
    return (means >= enough - 1e-12 * abs(enough)).argmax(axis=0)
