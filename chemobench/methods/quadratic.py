"""Quadratic discriminant analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from chemobench.kernels import pca
from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Classifier, Prediction, one_of, share
from chemobench.methods.linear import require_rows

_COLLINEAR = 1e-8  # as in LDA
_LEAST_VARIANCE = 1e-12  # of the total, for a direction in which one class is constant


@dataclass(frozen=True, eq=False)
class Gaussians:
    """One normal distribution per class, in r coordinates."""

    basis: pca.Basis
    means: np.ndarray  # (F, B, g, r, 1)
    roots: np.ndarray  # (F, B, g, r, r): deviations to unit variance
    offsets: np.ndarray  # (F, B, g, 1): the log prior, less half the log determinant

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        whitened = self.roots @ (self.basis(X)[:, :, None] - self.means)
        logs = self.offsets - np.einsum("...rm,...rm->...m", whitened, whitened) / 2
        return Prediction(logs.argmax(axis=2), special.softmax(logs, axis=2) if scores else None)


class QDA(Classifier):
    """Quadratic discriminant analysis as in R's MASS: each class has its own covariance, over its size less 1.

    `pooling` is the share of the pooled covariance that is mixed into each; at 1 this is LDA. Without it every
    class needs more rows than there are variables. In a permutation test, one that has too few takes the pooled one.
    """

    def __init__(self, priors: str = "proportional", pooling: float = 0.0) -> None:
        self.priors = priors
        self.pooling = pooling

    @property
    def scales_per_label(self) -> bool:
        return True

    def fit_batch(self, batch: Batch) -> Gaussians:
        equal = one_of("priors", self.priors, "proportional", "equal") == "equal"
        sizes, residual = batch.totals, batch.rows.count - batch.classes_present
        if share("pooling", self.pooling):
            require_rows(batch, residual, "QDA", "a reducer or a selector")
        else:
            smallest = np.where(sizes > 0, sizes, np.inf).min(axis=2, keepdims=True).astype(int)
            require_rows(batch, smallest - 1, "QDA, in its smallest class,", "a reducer, a selector, pooling or lda")

        basis = pca.whitening(batch.rows, _COLLINEAR)
        real = basis.squares > 0
        unit = inverse(np.sqrt(basis.squares * inverse(batch.rows.count)))  # to unit total variance
        means = (basis.sums(batch.Y) * inverse(sizes))[..., None]
        members = (batch.Y * batch.rows.train)[:, :, :, None]
        deviations = (basis.scores.swapaxes(-1, -2)[:, :, None] - means) * members * unit[..., None]
        scatter = deviations @ deviations.swapaxes(-1, -2)
        pooled = scatter.sum(axis=2, keepdims=True) * inverse(residual)[..., None]
        too_few = sizes <= (1 if self.pooling else real.sum(axis=-1, keepdims=True))
        mixed = np.where(too_few, 1.0, self.pooling)[..., None]
        covariances = (1 - mixed) * inverse(sizes - 1)[..., None] * scatter + mixed * pooled
        factors = np.linalg.cholesky(covariances + _LEAST_VARIANCE * np.eye(scatter.shape[-1]))
        with np.errstate(divide="ignore"):  # an absent class has prior 0, and is never predicted
            log_priors = np.log(np.minimum(sizes, 1) if equal else sizes)
        volumes = np.log(np.diagonal(factors, axis1=-2, axis2=-1)).sum(axis=-1, keepdims=True)
        return Gaussians(basis, means, np.linalg.inv(factors) * unit[:, :, None], log_priors - volumes)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._scores(X)
