"""A cell's work as independent jobs: a batch of folds with a range of label vectors, for several pipelines."""

import itertools
import math
import traceback
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from chemobench.errors import NotApplicable
from chemobench.evaluation import measures
from chemobench.evaluation.cost import fit_seconds
from chemobench.evaluation.loop import Arrays, Measure, Outcome, fold_loop
from chemobench.evaluation.permutation import permuted, similarity
from chemobench.evaluation.pipeline import Pipeline
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.splits import Folds, Splits, blind, folds_at_once
from chemobench.evaluation.stages import Inputs, Link, Stage

# validate: the validation's splits. whole: one fit on all rows. permute and importance: the label-blind folds.
# refit: all rows with permuted labels, for the null distribution of R2Y.
Kind = Literal["validate", "whole", "permute", "importance", "refit"]

_JOB_SECONDS = 1.0
_FEWEST_JOBS = 8
_ALL_CLASSES = -1


@dataclass(frozen=True, eq=False)
class Trial:
    """A pipeline, and how much is asked of it."""

    pipeline: Pipeline
    permutations: int = 0
    importance: int = 0
    modelled: tuple[int, ...] = ()  # in class modelling, the classes that get a model


@dataclass(eq=False)
class Job:
    kind: Kind
    splits: str  # which set of splits: "validation", "blind", or "none" for a fit on all rows
    first: int  # the number of its first split
    tests: tuple[np.ndarray, ...]
    labels: range
    leave_one_out: bool
    trials: dict[int, Trial] = field(default_factory=dict)
    seconds: float = 0.0  # a rough guess, for scheduling and the progress bar

    @property
    def place(self) -> tuple[int, int, int]:
        """Equal for jobs on the same folds, which share their label-free steps when one worker runs both."""
        return ("validation", "none", "blind").index(self.splits), self.first, len(self.tests)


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

    @property
    def fatal(self) -> bool:
        """Label-blind folds may be too hard for an estimator whose validation stands."""
        return bool(self.reason) and self.kind in ("validate", "whole")


def plan(problem: Problem, splits: Splits, seed: int, trials: Mapping[int, Trial]) -> list[Job]:
    """Trials share a job where they would have cut their work alike on their own."""
    jobs: dict[Hashable, Job] = {}
    loo, shape = splits.leave_one_out, problem.data.X.shape
    tests_of = {"validation": splits.tests, "blind": blind(splits, problem.groups, seed).tests, "none": ()}
    for number, trial in trials.items():
        per_fold, per_item = fit_seconds(trial.pipeline, *shape)
        most = min(folds_at_once(shape[0] * shape[1]), _JOB_SECONDS / per_item)
        for kind, which, labels, effort in _needs(trial, loo):
            tests, total = tests_of[which], max(1, len(tests_of[which]))
            folds = max(1, int(min(most, math.ceil(total / _FEWEST_JOBS))))
            # Never so few labels that the label-free steps, which each job repeats, cost more than the rest.
            pieces = math.ceil(labels / max(1, _JOB_SECONDS / folds / per_item, 4 * per_fold / per_item))
            for first, piece in itertools.product(range(0, total, folds), range(pieces)):
                numbers = range(labels * piece // pieces, labels * (piece + 1) // pieces)
                job = Job(kind, which, first, tests[first : first + folds], numbers, loo)
                job = jobs.setdefault((kind, job.place, numbers), job)
                job.trials[number] = trial
                fits = max(1, len(job.tests)) * max(1, len(trial.modelled))
                job.seconds += fits * (per_fold + per_item * len(numbers) * effort)
    return sorted(jobs.values(), key=lambda job: (job.place, job.labels.start, job.kind != "validate"))


def _needs(trial: Trial, loo: bool) -> Iterator[tuple[Kind, str, int, float]]:
    """Each kind of job, with its splits, its number of label vectors, and its cost against a plain fit's."""
    label_blind, with_importance = "validation" if loo else "blind", 1 + trial.importance / 5
    # Leave-one-out folds are label-blind, so importance is measured on the validation's own fits.
    yield "validate", "validation", 1, with_importance if loo else 1
    if loo or trial.pipeline.steps[-1].offers("describe"):
        yield "whole", "none", 1, 1
    if trial.importance and not loo:
        yield "importance", label_blind, 1, with_importance
    if trial.permutations:
        yield "permute", label_blind, trial.permutations + 1, 1
        if measures.is_pls(trial.pipeline.steps[-1]):
            yield "refit", "none", trial.permutations + 1, 1


def run(job: Job, inputs: Inputs, roots: dict[int, Stage]) -> dict[int, Piece]:
    """`roots` holds the stages that earlier jobs in the same place have fitted, by modelled class."""
    y = permuted(inputs, job.labels) if job.kind in ("permute", "refit") else inputs.y[None]
    found: dict[int, list[Outcome]] = {number: [] for number in job.trials}
    for own in sorted({code for trial in job.trials.values() for code in trial.modelled or [_ALL_CLASSES]}):
        if own not in roots:
            folds = Folds.of(job.tests, inputs.groups) if job.tests else Folds.whole(len(inputs.y))
            # A class model is the whole pipeline fitted to one class's rows.
            roots[own] = inputs.stage(folds if own == _ALL_CLASSES else folds.within(inputs.y == own))
        work = {
            number: (trial.pipeline.rewritten(lambda steps: steps[inputs.applied :]), _measure(job, trial, inputs))
            for number, trial in job.trials.items()
            if own in (trial.modelled or [_ALL_CLASSES])
        }
        outcomes = fold_loop(inputs, roots[own], y, list(work.values()), strict=job.kind == "validate")
        for number, outcome in zip(work, outcomes, strict=True):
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


def _piece(job: Job, outcomes: list[Outcome], shared: Arrays) -> Piece:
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
