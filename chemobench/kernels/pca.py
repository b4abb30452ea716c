"""Principal components of each fold's training rows: all of them, or the first few by iteration."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh_tridiagonal

from chemobench.kernels.matrix import Matrix, dot, inverse, product, remember
from chemobench.kernels.training import Training

_RANK_TOLERANCE = 1e-14
_RESIDUAL = 1e-10
# Counts are rounded up to these, so that no cell's digits depend on which others are in the grid.
_ITERATED_COUNTS = (3, 10, 30)


@dataclass(frozen=True, eq=False)
class Basis:
    """All r = min(n, p) components. In their coordinates X'X is diagonal, whatever the labels."""

    rows: Training
    squares: np.ndarray  # (F, B, 1, r) sums of squares, descending; exactly 0 beyond the rank
    vectors: np.ndarray  # (F, B, r, p) directions or, for wide data, (F, B, r, n) combinations of the rows
    wide: bool

    @cached_property
    def scores(self) -> np.ndarray:
        """(F, B, n, r) for the training rows, and zeros for the others."""
        scores = self.vectors * self.squares.swapaxes(-1, -2) if self.wide else self(self.rows.X)
        return (scores * self.rows.train).swapaxes(-1, -2)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """(F, B, k, r) sums of the training rows' scores under (F, B, k, n) weights."""
        if self.wide:
            return product(weights, self.scores)
        return product(self.rows.sums(weights), self.vectors.swapaxes(-1, -2))

    def to_variables(self, coordinates: np.ndarray) -> np.ndarray:
        """(F, B, k, r) coordinates as (F, B, k, p) directions."""
        combined = product(coordinates, self.vectors[:, :, : coordinates.shape[-1]])
        return self.rows.sums(combined) if self.wide else combined

    def __call__(self, X: Matrix) -> np.ndarray:
        """(F, B, r, m) scores of any rows."""
        centered = X.rescale(self.rows.mean, np.ones(1))
        if not self.wide:
            return centered.times(self.vectors)
        return self.vectors @ self.rows.centered.times(centered.dense()).swapaxes(-1, -2)


def basis(rows: Training) -> Basis:
    return remember(rows.memo, "basis", lambda: _decompose(rows))


def whitening(rows: Training, tolerance: float) -> Basis:
    """The components of the standardised rows, as directions in X's own units. Those of less variance go."""

    def compute() -> Basis:
        found = basis(rows.standardized)
        vectors = found.to_variables(np.eye(found.squares.shape[-1])[None, None]) if found.wide else found.vectors
        squares = found.squares * (found.squares > tolerance * (rows.count - 1))
        return Basis(rows, squares, vectors * inverse(rows.sd), wide=False)

    return remember(rows.memo, ("whitening", tolerance), compute)


def _decompose(rows: Training) -> Basis:
    *_, n, p = rows.X.shape
    wide = p > n
    if wide:
        zeroed = rows.zeroed()
        values, vectors = np.linalg.eigh(zeroed @ zeroed.swapaxes(-1, -2))
    else:
        values, vectors = np.linalg.eigh(rows.scatter())
    squares = _without_rounding(values[:, :, None, ::-1], rows)
    vectors = vectors[..., ::-1].swapaxes(-1, -2)
    length = inverse(np.sqrt(squares)) if wide else squares > 0
    return Basis(rows, squares, np.ascontiguousarray(vectors * length.swapaxes(-1, -2)), wide)


def _without_rounding(squares: np.ndarray, rows: Training) -> np.ndarray:
    real = (squares > _RANK_TOLERANCE * squares[..., :1]) & (np.arange(squares.shape[-1]) < rows.count - 1)
    return np.where(real, squares, 0.0)


def leading(rows: Training, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sums of squares (F, B, 1, k) and unit directions (F, B, k, p) of up to `count` components."""
    size = min(rows.X.shape[2:])
    tier = next((tier for tier in _ITERATED_COUNTS if tier >= count), size)
    squares, directions = remember(rows.memo, ("leading", tier), lambda: _leading(rows, min(tier, size)))
    return squares[..., :count], directions[:, :, :count]


def _leading(rows: Training, count: int) -> tuple[np.ndarray, np.ndarray]:
    *_, n, p = rows.X.shape
    if min(n, p) < 70 + 10 * count:
        full = basis(rows)
        squares, directions = full.squares[..., :count], full.to_variables(np.eye(count)[None, None])
    else:
        items = np.broadcast_shapes(rows.X.shape[:2], rows.train.shape[:2])
        if p > n:
            squares, left = _lanczos(lambda u: rows.centered.times(rows.sums(u)) * rows.train, items, n, count)
            directions = rows.sums(left)
        else:
            squares, directions = _lanczos(rows.scatter_times, items, p, count)
        squares = _without_rounding(squares, rows)
        directions *= inverse(np.sqrt(dot(directions, directions))) * (squares > 0).swapaxes(-1, -2)
    return squares, directions * signs(directions)


def signs(directions: np.ndarray) -> np.ndarray:
    """The sign that makes each direction's largest entry positive; of two that rounding parts, the first."""
    size = abs(directions)
    largest = (size >= size.max(axis=-1, keepdims=True) * (1 - 1e-7)).argmax(axis=-1, keepdims=True)
    return np.where(np.take_along_axis(directions, largest, axis=-1) < 0, -1.0, 1.0)


def _lanczos(
    operator: Callable[[np.ndarray], np.ndarray], items: tuple[int, ...], size: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenpairs of one symmetric operator per item, all advancing in one product per step."""
    random = np.random.default_rng(0)
    krylov = np.empty((*items, 0, size))
    diagonal, off = np.zeros((2, *items, size))
    vector = random.standard_normal(size) + np.zeros((*items, 1, size))
    step, stop = 0, count + 7
    while True:
        krylov = np.concatenate([krylov, np.empty((*items, stop - step, size))], axis=2)
        for j in range(step, stop):
            vector /= np.sqrt(dot(vector, vector))
            krylov[:, :, j : j + 1] = vector
            image, known = operator(vector), krylov[:, :, : j + 1]
            diagonal[..., j] = dot(image, vector)[..., 0, 0]
            vector = _orthogonalise(image, known)
            off[..., j] = np.sqrt(dot(vector, vector))[..., 0, 0]
            if (spent := off[..., j] <= _RANK_TOLERANCE * diagonal.max(axis=-1)).any():
                fresh = _orthogonalise(random.standard_normal(size) + np.zeros_like(vector), known)
                vector[spent], off[spent, j] = fresh[spent], 0
        values, weights = np.empty((*items, 1, count)), np.empty((*items, count, stop))
        for at in np.ndindex(items):
            found = eigh_tridiagonal(
                diagonal[at][:stop], off[at][: stop - 1], select="i", select_range=(stop - count, stop - 1),
                check_finite=False,
            )  # fmt: skip
            values[at], weights[at] = found[0][::-1], found[1].T[::-1]
            residual = abs(weights[at][:, -1]) * off[at][stop - 1]
            if stop < size and np.any(residual > _RESIDUAL * values[at] + 1e-16 * values[at].max()):
                break
        else:
            return values, weights @ krylov
        step, stop = stop, min(size, stop + max(3, stop // 6))


def _orthogonalise(vector: np.ndarray, known: np.ndarray) -> np.ndarray:
    # The three-term recurrence, then one full pass against what rounding lets back in.
    for against in (known[:, :, -2:], known):
        vector = vector - (vector @ against.swapaxes(-1, -2)) @ against
    return vector
