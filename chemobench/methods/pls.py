"""Partial least squares as a classifier, a regressor and a reducer."""

from typing import Any

import numpy as np

from chemobench.kernels import pls
from chemobench.kernels.matrix import inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Batched, Classifier, Description, LinearModel, Projection, Regressor, whole
from chemobench.methods.reducers import Reducer


class PLSBase(Batched):
    """PLS2 as in the R package pls: Y is centred and not scaled. The count is capped at the rank."""

    reads_masks = True
    n_components: int | None

    def _path(self, batch: Batch) -> tuple[pls.Path, int]:
        wanted = max(batch.n_classes - 1, 2) if self.n_components is None else self.n_components
        count = min(whole("n_components", wanted), *batch.rows.X.shape[2:])
        return pls.path(batch, count, self.scales_per_label), count

    def _kept(self, batch: Batch) -> np.ndarray:
        path, count = self._path(batch)
        return path.stacked("squares", count).swapaxes(-1, -2) > 0

    def component_count(self, batch: Batch) -> np.ndarray:
        return self._kept(batch).sum(axis=-1, keepdims=True)

    def vip(self, batch: Batch) -> np.ndarray:
        path, count = self._path(batch)
        return path.vip(count, batch.rows.X.used)

    def r2x(self, batch: Batch) -> np.ndarray:
        """(F, B, components, 1): each component's share of X."""
        path, count = self._path(batch)
        return path.explained("loading", count) * inverse(path.x_squares)

    def r2y(self, batch: Batch) -> np.ndarray:
        """(F, B, components, 1): each component's share of Y, about the centre that the model uses."""
        path, count = self._path(batch)
        offset = batch.rows.count * ((batch.y_mean - path.y_mean) ** 2).sum(axis=2, keepdims=True)
        return path.explained("y_loading", count) * inverse(batch.y_squares + offset)

    def describe(self, batch: Batch) -> Description:
        count = max(1, self.component_count(batch).item())
        scores = self._path(batch)[0].projection(count)(batch.rows.X)[0, 0]
        return Description(
            {f"LV{k + 1}": column for k, column in enumerate(scores)},
            {"r2x": self.r2x(batch).ravel()[:count], "r2y": self.r2y(batch).ravel()[:count]},
        )

    def _expose(self, batch: Batch) -> None:
        path, count = self._path(batch)
        self.n_components_ = self.component_count(batch).item()
        self.x_weights_ = path.stacked("weight", count)[0, 0].T
        self.x_loadings_ = path.stacked("loading", count)[0, 0].T
        self.coef_ = path.regression(count).coef[0, 0]
        self.vip_ = self.vip(batch).ravel()
        self.r2x_, self.r2y_ = self.r2x(batch).ravel(), self.r2y(batch).ravel()


class PLSDA(Classifier, PLSBase):
    """PLS on one 0/1 column per class; the largest prediction wins. By default g - 1 components, at least 2.

    `balanced` gives PLS-DAw: X and Y are centred on, and X is scaled by, moments in which each
    row weighs 1/(its class's size), so that the boundary does not drift towards the larger class.
    """

    def __init__(self, n_components: int | None = None, balanced: bool = False) -> None:
        self.n_components = n_components
        self.balanced = balanced

    @property
    def scales_per_label(self) -> bool:
        return self.balanced

    def fit_batch(self, batch: Batch) -> LinearModel:
        path, count = self._path(batch)
        return LinearModel(path.regression(count), "indicators")

    def decision_function(self, X: Any) -> np.ndarray:
        """The predicted indicators; for two classes, the second less the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class PLSRegressor(Regressor, PLSBase):
    """PLS regression of one response."""

    def __init__(self, n_components: int = 5) -> None:
        self.n_components = n_components

    def fit_batch(self, batch: Batch) -> LinearModel:
        path, count = self._path(batch)
        return LinearModel(path.regression(count), "value")


class PLS(PLSBase, Reducer):
    """The scores of PLS on the classes or the numeric target, for another model to use."""

    def __init__(self, n_components: int = 3) -> None:
        self.n_components = n_components

    def fit_batch(self, batch: Batch) -> Projection:
        path, count = self._path(batch)
        return Projection(path.projection(count), self._kept(batch) | (np.arange(count) == 0))

    def _expose(self, batch: Batch) -> None:
        Reducer._expose(self, batch)
        PLSBase._expose(self, batch)
