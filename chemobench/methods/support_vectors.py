"""Support vector machines on scikit-learn's libsvm, with the answers of SVC and SVR to its tolerance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC, SVR

from chemobench.errors import InputError
from chemobench.kernels.machines import Expansion, Kernel, expansion
from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Batched, Classifier, Prediction, Regressor, between, one_of, whole

_CHECKED = {"assume_finite": True, "skip_parameter_validation": True}


@dataclass(frozen=True, eq=False)
class Duels:
    """A machine for each pair of classes, in the order of `np.triu_indices`; positive is for the first."""

    machines: Expansion
    present: np.ndarray  # (F, B, g, 1) bool

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        classes = np.eye(self.present.shape[2])
        first, second = (classes[:, side] for side in np.triu_indices(len(classes), 1))
        margins, held = self.machines(X), (first + second).T @ self.present == 2
        votes = np.where(self.present, first @ (held & (margins > 0)) + second @ (held & (margins <= 0)), -np.inf)
        confidence = (first - second) @ margins
        # As scikit-learn's decision function: the margin, or the votes with the margins to break ties.
        found = confidence if len(classes) == 2 else votes + confidence / (3 * (abs(confidence) + 1))
        return Prediction(votes.argmax(axis=2), np.where(self.present, found, -np.inf))


@dataclass(frozen=True, eq=False)
class Tube:
    machine: Expansion

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        return Prediction(self.machine(X)[:, :, 0])


class _Machine(Batched):
    one_at_a_time = True
    C: float
    kernel: str
    gamma: float | str
    relative_gamma: float
    degree: int
    coef0: float

    def _kernel(self, batch: Batch) -> Kernel:
        rows, used = batch.rows, batch.rows.X.used
        width = used.sum(axis=-1, keepdims=True)
        if self.gamma == "scale":  # 1/(variables × the variance of all training values)
            offsets = (rows.mean - rows.mean.sum(axis=-1, keepdims=True) / width) * used
            gamma = inverse((rows.squares / rows.count + offsets**2).sum(axis=-1, keepdims=True))
        else:
            gamma = 1 / width if self.gamma == "auto" else np.full((1, 1, 1, 1), between("gamma", self.gamma, 0))
        name = one_of("kernel", self.kernel, "rbf", "linear", "poly")
        gamma = np.where(gamma > 0, gamma, 1) * between("relative_gamma", self.relative_gamma, 0)
        return Kernel(name, gamma, whole("degree", self.degree), float(self.coef0))


class SVMClassifier(Classifier, _Machine):
    """scikit-learn's SVC. `relative_gamma` multiplies `gamma`, so that one grid of candidates suits any data."""

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        relative_gamma: float = 1.0,
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict | str | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.relative_gamma = relative_gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight

    def _weights(self, present: np.ndarray) -> Any:
        if self.class_weight in (None, "balanced"):
            return self.class_weight
        if not isinstance(self.class_weight, dict):
            raise InputError(f"class_weight must be balanced, or a weight by class, not {self.class_weight!r}.")
        names = self.classes_[present] if hasattr(self, "classes_") else present
        return {code: self.class_weight.get(name, 1) for code, name in zip(present, names, strict=True)}

    def fit_batch(self, batch: Batch) -> Duels:
        g, cost = batch.n_classes, between("C", self.C, 0)
        pairs, pair = g * (g - 1) // 2, np.zeros((g, g), dtype=int)
        pair[np.triu_indices(g, 1)] = np.arange(pairs)
        pair += pair.T

        def solve(kernel: dict, given: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            coef, intercept, present = np.zeros((pairs, len(y))), np.zeros(pairs), np.unique(y)
            if len(present) > 1:
                fit = SVC(C=cost, class_weight=self._weights(present), **kernel).fit(given, y)
                sign = -1 if len(present) == 2 else 1  # scikit-learn turns a lone machine round
                # A support vector has a coefficient against each other class, in order.
                own, slot = np.searchsorted(present, y[fit.support_]), np.arange(len(present) - 1)[:, None]
                coef[pair[present[own], present[slot + (slot >= own)]], fit.support_] = sign * fit.dual_coef_
                intercept[pair[present[:, None], present][present[:, None] < present]] = sign * fit.intercept_
            return coef, intercept

        with config_context(**_CHECKED):
            return Duels(expansion(batch, self._kernel(batch), pairs, solve), batch.totals > 0)

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 1] if scores.shape[1] == 2 else scores


class SVMRegressor(Regressor, _Machine):
    """scikit-learn's SVR of the standardised target: `C` and `epsilon` are in standard deviations."""

    def __init__(
        self,
        C: float = 10.0,
        epsilon: float = 0.1,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        relative_gamma: float = 1.0,
        degree: int = 3,
        coef0: float = 0.0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.relative_gamma = relative_gamma
        self.degree = degree
        self.coef0 = coef0

    def fit_batch(self, batch: Batch) -> Tube:
        settings = {"C": between("C", self.C, 0), "epsilon": between("epsilon", self.epsilon, 0)}

        def solve(kernel: dict, given: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            mean, sd = y.mean(), y.std() or 1.0
            fit, coef = SVR(**settings, **kernel).fit(given, (y - mean) / sd), np.zeros((1, len(y)))
            coef[:, fit.support_] = fit.dual_coef_ * sd
            return coef, fit.intercept_ * sd + mean

        with config_context(**_CHECKED):
            return Tube(expansion(batch, self._kernel(batch), 1, solve))
