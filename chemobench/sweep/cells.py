"""Grids to cells: one choice on every axis, ready to run or skipped with its reason."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from chemobench.data.dataset import Dataset
from chemobench.errors import InputError, NotApplicable
from chemobench.evaluation import audit, confounding
from chemobench.evaluation.jobs import Trial
from chemobench.evaluation.pipeline import Pipeline
from chemobench.evaluation.problem import Problem, digest, infer_task, prepare
from chemobench.evaluation.result import CellInfo
from chemobench.evaluation.splits import Splits
from chemobench.evaluation.validation import KFold, LeaveValueOut
from chemobench.sweep import describe
from chemobench.sweep.catalog import MODEL_AXES, STEP_AXES, Catalog, Option
from chemobench.sweep.datasets import Datasets, Unavailable
from chemobench.sweep.experiment import CELL_SETTINGS, TUNING, Experiment, chain
from chemobench.sweep.grammar import Grid, Interval
from chemobench.sweep.identity import code_digest
from chemobench.sweep.pipelines import Recipe, build, class_code

T = TypeVar("T")
_DETERMINED = 0.95


@dataclass(frozen=True, eq=False)
class Work:
    problem: Problem
    splits: Splits
    trial: Trial


@dataclass(frozen=True, eq=False)
class Cell:
    info: CellInfo
    work: Work | str  # or why there is none
    twins: Mapping[str, Work | str] = field(default_factory=dict)  # the audit's shortcuts, and the batch checks
    notes: tuple[str, ...] = ()


def expand(experiment: Experiment, catalog: Catalog) -> list[Cell]:
    """Every distinct cell. A parameter that an option lacks does not multiply it."""
    planner = _Planner(experiment, catalog)
    cells: dict[str, Cell] = {}
    for grid in experiment.grids:
        for cell in planner.cells(grid):
            cells.setdefault(cell.info.id, cell)
    return list(cells.values())


def _settings(grid: Grid, keys: list[str]) -> Iterator[dict[str, Any]]:
    keys = [key for key in keys if key in grid]
    if wrong := [key for key in keys if any(isinstance(value, Interval) for value in grid[key])]:
        raise InputError(f"An interval cannot be swept. To search it, write tune.{wrong[0]}=...")
    return (dict(zip(keys, values, strict=True)) for values in itertools.product(*(grid[key] for key in keys)))


class _Planner:
    def __init__(self, experiment: Experiment, catalog: Catalog) -> None:
        self._experiment, self._catalog = experiment, catalog
        self._datasets = Datasets(catalog, experiment.folder, experiment.data_options)
        self._memo: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memo:
            try:
                self._memo[key] = compute()
            except NotApplicable as error:
                self._memo[key] = error
        if isinstance(self._memo[key], NotApplicable):
            raise self._memo[key]
        return self._memo[key]

    def cells(self, grid: Grid) -> Iterator[Cell]:
        for value, named in itertools.product(grid["dataset"], grid["validation"]):
            option = self._catalog.option("validation", named)
            for parameters in _settings(grid, [f"validation.{name}" for name in option.parameters]):
                column = parameters.get("validation.column", option.parameters.get("column"))
                for data in self._datasets.read(value, grid, [str(column)] if column else []):
                    if self._experiment.default_validation and getattr(data, "held_out", None) is not None:
                        yield from self._on(data, grid, self._catalog.option("validation", "external"), {})
                    else:
                        yield from self._on(data, grid, option, parameters)

    def _on(
        self, data: Dataset | Unavailable, grid: Grid, option: Option, parameters: dict[str, Any]
    ) -> Iterator[Cell]:
        scheme = replace(option.estimator, **{key.partition(".")[2]: value for key, value in parameters.items()})
        axes = [axis for axis in MODEL_AXES if axis in grid]
        notices: tuple[str, ...] = ()
        if "task" in grid and len(axes) == 2 and isinstance(data, Dataset):
            task = infer_task(data)
            axes = ["regressor" if task == "regression" else "classifier"]
            said = "a number: regression." if task == "regression" else "classes: classification."
            if task != "regression" and data.numeric_target() is not None:
                said += " For a regression, name a regressor, such as regressor=pls."
            notices = (f"{data.target} is taken as {said}",)
        for recipe in (recipe for axis in axes for recipe in self._recipes(grid, axis)):
            for settings in _settings(grid, list(CELL_SETTINGS)):
                info = describe.planned(data, recipe, option, parameters, settings, grid)
                info = replace(info, notices=(*info.notices, *notices))
                if isinstance(data, Unavailable):
                    yield _skipped(info, data.reason)
                    continue
                try:
                    regression = info.task == "regression"
                    problem = self._once((data, regression), partial(prepare, data, regression))
                    info = describe.on_problem(info, problem)
                    yield self._cell(info, problem, recipe, scheme)
                except NotApplicable as error:
                    yield _skipped(info, str(error))

    def _recipes(self, grid: Grid, model: str) -> Iterator[Recipe]:
        axes = (*STEP_AXES, model)
        for values in itertools.product(*(grid[axis] for axis in axes)):
            parts = [(axis, part) for axis, value in zip(axes, values, strict=True) for part in chain(axis, value)]
            options = [(axis, self._catalog.option(axis, part)) for axis, part in parts]
            keys = list(dict.fromkeys(f"{axis}.{name}" for axis, option in options for name in option.parameters))
            tune = {key: grid[f"tune.{key}"] for key in keys if f"tune.{key}" in grid}
            for parameters in _settings(grid, [key for key in keys if key not in tune]):
                recipe = Recipe(options, parameters, tune, {})
                for tuning in _settings(grid, list(TUNING) if recipe.space else []):
                    yield replace(recipe, tuning={key.partition(".")[2]: value for key, value in tuning.items()})

    def _splits(self, problem: Problem, scheme: Any, seed: int) -> Splits:
        return self._once((problem, repr(scheme), seed), lambda: scheme.split(problem, seed))

    def _cell(self, info: CellInfo, problem: Problem, recipe: Recipe, scheme: Any) -> Cell:
        seed = info.settings["seed"]
        splits, pipeline = self._splits(problem, scheme, seed), build(recipe, problem, seed)
        trial, notes = _trial(pipeline, problem, info.settings)
        on_reference = any(getattr(step.estimator, "needs", "") == "reference" for step in pipeline.steps)
        if on_reference and problem.reference_r2 > _DETERMINED:
            notes += (f"The reference block by itself determines the target (R² {problem.reference_r2:.2f}).",)

        twins = self._twins(Work(problem, splits, trial), scheme, info.settings)
        batches = problem.data.batch and problem.data.column(problem.data.batch).tolist()
        named = (info.dataset, info.target, info.axes, info.parameters)
        method = ([[step.key for step in steps] for steps in pipeline.variants], pipeline.tuning, code_digest())
        asked = (seed, trial.permutations, trial.importance, sorted(twins))
        identity = digest(named, problem.digest, batches, splits.digest, method, asked)
        info = replace(
            info, id=identity, splits_digest=splits.digest, scheme="repeated" if splits.repeated else "one_pass"
        )
        return Cell(info, Work(problem, splits, trial), twins, notes)

    def _twins(self, work: Work, scheme: Any, settings: Mapping[str, Any]) -> dict[str, Work | str]:
        problem, pipeline, seed = work.problem, work.trial.pipeline, settings["seed"]

        def twin(on: Callable[[], Problem], how: Any, rewritten: Pipeline) -> Work | str:
            try:
                modelled = work.trial.modelled if rewritten.one_class else ()
                return Work(on(), self._splits(on(), how, seed), Trial(rewritten, modelled=modelled))
            except NotApplicable as error:
                return str(error)

        def ungrouped() -> Problem:
            return self._once((problem, "ungrouped"), problem.ungrouped)

        def batches() -> Problem:
            return self._once((problem, "batches"), lambda: confounding.batch_problem(problem))

        twins = {}
        for name, (apart, shortcut) in audit.twins(problem, pipeline).items() if settings["audit"] else ():
            twins[name] = twin(ungrouped if apart else lambda: problem, scheme, shortcut)
        if problem.data.batch:
            twins["left_out"] = twin(lambda: problem, LeaveValueOut(), pipeline)
            # A split that holds a batch out could never predict it.
            resampling = scheme if work.splits.random or work.splits.leave_one_out else KFold()
            twins["predicted"] = twin(batches, resampling, confounding.batch_pipeline(pipeline, problem))
        return twins


def _trial(pipeline: Pipeline, problem: Problem, settings: Mapping[str, Any]) -> tuple[Trial, tuple[str, ...]]:
    if pipeline.one_class:
        target = pipeline.model.target_class
        modelled = tuple(range(len(problem.classes))) if target is None else (class_code(problem, target),)
        return Trial(pipeline, modelled=modelled), ("A class model has no permutation test or importance.",)
    permutations, notes = settings["permutations"], []
    if permutations == "auto" and any(step.slow for step in pipeline.steps):
        permutations = 0
        notes.append("Ensembles run the permutation test only when it is given a number, such as permutations=99.")
    elif permutations == "auto":
        permutations = 999 if pipeline.batched else 99
    return Trial(pipeline, permutations, settings["importance"]), tuple(notes)


def _skipped(info: CellInfo, reason: str) -> Cell:
    named = (info.dataset, info.target, info.task, info.axes, info.parameters, info.data_digest)
    return Cell(replace(info, id=digest(named, reason, code_digest())), reason)
