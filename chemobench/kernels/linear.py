"""The fitted form of every linear method."""

from dataclasses import dataclass

import numpy as np

from chemobench.kernels.matrix import Matrix, dot, product, remember
from chemobench.kernels.pca import Basis


@dataclass(frozen=True, eq=False)
class Linear:
    """Rows to k outputs each."""

    coef: np.ndarray  # (F, B, k, p), or (F, B, k, r) on a basis
    intercept: np.ndarray  # (F, B, k, 1)
    basis: Basis | None = None

    @classmethod
    def about(cls, mean: np.ndarray, coef: np.ndarray, intercept: np.ndarray | float = 0.0) -> "Linear":
        """The map that gives `intercept` for the (F, B, 1, p) row `mean`."""
        return cls(coef, intercept - dot(coef, mean))

    @classmethod
    def on(cls, basis: Basis, coef: np.ndarray, intercept: np.ndarray) -> "Linear":
        """The map with these coordinates. Many label vectors share the rows' scores, and never meet p."""
        if coef.shape[1] > basis.vectors.shape[1]:
            return cls(coef, intercept, basis)
        return cls.about(basis.rows.mean, basis.to_variables(coef), intercept)

    def __call__(self, X: Matrix) -> np.ndarray:
        """(F, B, k, m)"""
        if (basis := self.basis) is None:
            return X.times(self.coef) + self.intercept
        return product(self.coef, remember(X.memo, basis, lambda: basis(X))) + self.intercept
