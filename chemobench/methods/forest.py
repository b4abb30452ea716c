"""Breiman's random forests, grown by OpenCV: on a chemist's table that is many times faster than scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chemobench.methods.base import share, whole

_DEEPEST = 25  # OpenCV's limit


def _opencv() -> Any:
    import cv2

    return cv2


class Trees:
    """An OpenCV forest whose saved state is plain text."""

    def __init__(self) -> None:
        self.forest = _opencv().ml.RTrees_create()

    def __getstate__(self) -> dict[str, str]:
        cv2 = _opencv()
        storage = cv2.FileStorage(".json", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        self.forest.write(storage, "forest")
        return {"json": storage.releaseAndGetString()}

    def __setstate__(self, state: dict[str, str]) -> None:
        cv2 = _opencv()
        storage = cv2.FileStorage(state["json"], cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        self.forest = cv2.ml.RTrees_create()
        self.forest.read(storage.getNode("forest"))


class Forest(BaseEstimator):
    """The parameters mean what they do in scikit-learn. No tree is deeper than 25."""

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: int | float | str | None = "sqrt",
        max_depth: int | None = None,
        min_samples_split: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def _tried(self, p: int) -> int:
        wanted = self.max_features
        if isinstance(wanted, float):
            return max(1, int(share("max_features", wanted) * p))
        named: dict[Any, float] = {"sqrt": np.sqrt(p), "log2": max(1, np.log2(p)), None: p}
        return (
            int(named[wanted]) if wanted in named else min(p, whole("max_features", wanted, ", a share, sqrt or log2"))
        )

    def options(self, p: int) -> tuple[int, int, int, int]:
        """The trees, the variables tried at a node out of p, the depth, and the fewest rows that are split."""
        depth = _DEEPEST if self.max_depth is None else whole("max_depth", self.max_depth)
        split = whole("min_samples_split", self.min_samples_split)
        return whole("n_estimators", self.n_estimators), self._tried(p), depth, split

    def _grow(self, X: np.ndarray, y: np.ndarray) -> Self:
        cv2, self.trees_ = _opencv(), Trees()
        # A constant variable would use up one of a node's tries, and could end its branch.
        varies = np.ptp(X, axis=0) > 0
        self.variables_ = np.flatnonzero(varies) if varies.any() else np.arange(1)
        self.origin_ = np.median(X[:, self.variables_], axis=0)
        forest, (trees, tried, depth, split) = self.trees_.forest, self.options(len(self.variables_))
        forest.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER, trees, 0))
        forest.setActiveVarCount(tried)
        forest.setMaxDepth(depth)
        forest.setMinSampleCount(split - 1)
        forest.setRegressionAccuracy(0)
        cv2.setRNGSeed(int(check_random_state(self.random_state).randint(1, 2**31 - 1)))
        forest.train(self._single(X), cv2.ml.ROW_SAMPLE, y.reshape(-1, 1))
        return self

    def _single(self, X: np.ndarray) -> np.ndarray:
        """In OpenCV's single precision, about the training median so that a large offset costs no digits."""
        return np.ascontiguousarray(X[:, self.variables_] - self.origin_, dtype=np.float32)

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._single(validate_data(self, X, reset=False, dtype=np.float64))


class ForestClassifier(ClassifierMixin, Forest):
    """A random forest whose scores are the shares of the trees' votes."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._grow(X, codes.astype(np.int32))

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        votes = self.trees_.forest.getVotes(rows, 0)[1:]  # the first row names the classes
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class ForestRegressor(RegressorMixin, Forest):
    """A random forest of regression trees."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.offset_ = float(np.min(y) - (np.ptp(y) or 1))  # OpenCV holds single precision, and refuses all zeros
        return self._grow(X, (y - self.offset_).astype(np.float32))

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.trees_.forest.predict(rows)[1].ravel().astype(float) + self.offset_
