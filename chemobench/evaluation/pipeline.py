"""Steps in order, each saying what it learns from, and the candidates that tuning chooses among."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from chemobench.methods.base import Batched, Learns
from chemobench.methods.scaling import Imputer

_ESTIMATOR_METHODS = {"fit", "transform", "predict", "predict_proba", "decision_function"}


@dataclass(frozen=True, eq=False)
class Step:
    axis: str  # impute, preprocess, scale, selector, reducer or model
    estimator: Any
    key: str  # equal for steps that compute the same, which is how cells share work
    learns: Learns = "labels"
    slow: bool = False  # an ensemble: too dear to permute unless asked to

    @cached_property
    def batched(self) -> bool:
        """Not where the kernel would bypass a subclass's own methods, nor for a model that serves as a reducer."""
        if not isinstance(self.estimator, Batched) or (self.axis != "model" and hasattr(self.estimator, "predict")):
            return False
        below = takewhile(lambda kind: "fit_batch" not in vars(kind), type(self.estimator).__mro__)
        users = [kind for kind in below if not kind.__module__.startswith(("chemobench.", "sklearn."))]
        return not any(_ESTIMATOR_METHODS & vars(kind).keys() for kind in users)

    def offers(self, name: str) -> bool:
        """Whether it has one of a batched method's optional methods."""
        return self.batched and hasattr(self.estimator, name)

    @property
    def one_at_a_time(self) -> bool:
        return not self.batched or self.estimator.one_at_a_time


Steps = tuple[Step, ...]
IMPUTE = Step("impute", Imputer(), "impute", "rows")


@dataclass(frozen=True)
class Tuning:
    folds: int = 5
    rule: str = "best"  # or "one_se": the first candidate within one standard error of the best


@dataclass(frozen=True, eq=False)
class Pipeline:
    variants: tuple[Steps, ...]  # one, unless it is tuned. The last step of each is the model
    candidates: tuple[Mapping[str, Any], ...] = ({},)  # what sets each variant apart, by dotted name
    tuning: Tuning = Tuning()

    @property
    def steps(self) -> Steps:
        return self.variants[0]

    @property
    def model(self) -> Any:
        return self.steps[-1].estimator

    @property
    def tuned(self) -> bool:
        return len(self.variants) > 1

    @property
    def one_class(self) -> bool:
        """Whether the whole pipeline is fitted to each modelled class's rows alone."""
        return getattr(self.model, "one_class", False)

    @property
    def batched(self) -> bool:
        """Whether everything that a permutation refits is batched."""
        first = next((k for k, step in enumerate(self.steps) if step.learns == "labels"), -1)
        return not any(step.one_at_a_time for step in self.steps[first:])

    @property
    def rowwise(self) -> Steps:
        """The leading steps that learn nothing and that all variants share: they run once per data set."""
        for count, same in enumerate(zip(*self.variants, strict=True)):
            if same[0].learns != "nothing" or same[0].axis != "preprocess" or len({s.key for s in same}) > 1:
                return self.steps[:count]
        return ()

    def rewritten(self, rewrite: Callable[[Steps], Steps]) -> "Pipeline":
        return replace(self, variants=tuple(map(rewrite, self.variants)))
