"""F statistics of each variable against the target: alone, or given the other variables."""

import numpy as np
from scipy import special

from chemobench.kernels.lda import invert
from chemobench.kernels.matrix import inverse
from chemobench.kernels.training import Batch


def explained_rows(batch: Batch) -> np.ndarray:
    """(F, B, q, p) M, such that M'M is the part of the correlation matrix that the target explains."""
    sums = batch.rows.standardized.sums(batch.responses)
    return sums * inverse(np.sqrt((batch.totals if batch.n_classes else batch.y_squares) * (batch.rows.count - 1)))


def degrees_of_freedom(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Of the target and of the residual, (F, B, 1, 1)."""
    terms = batch.classes_present if batch.n_classes else np.full((1, 1, 1, 1), 2)
    return terms - 1, batch.rows.count - terms


def explained_share(batch: Batch) -> np.ndarray:
    """(F, B, 1, p): each variable's R² in a one-way ANOVA, or in a straight-line fit to a numeric target."""
    rows = explained_rows(batch)
    return np.einsum("fbqp,fbqp->fbp", rows, rows)[:, :, None]


def critical_share(model: np.ndarray, residual: np.ndarray, alpha: float) -> np.ndarray:
    """The R² above which F on these degrees of freedom has p < alpha; 1 where there are none."""
    model, residual = np.broadcast_arrays(model, np.maximum(residual, 0))
    base = model.max() + 1
    pairs, which = np.unique(residual * base + model, return_inverse=True)  # a batch has only a few
    shares = special.betainccinv(pairs % base / 2, pairs // base / 2, alpha)
    return np.where((model > 0) & (residual > 0), shares[which.reshape(model.shape)], 1.0)


class Inverse:
    """The inverses of (F, B, p, p) correlation-like matrices among variables that leave one at a time."""

    def __init__(self, matrices: np.ndarray, used: np.ndarray) -> None:
        self._matrices, self._used = matrices, used
        self._invert()

    def _invert(self) -> None:
        pairs = self._used & self._used.swapaxes(-1, -2)
        self._inverse = invert(np.where(pairs, self._matrices, np.eye(pairs.shape[-1])))

    @property
    def diagonal(self) -> np.ndarray:
        """(F, B, 1, p). For a correlation matrix, the variance inflation factors."""
        return np.diagonal(self._inverse, axis1=-2, axis2=-1)[:, :, None]

    def remove(self, leaving: np.ndarray) -> None:
        """`leaving`, (F, B, 1, p), marks at most one variable of each item."""
        self._used = self._used & ~leaving
        pivot = (self.diagonal * leaving).sum(axis=-1, keepdims=True)
        if pivot.max() > 1e5:  # updating past a collinear variable would cancel the digits
            self._invert()
        else:
            row = (self._inverse * leaving.swapaxes(-1, -2)).sum(axis=2, keepdims=True)
            self._inverse = self._inverse - row.swapaxes(-1, -2) * (row * inverse(pivot))
