"""PLS2 by the improved kernel algorithm of Dayal and MacGregor (1997).

The recursion needs only X'Y, and X'X applied to a vector. How that is applied is chosen by cost.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from chemobench.kernels import pca
from chemobench.kernels.linear import Linear
from chemobench.kernels.matrix import dot, inverse, product, remember
from chemobench.kernels.training import Batch, moments


class Component(NamedTuple):
    """All zero for an item whose X or Y is used up."""

    weight: np.ndarray  # (F, B, 1, p), unit length
    rotation: np.ndarray  # (F, B, 1, p): the scores are X times this
    loading: np.ndarray  # (F, B, 1, p)
    y_loading: np.ndarray  # (F, B, 1, q)
    squares: np.ndarray  # (F, B, 1, 1) of the scores


@dataclass(eq=False)
class Path:
    """The components found so far. Asking for more extends it, so a sweep over counts is one fit."""

    cross: np.ndarray  # (F, B, q, p): Y'X, deflated as components are found
    scatter_times: Callable[[np.ndarray], np.ndarray]
    x_squares: np.ndarray  # (F, B, 1, 1)
    x_mean: np.ndarray  # (F, B, 1, p)
    y_mean: np.ndarray  # (F, B, g, 1)
    contrasts: np.ndarray  # (q, g): the responses as combinations of Y's columns
    basis: pca.Basis | None = None  # if set, p above is the number of its coordinates
    scale: np.ndarray | None = None  # (F, B, 1, p), applied to X after centring
    direction: Callable[[np.ndarray], np.ndarray] | None = None  # Y'X to a weight, if not the dominant one
    _found: dict[str, np.ndarray] = field(default_factory=dict)  # by field, (room, F, B, ...)
    _count: int = 0
    _floor: np.ndarray | None = None

    def stacked(self, name: str, count: int) -> np.ndarray:
        """(F, B, count, ...): one field of the first components."""
        while self._count < count:
            for field_name, value in self._next()._asdict().items():
                earlier = self._found.get(field_name, value[None, :, :, 0][:0])
                if len(earlier) == self._count:
                    room = max(count, 16, 2 * self._count) if self._count else count  # a second request is a sweep
                    self._found[field_name] = np.empty((room, *earlier.shape[1:]))
                    self._found[field_name][: self._count] = earlier
                self._found[field_name][self._count] = value[:, :, 0]
            self._count += 1
        return np.moveaxis(self._found[name][:count], 0, 2)

    def _next(self) -> Component:
        weight = (self.direction or dominant_direction)(self.cross)
        length = dot(weight, weight)
        if self._floor is None:
            self._floor = 1e-26 * length
        weight = weight * inverse(np.sqrt(length))
        rotation = weight
        if done := self._count:
            rotation = weight - (weight @ self.stacked("loading", done).swapaxes(-1, -2)) @ self.stacked(
                "rotation", done
            )
        image = self.scatter_times(rotation)
        squares = dot(image, rotation)
        alive = (squares > 1e-14 * self.x_squares) & (length > self._floor)
        if not alive.all():
            weight, rotation, squares = weight * alive, rotation * alive, squares * alive
        share = inverse(squares)
        covariance, loading = dot(self.cross, rotation), image * share
        self.cross -= covariance * loading
        return Component(weight, rotation, loading, covariance.swapaxes(-1, -2) * share, squares)

    def in_variables(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.basis is None else self.basis.to_variables(vectors)

    def _linear(self, coef: np.ndarray, intercept: np.ndarray) -> Linear:
        if self.basis is not None:
            return Linear.on(self.basis, coef, intercept)
        return Linear.about(self.x_mean, coef if self.scale is None else coef * self.scale, intercept)

    def regression(self, count: int) -> Linear:
        """Rows to predicted Y."""
        y_loadings = product(self.stacked("y_loading", count), self.contrasts[None, None])
        return self._linear(y_loadings.swapaxes(-1, -2) @ self.stacked("rotation", count), self.y_mean)

    def projection(self, count: int) -> Linear:
        """Rows to scores. The largest Y loading is positive, whichever form computed it."""
        sign = pca.signs(self.stacked("y_loading", count) @ self.contrasts)
        return self._linear(self.stacked("rotation", count) * sign, np.zeros((1, 1, 1, 1)))

    def explained(self, name: str, count: int) -> np.ndarray:
        """(F, B, count, 1) sums of squares that each component explains: of X ("loading") or Y ("y_loading")."""
        loadings = self.stacked(name, count)
        return dot(loadings, loadings) * self.stacked("squares", count)

    def vip(self, count: int, used: np.ndarray) -> np.ndarray:
        """(F, B, 1, p) variable importance in projection; its mean square over the `used` variables is 1."""
        explained = self.explained("y_loading", count)
        shares = explained * inverse(explained.sum(axis=2, keepdims=True))
        weights = self.in_variables(self.stacked("weight", count))
        return np.sqrt(used.sum(axis=-1, keepdims=True) * (shares.swapaxes(-1, -2) @ weights**2))


def path(batch: Batch, count: int = 5, balanced: bool = False) -> Path:
    """PLS of the batch's Y on its X, in the form that is cheapest for `count` components.

    `balanced` centres and scales by moments that weigh all classes alike.
    """
    if balanced:
        return remember(batch.memo, "balanced pls", lambda: _balanced(batch))
    _, labels, n, p = batch.rows.X.shape
    rank, products = min(n, p), batch.label_count * (2 * count + batch.n_classes)
    # One decomposition that all label vectors share, against products with X for each of them.
    shared = labels == 1 and batch.label_count > 1 and rank * n * p + 12 * rank**3 < 2 * products * n * p
    return remember(batch.memo, ("pls", shared), lambda: _plain(batch, shared))


def _contrasts(batch: Batch) -> np.ndarray:
    # Centred class indicators sum to zero, so g - 1 orthonormal contrasts carry them exactly.
    return helmert(batch.n_classes) if batch.n_classes > 1 else np.eye(1)


def _plain(batch: Batch, on_basis: bool) -> Path:
    rows, contrasts = batch.rows, _contrasts(batch)
    responses = contrasts @ batch.responses
    shared = (rows.squares.sum(axis=-1, keepdims=True), rows.mean, batch.y_mean, contrasts)
    if not on_basis:
        return Path(rows.sums(responses), rows.scatter_times, *shared)
    basis = pca.basis(rows)
    return Path(basis.sums(responses), lambda vectors: vectors * basis.squares, *shared, basis)


def _balanced(batch: Batch) -> Path:
    rows, contrasts = batch.rows, _contrasts(batch)
    mean, variance = moments(rows.X, rows.train, inverse(batch.totals).swapaxes(-1, -2) @ batch.Y)
    x_mean, scale = (mean - rows.X.center) * rows.X.weight, inverse(np.sqrt(variance) * rows.X.weight)
    X = rows.X.rescale(x_mean, scale)
    y_mean = (batch.totals > 0) / batch.classes_present
    x_squares = (rows.squares + rows.count * (rows.mean - x_mean) ** 2) * scale**2
    return Path(
        X.sums(contrasts @ (batch.Y - y_mean), rows.train),
        lambda vectors: X.sums(X.times(vectors), rows.train),
        x_squares.sum(axis=-1, keepdims=True),
        x_mean,
        y_mean,
        contrasts,
        scale=scale,
    )


def dominant_direction(cross: np.ndarray) -> np.ndarray:
    """(F, B, 1, p): the first right singular vector of each (q, p) matrix, times its singular value."""
    if cross.shape[2] == 1:
        return cross
    if cross.shape[2] == 2:  # a rotation angle, several times faster than LAPACK on a 2 × 2
        first, second = cross[:, :, :1], cross[:, :, 1:]
        angle = np.arctan2(2 * dot(first, second), dot(first, first) - dot(second, second)) / 2
        return np.concatenate([np.cos(angle), np.sin(angle)], axis=-1) @ cross
    return np.linalg.eigh(cross @ cross.swapaxes(-1, -2))[1][:, :, None, :, -1] @ cross
