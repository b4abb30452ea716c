"""A cell's work as independent jobs: a batch of folds with a range of label vectors, for several pipelines."""

import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from chemobench.errors import NotApplicable
from chemobench.evaluation import measures
from chemobench.evaluation.cost import fit_seconds
from chemobench.evaluation.loop import Arrays, Measure, fold_loop
from chemobench.evaluation.permutation import permuted, similarity
from chemobench.evaluation.pipeline import Pipeline
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.splits import Folds, Splits, blind
from chemobench.evaluation.stages import Inputs, Link

# validate: the validation's splits. whole: one fit on all rows. permute and importance: the label-blind folds.
# refit: all rows with permuted labels, for the null distribution of R2Y.
Kind = Literal["validate", "whole", "permute", "importance", "refit"]

_FOLDS_AT_ONCE = 32
_VALUES_AT_ONCE = 24_000_000
_JOB_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Trial:
    """A pipeline, and how much is asked of it."""

    pipeline: Pipeline
    permutations: int = 0
    importance: int = 0
    modelled: tuple[int, ...] = ()  # in class modelling, the classes that get a model


@dataclass(frozen=True, eq=False)
class Job:
    kind: Kind
    first: int  # the number of its first split
    tests: tuple[np.ndarray, ...]  # empty for a fit on all rows
    labels: range
    leave_one_out: bool
    trials: dict[int, Trial] = field(default_factory=dict)
    seconds: float = 0.0  # a rough guess, for scheduling and the progress bar


@dataclass(frozen=True, eq=False)
class Piece:
    """What one job found for one trial."""

    kind: Kind
    first: int
    labels: range
    arrays: Arrays
    warnings: frozenset[str] = frozenset()
    reason: str = ""  # why it stopped
    traceback: str = ""  # empty if it only did not apply


def plan(problem: Problem, splits: Splits, seed: int, trials: Mapping[int, Trial]) -> list[Job]:
    """Trials share a job where they would have cut their work alike on their own."""
    jobs: dict[tuple[Kind, range, range], Job] = {}
    label_blind = blind(splits, problem.groups, seed)
    for number, trial in trials.items():
        per_fold, per_item = fit_seconds(trial.pipeline, *problem.data.X.shape)
        for kind, tests, labels in _needs(trial, splits, label_blind):
            total = max(1, len(tests))
            dear = (
                1
                + trial.importance
                * (kind == "importance" or (kind == "validate" and splits.leave_one_out))
                / 5
            )
            folds = int(
                min(
                    -(-total // 8),
                    _FOLDS_AT_ONCE,
                    _VALUES_AT_ONCE / problem.data.X.size,
                    _JOB_SECONDS / per_item,
                )
            )
            folds = max(1, folds)
            # Never so few that the label-free steps, which each job repeats, would cost more than the rest.
            pieces = -(-labels // int(max(1, _JOB_SECONDS / folds / per_item, 4 * per_fold / per_item)))
            for first in range(0, total, folds):
                for piece in range(pieces):
                    numbers = range(labels * piece // pieces, labels * (piece + 1) // pieces)
                    which = range(first, min(first + folds, total))
                    new = Job(kind, first, tests[first : first + folds], numbers, splits.leave_one_out)
                    job = jobs.get((kind, which, numbers), new)
                    job.trials[number] = trial
                    seconds = (
                        len(which) * (per_fold + per_item * len(numbers) * dear) * max(1, len(trial.modelled))
                    )
                    jobs[kind, which, numbers] = replace(job, seconds=job.seconds + seconds)
    return sorted(jobs.values(), key=lambda job: job.kind != "validate")


def _needs(
    trial: Trial, splits: Splits, label_blind: Splits
) -> Iterator[tuple[Kind, tuple[np.ndarray, ...], int]]:
    yield "validate", splits.tests, 1
    if splits.leave_one_out or measures.describes(trial.pipeline.model):
        yield "whole", (), 1
    if trial.importance and not splits.leave_one_out:  # else it is measured on the validation's own fits
        yield "importance", label_blind.tests, 1
    if trial.permutations:
        yield "permute", label_blind.tests, trial.permutations + 1
        if measures.is_pls(trial.pipeline.model):
            yield "refit", (), trial.permutations + 1


def run(job: Job, inputs: Inputs) -> dict[int, Piece]:
    folds = Folds.of(job.tests, inputs.groups) if job.tests else Folds.whole(len(inputs.y))
    y = permuted(inputs, job.labels) if job.kind in ("permute", "refit") else inputs.y[None]
    found: dict[int, list] = {number: [] for number in job.trials}
    # A class model is the whole pipeline fitted to one class's rows.
    for own in sorted({code for trial in job.trials.values() for code in trial.modelled or [-1]}):
        trials = {number: trial for number, trial in job.trials.items() if own in (trial.modelled or [-1])}
        work = [
            (trial.pipeline.rewritten(lambda steps: steps[inputs.applied :]), _measure(job, trial, inputs))
            for trial in trials.values()
        ]
        trained = folds if own < 0 else folds.within(inputs.y == own)
        for number, outcome in zip(
            trials, fold_loop(inputs, trained, y, work, job.kind == "validate"), strict=True
        ):
            found[number].append(outcome)
    shared = _label_facts(inputs, y) if job.kind == "permute" and job.first == 0 else {}
    return {number: _piece(job, outcomes, shared) for number, outcomes in found.items()}


def _label_facts(inputs: Inputs, y: np.ndarray) -> Arrays:
    return {"similarity": similarity(inputs, y), "total": _total_squares(y, inputs.n_classes)}


def _total_squares(y: np.ndarray, n_classes: int) -> np.ndarray:
    """(B,) sums of squares of Y about its mean, from (B, n) labels."""
    columns = [y == code for code in range(n_classes)] or [y]
    return sum(column.var(axis=1) for column in columns) * y.shape[1]


def _measure(job: Job, trial: Trial, inputs: Inputs) -> Measure:
    def importance(links: list[Link]) -> Arrays:
        return measures.importance(links, inputs, trial.importance) if trial.importance else {}

    def validate(links: list[Link]) -> Arrays:
        found = measures.predictions(links, all_rows=not job.leave_one_out) | measures.facts(links, inputs)
        return found | importance(links) if job.leave_one_out else found

    def whole(links: list[Link]) -> Arrays:
        return measures.predictions(links, all_rows=True) | measures.description(links)

    by_kind = {"validate": validate, "whole": whole, "importance": importance}
    return (by_kind | {"permute": measures.null_scores, "refit": measures.explained})[job.kind]


def stopped(job: Job, error: Exception) -> Piece:
    piece = Piece(job.kind, job.first, job.labels, {})
    if isinstance(error, NotApplicable):
        return replace(piece, reason=str(error))
    reason = f"{type(error).__name__}: {error}".strip().partition("\n")[0]
    return replace(piece, reason=reason, traceback="".join(traceback.format_exception(error)))


def _piece(job: Job, outcomes: list, shared: Arrays) -> Piece:
    """The outcomes of several class models are joined along B."""
    warned = frozenset().union(*(outcome.warnings for outcome in outcomes))
    piece = Piece(job.kind, job.first, job.labels, dict(shared), warned)
    if error := next((outcome.error for outcome in outcomes if outcome.error), None):
        return stopped(job, error)
    for name in outcomes[0].arrays:
        parts = [outcome.arrays[name] for outcome in outcomes]
        joined: Any = parts if name == "description" else np.concatenate(parts, axis=1)
        piece.arrays[name] = joined.sum(axis=0) if name in ("tally", "press", "permuted") else joined
    return piece
