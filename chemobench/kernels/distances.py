"""How far rows are from a PCA model, within it (T²) and beside it (Q), and how far its own rows may be."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from chemobench.kernels import pca
from chemobench.kernels.matrix import Matrix, dot, inverse
from chemobench.kernels.training import Training, quantiles


@dataclass(frozen=True, eq=False)
class Subspace:
    center: np.ndarray  # (F, B, 1, p) in the units of the matrix's raw values
    weight: np.ndarray  # (F, B, 1, p)
    directions: np.ndarray  # (F, B, k, p); zero beyond an item's count
    precisions: np.ndarray  # (F, B, 1, k): one over each component's variance, or zero

    @classmethod
    def of(cls, rows: Training, count: int) -> "Subspace":
        """Up to `count` components, and always one fewer than the rank: Q needs a residual to learn from."""
        squares, directions = pca.leading(rows, count + 1)
        kept = np.arange(squares.shape[-1]) < (squares > 0).sum(axis=-1, keepdims=True) - 1
        # Scaling drops a constant variable, yet a marker that the class never shows must count against a row.
        # It is scaled like the variable that varies least.
        X = rows.X
        weight = np.where(X.used & (X.weight == 0), X.weight.max(axis=-1, keepdims=True), X.weight)
        precisions = inverse(squares * kept) * (rows.count - 1)
        return cls(rows.centered.center, weight, directions * kept.swapaxes(-1, -2), precisions)

    @property
    def count(self) -> np.ndarray:
        """(F, B, 1, 1)"""
        return (self.precisions > 0).sum(axis=-1, keepdims=True)

    def distances(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """T² and Q, each (F, B, 1, m), of rows that went through the same steps as the training rows."""
        deviations = (X.values - self.center) * self.weight
        squared = (self.directions @ deviations.swapaxes(-1, -2)) ** 2
        beside = dot(deviations, deviations).swapaxes(-1, -2) - squared.sum(axis=2, keepdims=True)
        return self.precisions @ squared, np.maximum(beside, 0)


def hotelling_limit(count: np.ndarray, rows: np.ndarray, alpha: float) -> np.ndarray:
    """For T² on `count` components of so many rows; zero without components."""
    spare = np.maximum(rows - count, 1)
    return count * (rows - 1) / spare * special.fdtri(np.maximum(count, 1), spare, 1 - alpha)


def residual_limit(rows: Training, count: np.ndarray, alpha: float) -> np.ndarray:
    """Jackson and Mudholkar's (1979) limit of Q, from the eigenvalues beyond the first `count`."""
    squares = pca.basis(rows).squares
    left = squares * (np.arange(squares.shape[-1]) >= count) * inverse(rows.count - 1)
    total = left.sum(axis=-1, keepdims=True)
    second, third = (((left * inverse(total)) ** power).sum(axis=-1, keepdims=True) for power in (2, 3))
    h = np.maximum(1 - 2 / 3 * third * inverse(second**2), 0.001)
    base = 1 + special.ndtri(1 - alpha) * h * np.sqrt(2 * second) + second * h * (h - 1)
    return total * np.maximum(base, 0) ** (1 / h)


def chi_squared_by_moments(distances: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and degrees of freedom, (F, B, 1, 1), of a scaled chi-squared for the training rows' distances."""
    count = train.sum(axis=-1, keepdims=True)
    mean = dot(distances, train) * inverse(count)
    variance = dot((distances - mean) ** 2, train) * inverse(count - 1)
    freedom = 2 * mean**2 * inverse(np.maximum(variance, 1e-6 * mean**2))
    return mean, np.clip(np.round(freedom), 1, 250)


def chi_squared_by_quartiles(distances: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same from the median and interquartile range, by Pomerantsev and Rodionova's (2014) approximation."""
    low, median, high = quantiles(distances.swapaxes(-1, -2), train.swapaxes(-1, -2), [0.25, 0.5, 0.75])
    ratio = np.clip((high - low) * inverse(median), 0.194565995, 2.685592117)
    freedom = np.round(np.exp((1.380948 * np.log(2.68631 / ratio)) ** 1.185785))
    first, second, third = (special.chdtri(freedom, 1 - level) for level in (0.25, 0.5, 0.75))
    return freedom / 2 * (median / second + (high - low) / (third - first)), freedom
