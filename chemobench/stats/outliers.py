"""Rows that lie far along a PCA model (Hotelling's T²) or far off it (Q)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, chdtri

from chemobench.data.dataset import Dataset
from chemobench.errors import NotApplicable
from chemobench.methods.reducers import PCA

LEVEL = 0.99
_VARIANCE, _MOST = 0.95, 10  # the model explains this share, or has this many components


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


def _prepared(data: Dataset) -> np.ndarray:
    """Gaps filled, and centred. A table's variables are autoscaled too, as their units differ."""
    X = data.X.copy()
    for j in np.flatnonzero(np.isnan(X).any(axis=0)):
        gap = np.isnan(X[:, j])
        known = X[~gap, j] if not gap.all() else np.zeros(1)
        X[gap, j] = np.median(known)
        if data.censored is not None:
            X[data.censored[:, j], j] = known.min() / 2
    X = X[:, np.ptp(X, axis=0) > 0]
    X -= X.mean(axis=0)
    return X / X.std(axis=0, ddof=1) if data.axis is None and X.size else X


def find_outliers(data: Dataset) -> Outliers:
    """T² has the beta limit of rows that the model was fitted to; Q has Box's chi-squared limit."""
    X = _prepared(data)
    n = len(X)
    model = PCA(_MOST + 1).fit(X) if n >= 4 and X.shape[1] >= 2 else None
    if model is None or model.n_components_ < 2:
        raise NotApplicable("A PCA needs at least four rows and two variables that vary independently.")
    scores, shares = model.transform(X), model.explained_variance_ratio_
    # One component at least is left over, so that there is a residual.
    a = int(min(np.searchsorted(shares.cumsum(), _VARIANCE) + 1, len(shares) - 1))
    residual = X - scores[:, :a] @ model.components_[:a]
    q = (residual**2).sum(axis=1)
    gram = residual @ residual.T if n < X.shape[1] else residual.T @ residual
    theta1, theta2 = q.sum() / (n - 1), (gram**2).sum() / (n - 1) ** 2
    return Outliers(
        scores=scores[:, :2],
        explained=shares[:2],
        components=a,
        t2=(scores[:, :a] ** 2 / model.explained_variance_[:a]).sum(axis=1),
        q=q,
        t2_limit=(n - 1) ** 2 / n * betaincinv(a / 2, (n - a - 1) / 2, LEVEL),
        q_limit=theta2 / theta1 * chdtri(theta1**2 / theta2, 1 - LEVEL),
    )
