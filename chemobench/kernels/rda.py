"""Redundancy analysis of a reference block on the leading principal components."""

from dataclasses import dataclass

import numpy as np

from chemobench.kernels import pca
from chemobench.kernels.matrix import Matrix, inverse, product
from chemobench.kernels.training import Training


@dataclass(frozen=True, eq=False)
class Redundancy:
    """All a = min(components, reference columns) axes; zero beyond the rank."""

    singular: np.ndarray  # (F, B, a, 1) of the fitted block; an eigenvalue is the square over n - 1
    directions: np.ndarray  # (F, B, a, p): centred rows to vegan's `lc` scores, of unit length on training rows
    component_weights: np.ndarray  # (F, B, a, k): each axis's correlations with the principal components
    reference_weights: np.ndarray  # (F, B, a, r): vegan's `v`
    block: np.ndarray  # (F, 1, n, r): the reference block, standardised by its training rows


def standardize(reference: np.ndarray, train: np.ndarray) -> np.ndarray:
    """(F, 1, n, r) from (n, r) or (F, 1, n, r). A missing value becomes the training mean."""
    known = train.swapaxes(-1, -2) & ~np.isnan(reference)
    mean = np.where(known, reference, 0).sum(axis=2, keepdims=True) * inverse(known.sum(axis=2, keepdims=True))
    # Held-out rows must not reach the moments, not even as rounding.
    filled = Training(Matrix.of(np.where(known, reference, mean)), train)
    return np.nan_to_num(reference - mean) * inverse(filled.sd)


def redundancy(rows: Training, reference: np.ndarray, n_pcs: int) -> Redundancy:
    squares, components = pca.leading(rows, n_pcs)
    whitening = components * inverse(np.sqrt(squares)).swapaxes(-1, -2)
    block = standardize(reference, rows.train)
    fitted = product(rows.centered.times(whitening), block * rows.train.swapaxes(-1, -2))
    left, singular, right = np.linalg.svd(fitted, full_matrices=False)
    singular = singular[..., None]
    real = singular > 1e-8 * np.sqrt(rows.count)
    sign = pca.signs(right) * real
    axes = left.swapaxes(-1, -2) * sign
    return Redundancy(singular * real, axes @ whitening, axes, right * sign, block)
