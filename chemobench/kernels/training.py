"""What a step may learn from: the training rows of a batch of folds, and their labels.

Held-out rows stay in the arrays with weight zero, so folds of any size advance together.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from chemobench.kernels.matrix import Matrix, dot, inverse, masked_product, product, remember


def _about_origin(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The values less a typical row, and that row. Sums of squares about it lose no digits."""
    step = max(1, X.values.shape[2] // 8)
    sample = np.sort(X.values[:, :, ::step], axis=2)
    origin = sample[:, :, None, sample.shape[2] // 2]
    return X.values - origin, origin


def moments(X: Matrix, train: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Mean and mean squared deviation, (F, B, 1, p), of X's raw training values under (F, B, 1, n) weights."""
    ones = np.ones((1, 1, 1, train.shape[-1]))
    weights = ones if weights is None else weights
    share = inverse(masked_product(weights, train, ones.swapaxes(-1, -2)))
    shifted, origin = _about_origin(X)
    mean = masked_product(weights, train, shifted) * share
    square = masked_product(weights, train, np.square(shifted, out=shifted)) * share
    variance = square - mean**2
    mean += origin
    # Anything less is rounding, and the variable is constant.
    return mean, np.where(variance > 1e-13 * square + 1e-28 * mean**2, variance, 0.0)


def quantiles(values: np.ndarray, known: np.ndarray, levels: list[float]) -> list[np.ndarray]:
    """Each level's (F, B, 1, p) quantile of the (F, B, n, p) values that are `known`; NaN where none is."""
    ordered = np.sort(np.where(known, values, np.nan), axis=2)
    last = np.maximum((~np.isnan(ordered)).sum(axis=2, keepdims=True) - 1, 0)
    found = []
    for level in levels:
        below, above = (np.take_along_axis(ordered, to(level * last).astype(int), 2) for to in (np.floor, np.ceil))
        found.append(below + (above - below) * (level * last % 1))
    return found


@dataclass(frozen=True, eq=False)
class Training:
    """The training rows of X in each fold. What is derived from them is computed once."""

    X: Matrix
    train: np.ndarray  # (F, 1, 1, n) bool
    # Shared by every rescaling and selection of the same values.
    raw: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def viewing(self, X: Matrix) -> "Training":
        """The same rows after a step."""
        return Training(X, self.train, self.raw if X.values is self.X.values else {})

    @cached_property
    def count(self) -> np.ndarray:
        """(F, 1, 1, 1)"""
        return self.train.sum(axis=-1, keepdims=True)

    @property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        return remember(self.raw, "moments", lambda: moments(self.X, self.train))

    @cached_property
    def mean(self) -> np.ndarray:
        """(F, B, 1, p)"""
        return (self._moments[0] - self.X.center) * self.X.weight

    @cached_property
    def squares(self) -> np.ndarray:
        """(F, B, 1, p) sums of squares about the mean; exactly 0 for a constant or unused variable."""
        return self._moments[1] * self.count * self.X.weight**2

    @property
    def sd(self) -> np.ndarray:
        """(F, B, 1, p), over n - 1 as in R."""
        return np.sqrt(self.squares * inverse(self.count - 1))

    @cached_property
    def centered(self) -> Matrix:
        mean, variance = self._moments
        return replace(self.X, center=mean, weight=self.X.weight * (variance > 0))

    @cached_property
    def standardized(self) -> "Training":
        return self.viewing(replace(self.centered, weight=self.centered.weight * inverse(self.sd)))

    def zeroed(self) -> np.ndarray:
        """(F, B, n, p): centred training rows, and zeros for the others."""
        dense = self.centered.dense()
        dense *= self.train.swapaxes(-1, -2)
        return dense

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """(F, B, k, p) sums of the centred training rows under (F, B, k, n) weights."""
        _, labels, _, p = self.X.shape
        if labels == 1 and p <= weights.shape[1] * weights.shape[2]:
            return product(weights, remember(self.memo, "zeroed", self.zeroed))
        return self.centered.sums(weights, self.train)

    def scatter(self) -> np.ndarray:
        """(F, B, p, p): X'X of the centred training rows."""
        if self._downdate is None:
            rows = self.zeroed()
            return rows.swapaxes(-1, -2) @ rows
        total, others = self._downdate
        weight = self.centered.weight
        return (total - others.swapaxes(-1, -2) @ others) * weight * weight.swapaxes(-1, -2)

    def scatter_times(self, vectors: np.ndarray) -> np.ndarray:
        """X'X of the centred training rows applied to (F, B, k, p) vectors, without forming it per fold."""
        if self._downdate is None:
            return self.sums(self.centered.times(vectors))
        total, others = self._downdate
        vectors = vectors * self.centered.weight
        less = product(product(vectors, others.swapaxes(-1, -2)), others)
        return (product(vectors, total) - less) * self.centered.weight

    @property
    def _downdate(self) -> tuple[np.ndarray, np.ndarray] | None:
        return remember(self.raw, "downdate", self._prepare_downdate)

    def _prepare_downdate(self) -> tuple[np.ndarray, np.ndarray] | None:
        """X'X of all rows, and the (F, 1, m, p) rows whose products each fold takes off it; or None if dearer."""
        folds, labels, n, p = self.X.values.shape
        held = n - int(self.count.min())
        if folds * labels > 1 or len(self.train) < 4 or p > min(n, 20 * len(self.train)) or held > n // 8:
            return None
        shifted, origin = _about_origin(self.X)
        total = shifted.swapaxes(-1, -2) @ shifted
        mean, variance = self._moments
        # Taking off an extreme held-out row would cancel the training rows' digits.
        if np.any((np.diagonal(total[0, 0]) > 1e4 * variance * self.count) & (variance > 0)):
            return None
        fold, row = np.nonzero(~self.train[:, 0, 0])
        others = np.zeros((len(self.train), 1, held, p))
        others[fold, 0, np.arange(len(fold)) - np.searchsorted(fold, fold)] = shifted[0, 0, row]
        return total, np.concatenate([others, np.sqrt(self.count) * (mean - origin)], axis=2)


@dataclass(frozen=True, eq=False)
class Batch:
    """Training rows with B label vectors."""

    rows: Training
    y: np.ndarray  # (B, n) class codes, or values
    n_classes: int = 0  # 0 in regression
    reference: np.ndarray | None = None  # (n, r)
    label_count: int = 1  # label vectors that these rows will meet in all, which decides what is worth sharing
    # Whether a method may decline. In a permutation test it may not: every label vector needs a score.
    strict: bool = True
    groups: np.ndarray | None = None  # (n,) codes of replicates, for a method with folds of its own
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def single(cls, X: np.ndarray, y: np.ndarray | None = None, n_classes: int = 0, reference: Any = None) -> "Batch":
        """A batch of one: all rows of (n, p) X train."""
        rows = Training(Matrix.of(X), np.ones((1, 1, 1, len(X)), dtype=bool))
        return cls(rows, np.zeros((1, len(X))) if y is None else y[None], n_classes, reference)

    @cached_property
    def Y(self) -> np.ndarray:
        """(1, B, g, n) 0/1 class indicators, or (1, B, 1, n) values."""
        if not self.n_classes:
            return self.y[None, :, None, :]
        return (self.y[None, :, None, :] == np.arange(self.n_classes)[:, None]).astype(float)

    @cached_property
    def totals(self) -> np.ndarray:
        """(F, B, g, 1) sums of Y over the training rows: the class sizes."""
        return masked_product(self.Y, self.rows.train, np.ones((1, 1, self.y.shape[1], 1)))

    @cached_property
    def y_mean(self) -> np.ndarray:
        """(F, B, g, 1)"""
        return self.totals / self.rows.count

    @cached_property
    def responses(self) -> np.ndarray:
        """Y to multiply centred rows by. A number is first taken about a training value, so no digits cancel."""
        always = self.rows.train.all(axis=0).ravel()
        if self.n_classes:
            return self.Y
        return self.Y - (self.Y[..., always.argmax(), None] if always.any() else self.y_mean)

    @cached_property
    def y_squares(self) -> np.ndarray:
        """(F, B, 1, 1): the training rows' sum of squares of Y about its mean."""
        if self.n_classes:
            return (self.totals * (1 - self.y_mean)).sum(axis=2, keepdims=True)
        deviations = (self.Y - self.y_mean) * self.rows.train
        return dot(deviations, deviations)

    @cached_property
    def classes_present(self) -> np.ndarray:
        """(F, B, 1, 1)"""
        return (self.totals > 0).sum(axis=2, keepdims=True)
