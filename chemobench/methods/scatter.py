"""Corrections of scatter and dilution, against a typical spectrum of the training rows."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from chemobench.errors import InputError
from chemobench.kernels.matrix import Matrix, dot, inverse, product
from chemobench.kernels.training import Batch, quantiles
from chemobench.methods.base import Transformer


def _detrended(rows: np.ndarray, polynomials: np.ndarray) -> np.ndarray:
    """(..., p) rows less their part in the span of (k, p) orthonormal polynomials; zero if only rounding is left."""
    rest = rows - rows @ polynomials.T @ polynomials
    return rest * (dot(rest, rest) > 1e-24 * dot(rows, rows))


@dataclass(frozen=True, eq=False)
class ScatterCorrection:
    polynomials: np.ndarray  # (k, p)
    mean: np.ndarray  # (F, B, 1, p)

    def __call__(self, X: Matrix) -> Matrix:
        rows, shape = _detrended(X.dense(), self.polynomials), _detrended(self.mean, self.polynomials)
        overlap = product(shape, rows.swapaxes(-1, -2)).swapaxes(-1, -2)
        # A row with nothing of the mean's shape has no slope to divide by.
        related = overlap**2 > 1e-20 * dot(rows, rows) * dot(shape, shape)
        corrected = rows * np.where(related, dot(shape, shape) * inverse(overlap), 1.0)
        corrected += self.mean - shape
        return Matrix.of(corrected)


class MSC(OneToOneFeatureMixin, Transformer):
    """Multiplicative scatter correction (Geladi et al. 1985); with `order` above 0, its extended form, EMSC.

    Each row is fitted as a multiple of the mean training spectrum plus a polynomial of that order. The polynomial
    is subtracted, and the rest is divided by the multiple.
    """

    learns = "rows"
    needs = "spectrum"

    def __init__(self, order: int = 0) -> None:
        self.order = order

    def fit_batch(self, batch: Batch) -> ScatterCorrection:
        if not isinstance(self.order, Integral) or self.order < 0:
            raise InputError(f"order must be a whole number from 0, not {self.order!r}.")
        powers = np.polynomial.legendre.legvander(np.linspace(-1, 1, batch.rows.X.shape[-1]), self.order)
        return ScatterCorrection(np.linalg.qr(powers)[0].T, batch.rows.mean)


def _unit_area(X: Matrix) -> np.ndarray:
    values = X.dense()
    return values * inverse(abs(values).sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Quotients:
    median: np.ndarray  # (F, B, 1, p)

    def __call__(self, X: Matrix) -> Matrix:
        rows = _unit_area(X)
        quotients = (rows * inverse(np.maximum(self.median, 0))).swapaxes(-1, -2)
        [dilution] = quantiles(quotients, quotients > 0, [0.5])
        return Matrix.of(rows / np.nan_to_num(dilution, nan=1.0).swapaxes(-1, -2))


class PQN(OneToOneFeatureMixin, Transformer):
    """Probabilistic quotient normalisation (Dieterle et al. 2006).

    Each row, at unit area, is divided by the median of its quotients to the median training row. Only variables
    that are positive in both count.
    """

    learns = "rows"

    def fit_batch(self, batch: Batch) -> Quotients:
        return Quotients(*quantiles(_unit_area(batch.rows.X), batch.rows.train.swapaxes(-1, -2), [0.5]))
