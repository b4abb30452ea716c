"""Preprocessing that treats each spectrum on its own, and so learns nothing."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from chemobench.errors import InputError, NotApplicable
from chemobench.kernels.matrix import Matrix
from chemobench.kernels.training import Batch
from chemobench.methods.base import Transformer, whole


class Rowwise(OneToOneFeatureMixin, Transformer):
    """A function of each row. Subclasses give `correct`."""

    learns = "nothing"

    def correct(self, rows: np.ndarray) -> np.ndarray:
        """(..., p) to (..., p)."""
        raise NotImplementedError

    def fit_batch(self, batch: Batch) -> Callable[[Matrix], Matrix]:
        return self._apply

    def _apply(self, X: Matrix) -> Matrix:
        return Matrix.of(self.correct(X.dense()))


class SavitzkyGolay(Rowwise):
    """Smoothing, or the derivative `deriv` per variable, by local polynomials (Savitzky and Golay 1964).

    The ends come from the polynomial of the first or last window, as in the R package signal.
    """

    needs = "spectrum"

    def __init__(self, window_length: int = 11, polyorder: int = 2, deriv: int = 0) -> None:
        self.window_length = window_length
        self.polyorder = polyorder
        self.deriv = deriv

    def correct(self, rows: np.ndarray) -> np.ndarray:
        from scipy.signal import savgol_filter

        window, order, deriv = whole("window_length", self.window_length), self.polyorder, self.deriv
        if window % 2 == 0:
            raise InputError(f"window_length must be odd, not {window}.")
        if not (
            isinstance(order, Integral)
            and isinstance(deriv, Integral)
            and 0 <= int(deriv) <= int(order) < window
        ):
            raise InputError(
                f"polyorder must be a whole number from deriv ({deriv}) to {window - 1}, not {order!r}."
            )
        if window > rows.shape[-1]:
            raise NotApplicable(
                f"A window of {window} is longer than the spectrum, of {rows.shape[-1]} variables."
            )
        return savgol_filter(rows, window, order, deriv, mode="interp")
