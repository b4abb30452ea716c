"""Options and parameters, bound to a data set, as a pipeline."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from chemobench.errors import InputError, NotApplicable, suggest
from chemobench.evaluation.pipeline import IMPUTE, Pipeline, Step, Steps, Tuning
from chemobench.evaluation.problem import Problem, digest
from chemobench.evaluation.seeds import stream
from chemobench.kernels.training import Batch
from chemobench.methods.base import Batched
from chemobench.methods.forest import Forest
from chemobench.sweep.catalog import MODEL_AXES, Option
from chemobench.sweep.grammar import Grid, Interval
from chemobench.sweep.identity import fingerprint

_RANDOM_CANDIDATES = 30


@dataclass(frozen=True, eq=False)
class Recipe:
    """One choice on every method axis but the validation."""

    options: Sequence[tuple[str, Option]]  # by axis, in pipeline order
    parameters: Mapping[str, Any]  # by dotted name, those that apply
    tune: Grid  # candidates by dotted name, those that apply
    tuning: Mapping[str, Any]  # folds, rule, samples

    def _from_files(self, wanted: str) -> Grid:
        """The candidates in the options' own `_tune_` or `_auto_` blocks that are in force."""
        found: Grid = {}
        for axis, option in self.options:
            for name, candidates in getattr(option, wanted).items():
                key = f"{axis}.{name}"
                value = self.parameters.get(key, option.parameters.get(name))
                if (isinstance(value, str) and value == "auto") if wanted == "auto" else key not in self.parameters:
                    found[key] = candidates
        return found

    @property
    def space(self) -> Grid:
        """Everything that is tuned, in the order of scikit-learn's ParameterGrid."""
        return dict(sorted((self._from_files("tune") | self._from_files("auto") | self.tune).items()))

    @property
    def inner(self) -> Tuning:
        one_se = self._from_files("auto") and not getattr(self.options[-1][1].estimator, "one_class", False)
        return Tuning(self.tuning.get("folds", 5), self.tuning.get("rule", "one_se" if one_se else "best"))


def build(recipe: Recipe, problem: Problem, seed: int) -> Pipeline:
    candidates = _candidates(recipe.space, recipe.tuning.get("samples"), seed)
    variants = tuple(_steps(recipe, {**recipe.parameters, **candidate}, problem, seed) for candidate in candidates)
    pipeline = Pipeline(variants, tuple(candidates), recipe.inner)
    if pipeline.one_class and any(step.learns == "labels" for step in pipeline.steps[:-1]):
        raise NotApplicable("A class model learns from one class alone, so no step before it may use labels.")
    return pipeline


def _candidates(space: Grid, samples: int | None, seed: int) -> list[dict[str, Any]]:
    random, sizes = stream(seed, "candidates"), [len(values) for values in space.values()]
    continuous = any(isinstance(value, Interval) for values in space.values() for value in values)
    if continuous:
        picks = random.integers(sizes, size=(samples or _RANDOM_CANDIDATES, len(sizes))).tolist()
    elif samples and samples < math.prod(sizes):
        picks = np.transpose(np.unravel_index(np.sort(random.choice(math.prod(sizes), samples, False)), sizes)).tolist()
    else:
        picks = list(np.ndindex(*sizes))
    chosen = [{key: values[k] for (key, values), k in zip(space.items(), pick, strict=True)} for pick in picks]
    return [{k: v.draw(random) if isinstance(v, Interval) else v for k, v in one.items()} for one in chosen]


def _steps(recipe: Recipe, parameters: Mapping[str, Any], problem: Problem, seed: int) -> Steps:
    steps = [] if problem.complete else [IMPUTE]
    steps += [
        _step(axis, option, parameters, problem, seed)
        for axis, option in recipe.options
        if option.estimator is not None
    ]
    return tuple(steps)


def _step(axis: str, option: Option, parameters: Mapping[str, Any], problem: Problem, seed: int) -> Step:
    known = option.parameters
    values = {name: parameters[f"{axis}.{name}"] for name in known if f"{axis}.{name}" in parameters}
    for name, value in (known | values).items():
        if name.endswith("random_state") and value is None:
            values[name] = seed
        if name.endswith("decision_function_shape"):  # a score for each class, not for each pair
            values[name] = "ovr"
        if name.endswith(("class_weight", "param_grid", "param_distributions")):
            values[name] = _with_codes(name, value, problem)
    try:
        estimator = clone(option.estimator).set_params(**values)
        _check_parameters(estimator, axis)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{axis} {option.name}: {error}") from None

    needs = option.about.get("needs", getattr(estimator, "needs", ""))
    if needs == "spectrum" and problem.data.axis is None:
        raise NotApplicable(f"{option.name} needs a spectrum, and the variables are no positions on an axis.")
    if needs == "reference" and problem.reference.empty:
        raise NotApplicable(f"{option.name} needs reference chemistry: ref_* columns, or --reference FILE.")
    if hasattr(estimator, "for_data"):
        estimator = estimator.for_data(problem.data)
    learns = option.about.get("learns", getattr(estimator, "learns", "labels"))
    if learns not in ("nothing", "rows", "labels"):
        raise InputError(f"{axis} {option.name}: `learns` must be nothing, rows or labels, not {learns!r}.")
    model = axis in MODEL_AXES
    slow = option.about.get("slow", any(name.endswith("n_estimators") for name in known))
    key = digest(axis, learns, fingerprint(estimator))
    return Step("model" if model else axis, estimator, key, "labels" if model else learns, slow)


def _with_codes(name: str, value: Any, problem: Problem) -> Any:
    """Class weights by code, as estimators see no labels; for every class, as a fold may lack one."""
    if isinstance(value, list):
        return [_with_codes(name, one, problem) for one in value]
    if not isinstance(value, Mapping):
        return value
    if not name.endswith("class_weight"):
        return {
            key: _with_codes(key, one, problem) if key.endswith("class_weight") else one for key, one in value.items()
        }
    weights = {class_code(problem, label): weight for label, weight in value.items()}
    return dict.fromkeys(range(len(problem.classes)), 1) | weights


def _check_parameters(estimator: Any, axis: str) -> None:
    """So that a typo stops the sweep before it starts: by scikit-learn's constraints, or by a trial fit of ours."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()
    elif isinstance(estimator, Batched | Forest) and not hasattr(estimator, "for_data"):
        batch = _trial_batch(regression=axis == "regressor")
        with suppress(NotApplicable):
            if isinstance(estimator, Batched):
                estimator.fit_batch(batch)
            else:
                estimator.options(1)


@cache
def _trial_batch(regression: bool) -> Batch:
    X, y = np.random.default_rng(0).normal(size=(12, 4)), np.arange(12) % 2
    return Batch.single(X, y.astype(float) if regression else y, 0 if regression else 2, X)


def class_code(problem: Problem, label: Any) -> int:
    for spelt in (str, lambda name: str(name).strip().casefold()):
        if spelt(label) in (names := [spelt(name) for name in problem.classes]):
            return names.index(spelt(label))
    raise NotApplicable(f"{problem.data.target} has no class '{label}'. {suggest(str(label), problem.classes)}")
