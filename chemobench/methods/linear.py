"""Linear discriminant analysis and least squares."""

from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from chemobench.errors import InputError, NotApplicable
from chemobench.kernels import lda, pca
from chemobench.kernels.linear import Linear
from chemobench.kernels.matrix import inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Classifier, Description, LinearModel, Regressor, one_of, share


def require_rows(batch: Batch, spare: np.ndarray, method: str, cures: str) -> None:
    """Decline where a fold has more variables than `spare`, its degrees of freedom."""
    if not batch.strict:
        return
    variables, spare = np.broadcast_arrays((batch.rows.squares > 0).sum(axis=-1, keepdims=True), spare)
    worst = np.argmax(variables - spare)
    if variables.flat[worst] > spare.flat[worst]:
        raise NotApplicable(
            f"{method} cannot fit {variables.flat[worst]:,} variables: the training rows support "
            f"{spare.flat[worst]:,}. Use {cures}."
        )


class _Discriminant(Classifier):
    priors: str

    @property
    def _equal_priors(self) -> bool:
        return one_of("priors", self.priors, "proportional", "equal") == "equal"

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._scores(X)


class LDA(TransformerMixin, _Discriminant):
    """Linear discriminant analysis as in R's MASS: the pooled covariance is over n - g.

    `priors` are the training shares ("proportional") or "equal". Collinear directions are dropped.
    """

    def __init__(self, priors: str = "proportional") -> None:
        self.priors = priors

    def fit_batch(self, batch: Batch) -> LinearModel:
        cures = "a reducer, a selector, lda_shrinkage or plsda"
        require_rows(batch, batch.rows.count - batch.classes_present, "LDA", cures)
        return LinearModel(lda.discriminant(batch, self._equal_priors), "log_posteriors")

    def describe(self, batch: Batch) -> Description:
        correlations, axes = lda.canonical(batch)
        squared = correlations.ravel() ** 2
        trace = squared / np.maximum(1 - squared, 1e-10)
        return Description(
            {f"LD{k + 1}": column for k, column in enumerate(axes(batch.rows.X)[0, 0])},
            {"canonical_correlation": correlations.ravel(), "proportion": trace * inverse(trace.sum(keepdims=True))},
        )

    def _expose(self, batch: Batch) -> None:
        correlations, self.axes_ = lda.canonical(batch)
        self.canonical_correlations_ = correlations.ravel()
        self.scalings_ = self.axes_.coef[0, 0].T

    def transform(self, X: Any) -> np.ndarray:
        """Scores on the discriminant axes, with unit variance inside the classes."""
        X = self._matrix(X)
        return self.axes_(X)[0, 0].T


class ShrinkageLDA(_Discriminant):
    """LDA with the pooled covariance shrunk towards a sphere, for any number of variables.

    `shrinkage` is a share, or "auto" for that of Ledoit and Wolf (2004).
    """

    def __init__(self, shrinkage: float | str = "auto", priors: str = "proportional") -> None:
        self.shrinkage = shrinkage
        self.priors = priors

    def fit_batch(self, batch: Batch) -> LinearModel:
        amount = None if self.shrinkage == "auto" else share("shrinkage", self.shrinkage)
        return LinearModel(lda.shrunk_discriminant(batch, amount, self._equal_priors), "log_posteriors")


def _least_squares(batch: Batch, basis: pca.Basis, penalty: float) -> LinearModel:
    coef = basis.sums(batch.responses) * inverse(basis.squares + penalty) * (basis.squares > 0)
    return LinearModel(Linear.on(basis, coef, batch.y_mean), "value")


class OLS(Regressor):
    """Ordinary least squares with an intercept. Collinear directions are dropped."""

    def fit_batch(self, batch: Batch) -> LinearModel:
        require_rows(batch, batch.rows.count - 1, "Least squares", "a reducer, a selector, ridge or pls")
        return _least_squares(batch, pca.whitening(batch.rows, 1e-12), 0.0)


class Ridge(Regressor):
    """Least squares with the penalty `alpha` on the squared coefficients."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit_batch(self, batch: Batch) -> LinearModel:
        if not isinstance(self.alpha, int | float) or self.alpha < 0:
            raise InputError(f"alpha must be a number from 0, not {self.alpha!r}.")
        return _least_squares(batch, pca.basis(batch.rows), self.alpha)
