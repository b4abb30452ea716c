"""Rows that lie far along a PCA model (Hotelling's T²) or far off it (Q)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, chdtri, stdtrit

from chemobench.data.dataset import Dataset
from chemobench.errors import NotApplicable
from chemobench.kernels.matrix import inverse
from chemobench.methods.reducers import PCA

LEVEL = 0.99
_VARIANCE, _MOST = 0.95, 10  # the model explains this share, or has this many components
_FEWEST_GROUPS, _FOLDS, _HEAVIEST = 4, 10, 3


@dataclass(frozen=True, eq=False)
class PCAModel:
    """A PCA model."""

    center: np.ndarray  # (p,)
    weight: np.ndarray  # (p,)
    components: np.ndarray  # (k, p)
    variances: np.ndarray  # (k,)

    @classmethod
    def of(cls, X: np.ndarray, autoscale: bool, count: int = _MOST + 1) -> "PCAModel":
        """From (n, p) rows."""
        center = X.mean(axis=0)
        weight = inverse(X.std(axis=0, ddof=1) * (np.ptp(X, axis=0) > 0)) if autoscale else np.ones(X.shape[1])
        model = PCA(count).fit((X - center) * weight)
        return cls(center, weight, model.components_, model.explained_variance_)

    def scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self.center) * self.weight

    def shares(self, X: np.ndarray) -> np.ndarray:
        """(k,) of the variance of the rows that it was fitted to."""
        return self.variances * inverse(self.scaled(X).var(axis=0, ddof=1).sum(keepdims=True))

    def trimmed(self, X: np.ndarray, share: float = _VARIANCE) -> "PCAModel":
        """With enough components for this share of X, but one at least left over, so that there is a residual."""
        a = max(1, min(int(np.searchsorted(self.shares(X).cumsum(), share)) + 1, len(self.variances) - 1))
        return PCAModel(self.center, self.weight, self.components[:a], self.variances[:a])

    def residual(self, X: np.ndarray) -> np.ndarray:
        scaled = self.scaled(X)
        return scaled - scaled @ self.components.T @ self.components

    def distances(self, X: np.ndarray) -> np.ndarray:
        """(2, m): T² and Q."""
        scores = self.scaled(X) @ self.components.T
        return np.array([scores**2 @ inverse(self.variances), (self.residual(X) ** 2).sum(axis=1)])


@dataclass(frozen=True, eq=False)
class Outliers:
    scores: np.ndarray  # (n, 2)
    explained: np.ndarray  # (2,) shares of the variance
    components: int
    t2: np.ndarray  # (n,)
    q: np.ndarray  # (n,)
    t2_limit: float
    q_limit: float

    @property
    def excess(self) -> np.ndarray:
        """(n,) above 1 for a row that is beyond either limit."""
        return np.maximum(self.t2 / self.t2_limit, self.q / self.q_limit)


def _filled(data: Dataset) -> np.ndarray:
    """Gaps filled, and without constant variables."""
    X = data.X.copy()
    for j in np.flatnonzero(np.isnan(X).any(axis=0)):
        gap = np.isnan(X[:, j])
        known = X[~gap, j] if not gap.all() else np.zeros(1)
        X[gap, j] = np.median(known)
        if data.censored is not None:
            X[data.censored[:, j], j] = known.min() / 2
    return X[:, np.ptp(X, axis=0) > 0]


def find_outliers(data: Dataset) -> Outliers:
    """T² has the beta limit of rows that the model was fitted to; Q has Box's chi-squared limit.

    A table's variables are autoscaled, as their units differ.
    """
    X = _filled(data)
    n = len(X)
    full = PCAModel.of(X, data.axis is None) if n >= 4 and X.shape[1] >= 2 else None
    if full is None or len(full.variances) < 2:
        raise NotApplicable("A PCA needs at least four rows and two variables that vary independently.")
    model = full.trimmed(X)
    a, residual, (t2, q) = len(model.variances), model.residual(X), model.distances(X)
    gram = residual @ residual.T if n < X.shape[1] else residual.T @ residual
    theta1, theta2 = q.sum() / (n - 1), (gram**2).sum() / (n - 1) ** 2
    return Outliers(
        scores=full.scaled(X) @ full.components[:2].T,
        explained=full.shares(X)[:2],
        components=a,
        t2=t2,
        q=q,
        t2_limit=(n - 1) ** 2 / n * betaincinv(a / 2, (n - a - 1) / 2, LEVEL),
        q_limit=theta2 / theta1 * chdtri(theta1**2 / theta2, 1 - LEVEL),
    )


@dataclass(frozen=True, eq=False)
class Domain:
    """Where LEVEL of the new rows that are like the training rows lie."""

    space: PCAModel
    limits: np.ndarray  # (2,) of T² and Q

    def ratios(self, X: np.ndarray) -> np.ndarray:
        """(2, m): T² and Q over their limits."""
        return self.space.distances(X) / self.limits[:, None]


def find_domain(X: np.ndarray, groups: np.ndarray, autoscale: bool) -> Domain | None:
    """From (n, p) rows and their (n,) group codes; None if they are too few.

    A model lies closer to its own rows than to new ones, by far for wide spectra, so the limits come from
    held-out groups.
    """
    count = groups.max() + 1
    if count < _FEWEST_GROUPS or not np.ptp(X, axis=0).any():
        return None
    # A spectrum's last few per cent are still chemistry. Left in Q, they would hide a spike.
    space = PCAModel.of(X, autoscale).trimmed(X, _VARIANCE if autoscale else 0.99)
    fold = groups % _FOLDS
    held_out = np.hstack(
        [PCAModel.of(X[fold != k], autoscale, len(space.variances)).distances(X[fold == k]) for k in np.unique(fold)]
    )
    # The cube root of a chi-squared variable is nearly normal (Wilson and Hilferty), and has a prediction limit.
    roots, level = np.cbrt(held_out), (1 + LEVEL) / 2
    spread = roots.std(axis=1, ddof=1) * np.sqrt(1 + 1 / count)
    limits = (roots.mean(axis=1) + stdtrit(count - 1, level) * spread) ** 3
    # Real samples have heavier tails. The cap keeps one wild training row from excusing all others.
    observed = np.sort(held_out, axis=1)[:, min(int(np.ceil(level * (len(X) + 1))), len(X)) - 1]
    limits = np.clip(observed, limits, _HEAVIEST * limits)
    return Domain(space, np.maximum(limits, [1e-12, 1e-12 * space.variances.sum()]))  # less is rounding
