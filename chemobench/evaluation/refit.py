"""A pipeline fitted to all rows by the fold loop, and kept for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from chemobench.evaluation.jobs import Trial
from chemobench.evaluation.loop import Arrays, fold_loop
from chemobench.evaluation.pipeline import IMPUTE, Steps
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.splits import Folds
from chemobench.evaluation.stages import Inputs, Link, on_all_rows
from chemobench.kernels.matrix import Matrix
from chemobench.methods.base import Prediction


@dataclass(frozen=True, eq=False)
class Chain:
    """Fitted steps. The first fills gaps, which new rows may have even if the training rows had none."""

    maps: tuple[Any, ...]
    model: Any = None

    def transform(self, values: np.ndarray) -> Matrix:
        """Of (m, p) rows, in which NaN is missing and -inf is below the detection limit."""
        X = Matrix.of(values)
        for fit in self.maps:
            X = fit(X)
        return X

    def predict(self, values: np.ndarray) -> Prediction:
        return self.model.predict(self.transform(values))


@dataclass(frozen=True, eq=False)
class Refit:
    chain: Chain
    steps: Steps  # the variant that tuning chose
    chosen: Mapping[str, Any]  # and its parameters
    warnings: set[str]


def refit(problem: Problem, trial: Trial, seed: int) -> list[Refit]:
    """One fit, or one for each modelled class."""
    inputs, pipeline, found = Inputs.of(problem, (), seed), trial.pipeline, []
    whole = Folds.whole(len(problem.y))
    for folds in [whole.within(problem.y == own) for own in trial.modelled] or [whole]:
        [outcome] = fold_loop(inputs, inputs.stage(folds), problem.y[None], [(pipeline, _chain)])
        if outcome.error:
            raise outcome.error
        k = outcome.arrays["chosen"].item() if pipeline.tuned else 0
        found.append(Refit(outcome.arrays["chain"], pipeline.variants[k], pipeline.candidates[k], outcome.warnings))
    return found


def _chain(links: list[Link]) -> Arrays:
    filling = () if links[0].step.axis == "impute" else (IMPUTE.estimator.fit_batch(links[0].batch),)
    return {"chain": Chain((*filling, *links[-1].stage.maps), links[-1].fit)}


def preprocessing(problem: Problem, steps: Steps) -> Chain:
    """Imputation and the label-free preprocessing of these steps, fitted to all rows."""
    own = (step for step in steps if step.axis != "impute")
    leading = takewhile(lambda step: step.axis == "preprocess" and step.learns != "labels", own)
    return Chain(on_all_rows(problem, (IMPUTE, *leading))[-1].maps)
