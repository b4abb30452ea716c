"""Class modelling: is this sample like the rows of one class? No other class has a say."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.base import OutlierMixin
from sklearn.utils.validation import validate_data

from chemobench.errors import InputError
from chemobench.kernels import distances
from chemobench.kernels.distances import Subspace
from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch, Training
from chemobench.methods.base import Batched, Description, Prediction, between, one_of, whole


@dataclass(frozen=True, eq=False)
class Acceptance:
    subspace: Subspace
    t2_limit: np.ndarray  # (F, B, 1, 1); zero for a model without components
    q_limit: np.ndarray  # zero where the training rows do not vary: such a model accepts nothing
    boundary: str  # "box": each distance is within its limit. "sum": their shares of the limits add up to 1 at most

    def shares(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """T² and Q over their limits, each (F, B, 1, m)."""
        t2, q = self.subspace.distances(X)
        return t2 * inverse(self.t2_limit), np.where(self.q_limit > 0, q * inverse(self.q_limit), np.inf)

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        margin = 1 - (np.add if self.boundary == "sum" else np.maximum)(*self.shares(X))
        return Prediction(margin[:, :, 0] >= 0, margin)


class ClassModel(OutlierMixin, Batched):
    """A PCA model of one class, which should reject the share `alpha` of that class's samples.

    In a sweep, `target_class` names the class, and None models each in turn. As an outlier detector it is fitted
    to all rows, or to those of `target_class` if `y` is given, and predicts 1 for a member and -1 for the rest.
    """

    learns = "rows"
    one_class: ClassVar[bool] = True
    boundary: ClassVar[str]

    def __init__(self, n_components: int = 2, alpha: float = 0.05, target_class: Any = None) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.target_class = target_class

    def _limits(self, rows: Training, subspace: Subspace, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Of T² and of Q."""
        raise NotImplementedError

    def _subspace(self, batch: Batch) -> Subspace:
        return Subspace.of(batch.rows, whole("n_components", self.n_components))

    def fit_batch(self, batch: Batch) -> Acceptance:
        subspace = self._subspace(batch)
        t2_limit, q_limit = self._limits(batch.rows, subspace, between("alpha", self.alpha, 0, 1))
        varies = (batch.rows.squares > 0).any(axis=-1, keepdims=True)
        if not varies.all():
            warnings.warn("A class had under two distinct training rows, and its model accepted nothing.", stacklevel=2)
        return Acceptance(subspace, t2_limit, np.where(varies, q_limit, 0), self.boundary)

    def component_count(self, batch: Batch) -> np.ndarray:
        return self._subspace(batch).count

    def describe(self, batch: Batch) -> Description:
        model = self.fit_batch(batch)
        t2, q = (share.ravel() for share in model.shares(batch.rows.X))
        accepted = model.predict(batch.rows.X).value.ravel()
        return Description({"t2": t2, "q": q, "accepted": accepted, "boundary": np.full(len(q), self.boundary)}, {})

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if y is not None and self.target_class is not None:
            X = X[np.asarray(y).astype(str) == str(self.target_class)]
            if len(X) < 2:
                raise InputError(f"The class '{self.target_class}' has {len(X)} rows, and a model needs two.")
        return self._fit(Batch.single(X))

    def _expose(self, batch: Batch) -> None:
        self.n_components_, self.offset_ = self.model_.subspace.count.item(), -1.0
        self.t2_limit_, self.q_limit_ = self.model_.t2_limit.item(), self.model_.q_limit.item()

    def distances(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each row's T² and Q."""
        X = self._matrix(X)
        t2, q = self.model_.subspace.distances(X)
        return t2.ravel(), q.ravel()

    def decision_function(self, X: Any) -> np.ndarray:
        """1 at the class's centre, 0 on its boundary, and negative outside."""
        X = self._matrix(X)
        return self.model_.predict(X).scores.ravel()

    def score_samples(self, X: Any) -> np.ndarray:
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        return np.where(self.decision_function(X) >= 0, 1, -1)


class SIMCA(ClassModel):
    """SIMCA (Wold 1976) with Hotelling's limit for T² and Jackson and Mudholkar's for Q, each at `alpha`."""

    boundary = "box"

    def _limits(self, rows: Training, subspace: Subspace, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        count = subspace.count
        return distances.hotelling_limit(count, rows.count, alpha), distances.residual_limit(rows, count, alpha)


class DDSIMCA(ClassModel):
    """Data-driven SIMCA (Pomerantsev and Rodionova 2014): one chi-squared limit on a weighted sum of T² and Q.

    The weights come from the training distances' "moments", or from their quartiles ("robust").
    """

    boundary = "sum"

    def __init__(
        self, n_components: int = 2, alpha: float = 0.05, target_class: Any = None, estimates: str = "moments"
    ) -> None:
        super().__init__(n_components, alpha, target_class)
        self.estimates = estimates

    def _limits(self, rows: Training, subspace: Subspace, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        robust = one_of("estimates", self.estimates, "moments", "robust") == "robust"
        estimate = distances.chi_squared_by_quartiles if robust else distances.chi_squared_by_moments
        (t2_mean, t2_freedom), (q_mean, q_freedom) = (
            estimate(found, rows.train) for found in subspace.distances(rows.X)
        )
        critical = special.chdtri(t2_freedom * (subspace.count > 0) + q_freedom, alpha)
        return critical * t2_mean / t2_freedom, critical * q_mean / q_freedom
