"""Linear discriminants. The total scatter ignores the labels, so it is diagonalised once per fold.

The within-class scatter is the total less a term of rank g. By Woodbury's identity, each label vector then
needs only its class sums and one g × g inverse.
"""

import numpy as np

from chemobench.kernels import pca
from chemobench.kernels.linear import Linear
from chemobench.kernels.matrix import dot, inverse, product
from chemobench.kernels.training import Batch

_COLLINEAR = 1e-8  # variance of a direction in the standardised variables; MASS's tol, squared


def invert(matrices: np.ndarray) -> np.ndarray:
    """Inverses of (..., k, k) semi-definite matrices with diagonals up to 1.

    Gauss-Jordan elimination with a floor under the pivots: a direction that separates the classes perfectly
    becomes decisive, where LAPACK would raise for the whole batch or return either sign.
    """
    work = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    for k in range(len(work)):
        pivot = 1 / np.maximum(work[k, k], 1e-10)
        column = work[k] * pivot
        work -= column[:, None] * work[k]
        work[k], work[:, k], work[k, k] = column, column, -pivot
    return np.moveaxis(-work, (0, 1), (-2, -1))


def _between(batch: Batch, basis: pca.Basis) -> np.ndarray:
    """(F, B, g, r) M, such that M'M is the between-class scatter."""
    return basis.sums(batch.Y) * inverse(np.sqrt(batch.totals))


def discriminant(batch: Batch, equal_priors: bool = False) -> Linear:
    """Rows to log posteriors, up to a constant. The pooled covariance is over n - g."""
    basis = pca.whitening(batch.rows, _COLLINEAR)
    return _solve(batch, basis, _between(batch, basis), inverse(basis.squares), 1.0, equal_priors)


def shrunk_discriminant(batch: Batch, shrinkage: float | None, equal_priors: bool = False) -> Linear:
    """Rows to log posteriors, with the covariance shrunk towards a sphere; None takes Ledoit and Wolf's share."""
    basis = pca.basis(batch.rows)
    between = _between(batch, basis)
    within = basis.squares.sum(axis=-1, keepdims=True) - dot(between, between).sum(axis=2, keepdims=True)
    variables = np.maximum((batch.rows.squares > 0).sum(axis=-1, keepdims=True), 1)
    sphere = np.maximum(within, 1e-12 * basis.squares[..., :1]) / variables
    share = _ledoit_wolf(batch, basis, between, sphere * within) if shrinkage is None else shrinkage
    precision = inverse((1 - share) * basis.squares + share * sphere) * (basis.squares > 0)
    return _solve(batch, basis, between, precision, 1 - share, equal_priors)


def _solve(
    batch: Batch, basis: pca.Basis, between: np.ndarray, precision: np.ndarray, kept: np.ndarray | float, equal: bool
) -> Linear:
    """The discriminant whose within-class scatter is diag(1/precision) - kept × between'between."""
    sizes, weighted = batch.totals, between * precision
    shrink = inverse(np.sqrt(sizes))
    core = invert(np.eye(batch.n_classes) - kept * (weighted @ between.swapaxes(-1, -2)))
    coef = (core * (shrink * np.maximum(batch.rows.count - batch.classes_present, 1))) @ weighted
    with np.errstate(divide="ignore"):  # an absent class has prior 0, and is never predicted
        log_prior = np.log(np.minimum(sizes, 1) if equal else sizes)
    return Linear.on(basis, coef, log_prior - dot(coef, between) * shrink / 2)


def _ledoit_wolf(batch: Batch, basis: pca.Basis, between: np.ndarray, sphere_norm: np.ndarray) -> np.ndarray:
    """(F, B, 1, 1) shrinkage for the rows' deviations from their class means, from norms alone."""
    gram = between @ between.swapaxes(-1, -2)
    norm = dot(basis.squares, basis.squares) + (dot(gram, gram) - 2 * dot(between * basis.squares, between)).sum(
        axis=2, keepdims=True
    )
    means, scores = between * inverse(np.sqrt(batch.totals)), basis.scores.swapaxes(-1, -2)
    to_own_mean = ((dot(means, means) - 2 * product(means, scores)) * batch.Y).sum(axis=2, keepdims=True)
    lengths = (to_own_mean + (scores**2).sum(axis=2, keepdims=True)) * batch.rows.train
    noise, distance = dot(lengths, lengths) - norm / batch.rows.count, norm - sphere_norm
    return np.clip(noise * inverse(np.maximum(distance, 0)), 0, 1)


def canonical(batch: Batch) -> tuple[np.ndarray, Linear]:
    """(F, B, k) canonical correlations, and rows to scores of unit pooled variance."""
    basis = pca.whitening(batch.rows, _COLLINEAR)
    root = inverse(np.sqrt(basis.squares))
    _, correlations, axes = np.linalg.svd(_between(batch, basis) * root, full_matrices=False)
    count = max(1, min(batch.n_classes - 1, int((root > 0).sum(axis=-1).max())))
    correlations = np.minimum(correlations[..., :count], 1)
    within = np.maximum(1 - correlations[..., None] ** 2, 1e-10) * inverse(batch.rows.count - batch.classes_present)
    directions = basis.to_variables(axes[:, :, :count] * root * inverse(np.sqrt(within)))
    return correlations, Linear.about(basis.rows.mean, directions * pca.signs(directions))
