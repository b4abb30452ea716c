"""The contract of a batched method, and the scikit-learn interface that a batch of one gives it."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chemobench.errors import InputError
from chemobench.kernels.linear import Linear
from chemobench.kernels.matrix import Matrix
from chemobench.kernels.training import Batch

Learns = Literal["nothing", "rows", "labels"]


class Prediction(NamedTuple):
    value: np.ndarray  # (F, B, m) class codes, or values
    scores: np.ndarray | None = None  # (F, B, g, m)


class Description(NamedTuple):
    """One fit on all rows, for score plots."""

    scores: dict[str, np.ndarray]  # (n,) by axis name
    components: dict[str, np.ndarray]  # one value per axis, by column name


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A linear map, and what its outputs mean."""

    linear: Linear
    outputs: Literal["log_posteriors", "indicators", "value"]

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        return self.decide(self.linear(X), scores)

    def decide(self, outputs: np.ndarray, scores: bool = True) -> Prediction:
        if self.outputs == "value":
            return Prediction(outputs[:, :, 0])
        wanted = scores and self.outputs == "log_posteriors"
        return Prediction(outputs.argmax(axis=2), special.softmax(outputs, axis=2) if wanted else outputs)


@dataclass(frozen=True, eq=False)
class Projection:
    """Rows to scores. Folds may differ in how many components they have."""

    linear: Linear
    kept: np.ndarray  # (F, B, 1, k) bool

    def __call__(self, X: Matrix) -> Matrix:
        return self.finish(self.linear(X))

    def finish(self, outputs: np.ndarray) -> Matrix:
        return Matrix.of(np.ascontiguousarray(outputs.swapaxes(-1, -2)), None if self.kept.all() else self.kept)


class Batched(BaseEstimator):
    """A method that fits many folds and label vectors in one call.

    The fold loop also looks for these optional methods, each of a batch: `vip`, `r2x`, `r2y`,
    `component_count` and `describe`; and for `for_data(dataset)`, which returns the estimator to use.
    """

    learns: ClassVar[Learns] = "labels"
    needs: ClassVar[str] = ""  # "spectrum" or "reference"
    one_at_a_time: ClassVar[bool] = False  # it shares some work, but still solves each item by itself
    reads_masks: ClassVar[bool] = False  # otherwise, selected variables are first copied together

    def fit_batch(self, batch: Batch) -> Any:
        """The fitted step: a function from Matrix to Matrix, or a model with `predict(Matrix, scores)`."""
        raise NotImplementedError

    @property
    def scales_per_label(self) -> bool:
        """Whether each label vector needs arrays as wide as X, which makes its batches smaller."""
        return False

    def _expose(self, batch: Batch) -> None:
        """Set the public attributes of a fit."""

    def _fit(self, batch: Batch) -> Self:
        self.model_ = self.fit_batch(batch)
        self._expose(batch)
        return self

    def _matrix(self, X: Any, **checks: Any) -> Matrix:
        check_is_fitted(self)
        return Matrix.of(validate_data(self, X, reset=False, dtype=np.float64, **checks))

    def _labelled(self, X: Any, y: Any, numeric: bool) -> Batch:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=numeric, ensure_min_samples=2)
        if numeric:
            return Batch.single(X, y.astype(float))
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return Batch.single(X, codes, len(self.classes_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.learns == "labels"
        return tags


class Transformer(TransformerMixin, Batched):
    def fit(self, X: Any, y: Any = None) -> Self:
        """A step that learns from labels takes floats that are not all whole as a numeric target."""
        if self.learns != "labels":
            return self._fit(Batch.single(validate_data(self, X, dtype=np.float64, **self._checks)))
        values = np.asarray(y)
        numeric = values.dtype.kind == "O" and values.ndim > 0 and not isinstance(values.flat[0], str)
        return self._fit(self._labelled(X, y, numeric or (values.dtype.kind == "f" and bool(np.any(values % 1)))))

    def transform(self, X: Any) -> np.ndarray:
        X = self._matrix(X, **self._checks)
        return self.model_(X).item(0, 0)

    @property
    def _checks(self) -> dict[str, Any]:
        return {"ensure_all_finite": not self.__sklearn_tags__().input_tags.allow_nan}


class Classifier(ClassifierMixin, Batched):
    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(self._labelled(X, y, numeric=False))

    def predict(self, X: Any) -> np.ndarray:
        X = self._matrix(X)
        return self.classes_[self.model_.predict(X, scores=False).value[0, 0]]

    def _scores(self, X: Any) -> np.ndarray:
        X = self._matrix(X)
        return self.model_.predict(X).scores[0, 0].T


class Regressor(RegressorMixin, Batched):
    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(self._labelled(X, y, numeric=True))

    def predict(self, X: Any) -> np.ndarray:
        X = self._matrix(X)
        return self.model_.predict(X).value[0, 0]


def whole(name: str, value: Any, also: str = "") -> int:
    """A parameter that counts something."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number from 1{also}, not {value!r}.")
    return int(value)


def one_of(name: str, value: Any, *options: str) -> str:
    if value not in options:
        raise InputError(f"{name} must be {' or '.join(options)}, not {value!r}.")
    return value


def share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def between(name: str, value: Any, low: float, high: float = np.inf) -> float:
    """A parameter that lies strictly between two ends."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        below = f" and below {high}" if high < np.inf else ""
        raise InputError(f"{name} must be a number above {low}{below}, not {value!r}.")
    return float(value)
