"""A data matrix as each fold and label vector of a batch sees it.

Every array of a batch has four axes. The first two are F folds and B label vectors, and either has length 1
where the array does not depend on it. One fold with one label vector is an *item*.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(F, B, k, a) @ (F, B, a, b), as one large product wherever items share `right`."""
    folds, labels, k, a = left.shape
    if right.shape[1] > 1:
        return left @ right
    if right.shape[0] > 1 and labels * k < 4:  # too few rows to repay the copy that BLAS makes for a matrix product
        return (left[..., None, :] @ right[:, :, None])[..., 0, :]
    if right.shape[0] == 1:
        return (left.reshape(-1, a) @ right[0, 0]).reshape(folds, labels, k, -1)
    return (left.reshape(folds, -1, a) @ right[:, 0]).reshape(len(right), labels, k, -1)


def masked_product(left: np.ndarray, train: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(left * train) @ right. Rows that train in all folds are added up once, so leave-one-out is linear in n."""
    always = train.all(axis=0, keepdims=True)
    others = np.flatnonzero(~always)
    if len(train) < 4 or len(left) > 1 or len(right) > 1 or len(others) > train.shape[-1] // 2:
        return product(left * train, right)
    return product(left * always, right) + product(left[..., others] * train[..., others], right[:, :, others])


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Inner products along the last axis, which is kept with length 1."""
    return np.einsum("...i,...i->...", left, right)[..., None]


def inverse(values: np.ndarray) -> np.ndarray:
    """1/values, and 0 for 0: what is constant or absent gets no weight."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def item(array: np.ndarray, fold: int, labels: int) -> np.ndarray:
    """One item's part of an array that may be shared."""
    return array[fold % array.shape[0], labels % array.shape[1]]


def remember(memo: dict, key: Hashable, compute: Callable[[], T]) -> T:
    if key not in memo:
        memo[key] = compute()
    return memo[key]


@dataclass(frozen=True, eq=False)
class Matrix:
    """(values - center) * weight, without computing it: centring, scaling and selection never copy the data."""

    values: np.ndarray  # (F, B, n, p)
    center: np.ndarray  # (F, B, 1, p)
    weight: np.ndarray  # (F, B, 1, p)
    mask: np.ndarray | None = None  # (F, B, 1, p): the variables in use. The others have no weight
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, values: np.ndarray, mask: np.ndarray | None = None) -> "Matrix":
        """From an (n, p) array that all items share, or from (F, B, n, p)."""
        values = values[None, None] if values.ndim == 2 else values
        zeros = np.zeros((1, 1, 1, values.shape[-1]))
        return cls(values, zeros, zeros + 1 if mask is None else zeros + mask, mask)

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.values.shape, self.center.shape, self.weight.shape)

    @property
    def used(self) -> np.ndarray:
        """(F, B, 1, p): the variables in use."""
        return np.ones((1, 1, 1, self.shape[-1]), dtype=bool) if self.mask is None else self.mask

    def dense(self) -> np.ndarray:
        return (self.values - self.center) * self.weight

    def item(self, fold: int, labels: int) -> np.ndarray:
        """(n, variables in use) for one item."""
        dense = item(self.values, fold, labels) - item(self.center, fold, labels)
        dense *= item(self.weight, fold, labels)
        return dense if self.mask is None else dense[:, item(self.mask, fold, labels)[0]]

    def take(self, rows: np.ndarray) -> "Matrix":
        """The (F, m) rows of each fold."""
        folds = np.arange(len(rows))[:, None] % len(self.values)
        return replace(self, values=self.values[folds, :, rows].swapaxes(1, 2))

    def rescale(self, center: np.ndarray, weight: np.ndarray) -> "Matrix":
        """(self - center) * weight."""
        return replace(self, center=self.center + center * inverse(self.weight), weight=self.weight * weight)

    def select(self, mask: np.ndarray) -> "Matrix":
        return replace(self, weight=self.weight * mask, mask=self.used & mask)

    def gather(self, columns: np.ndarray) -> "Matrix":
        """The (F, B, 1, k) columns of each item, with their place in the mask."""

        def pick(array: np.ndarray) -> np.ndarray:
            return np.take_along_axis(array, columns, axis=-1)

        return Matrix(pick(self.values), pick(self.center), pick(self.weight), pick(self.used))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """The rows' scores, (F, B, k, n), on (F, B, k, p) directions."""
        if self._cheaper_dense(vectors):
            return product(vectors, remember(self.memo, "dense", self.dense).swapaxes(-1, -2))
        vectors = vectors * self.weight
        return product(vectors, self.values.swapaxes(-1, -2)) - dot(vectors, self.center)

    def sums(self, weights: np.ndarray, train: np.ndarray) -> np.ndarray:
        """(F, B, k, p) sums of the (F, 1, 1, n) training rows under (F, B, k, n) weights."""
        totals = masked_product(weights, train, np.ones((1, 1, train.shape[-1], 1)))
        return (masked_product(weights, train, self.values) - totals * self.center) * self.weight

    def _cheaper_dense(self, vectors: np.ndarray) -> bool:
        return self.shape[1] == 1 and self.shape[2] <= vectors.shape[1] * vectors.shape[2]
