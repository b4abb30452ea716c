"""Preprocessing that treats each spectrum on its own, and so learns nothing."""

import warnings
from collections.abc import Callable
from numbers import Integral

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from chemobench.errors import InputError, NotApplicable
from chemobench.kernels.matrix import Matrix, dot, inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Transformer, between, one_of, whole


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


class SNV(Rowwise):
    """Standard normal variate (Barnes et al. 1989): each row less its mean, over its standard deviation (n - 1).

    A flat row becomes zeros.
    """

    needs = "spectrum"

    def correct(self, rows: np.ndarray) -> np.ndarray:
        centered = rows - rows.mean(axis=-1, keepdims=True)
        squares = dot(centered, centered)
        varies = squares > 1e-24 * dot(rows, rows)
        return centered * np.sqrt((rows.shape[-1] - 1) * inverse(squares * varies))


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
        if not (isinstance(order, Integral) and isinstance(deriv, Integral) and 0 <= int(deriv) <= int(order) < window):
            raise InputError(f"polyorder must be a whole number from deriv ({deriv}) to {window - 1}, not {order!r}.")
        if window > rows.shape[-1]:
            raise NotApplicable(f"A window of {window} is longer than the spectrum, of {rows.shape[-1]} variables.")
        return savgol_filter(rows, window, order, deriv, mode="interp")


class Baseline(Rowwise):
    """Subtracts a smooth baseline under the peaks, which is stiffer for a larger `lam`.

    `method` is "asls" (Eilers 2004), in which points above the baseline weigh `asymmetry`, or "arpls"
    (Baek et al. 2015), which takes the weights from the noise. The work is done by pybaselines.
    """

    needs = "spectrum"

    def __init__(self, method: str = "asls", lam: float = 1e5, asymmetry: float = 0.01) -> None:
        self.method = method
        self.lam = lam
        self.asymmetry = asymmetry

    def correct(self, rows: np.ndarray) -> np.ndarray:
        import pybaselines

        fit = getattr(pybaselines.Baseline(), one_of("method", self.method, "asls", "arpls"))
        options = {"lam": between("lam", self.lam, 0, np.inf)}
        if self.method == "asls":
            options["p"] = between("asymmetry", self.asymmetry, 0, 1)
        corrected = np.zeros(rows.shape)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pybaselines.utils.ParameterWarning)  # it converged early
            for at in np.ndindex(rows.shape[:-1]):
                # A straight line is its own baseline, and its weights would follow rounding alone.
                if np.any(abs(np.diff(rows[at], 2)) > 1e-13 * abs(rows[at]).max()):
                    corrected[at] = rows[at] - fit(rows[at], **options)[0]
        return corrected
