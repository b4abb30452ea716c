"""scikit-learn's support vector machines, with parameters that mean the same whatever the data's units."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import check_is_fitted, validate_data

from chemobench.methods.base import between


class _Machine(BaseEstimator):
    C: float
    relative_gamma: float

    def _settings(self, X: np.ndarray) -> dict[str, float]:
        """`relative_gamma` multiplies 1/(total variance), which is scikit-learn's "scale" for centred data."""
        gamma = between("relative_gamma", self.relative_gamma, 0) / (X.var(axis=0).sum() or 1.0)
        return {"C": between("C", self.C, 0), "gamma": gamma}

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64)


class SVMClassifier(ClassifierMixin, _Machine):
    """A radial SVM whose kernel width follows the training rows' spread, so one grid of candidates suits any data."""

    def __init__(self, C: float = 1.0, relative_gamma: float = 1.0) -> None:
        self.C = C
        self.relative_gamma = relative_gamma

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.machine_ = SVC(**self._settings(X)).fit(X, y)
        self.classes_ = self.machine_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self.machine_.predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self.machine_.decision_function(X)


class SVMRegressor(RegressorMixin, _Machine):
    """Radial support vector regression of the standardised target: `C` and `epsilon` are in standard deviations."""

    def __init__(self, C: float = 10.0, epsilon: float = 0.1, relative_gamma: float = 1.0) -> None:
        self.C = C
        self.epsilon = epsilon
        self.relative_gamma = relative_gamma

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.y_mean_, self.y_scale_ = float(y.mean()), float(y.std()) or 1.0
        self.machine_ = SVR(epsilon=between("epsilon", self.epsilon, 0), **self._settings(X))
        self.machine_.fit(X, (y - self.y_mean_) / self.y_scale_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        return self.machine_.predict(X) * self.y_scale_ + self.y_mean_
