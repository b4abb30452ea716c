"""Support vector machines. libsvm solves each one; the kernel is computed once per fold, by BLAS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chemobench.kernels.matrix import Matrix, dot, item
from chemobench.kernels.training import Batch

_VALUES_AT_ONCE = 1 << 21
_MOST_ROWS, _FEWEST_VARIABLES = (4000, 10)  # beyond these, libsvm does better by evaluating the kernel as it goes

# From a kernel's arguments, its input and the target to (k, rows) dual coefficients and (k,) intercepts.
Solver = Callable[[dict, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str  # linear, rbf or poly
    gamma: np.ndarray  # (F, B, 1, 1)
    degree: int = 3
    coef0: float = 0.0

    def between(self, left: np.ndarray, right: np.ndarray, at: tuple[int, ...]) -> np.ndarray:
        gamma = item(self.gamma, *at).item()
        if self.name != "rbf":
            products = left @ right.T
            return products if self.name == "linear" else (gamma * products + self.coef0) ** self.degree
        origin = right.mean(axis=0)
        left, right = left - origin, right - origin
        distances = dot(left, left) - 2 * left @ right.T + dot(right, right).T
        return np.exp(-gamma * np.maximum(distances, 0, out=distances), out=distances)


@dataclass(frozen=True, eq=False)
class Expansion:
    """Rows to k weighted sums of their kernel with the support vectors."""

    kernel: Kernel
    known: Matrix
    coef: np.ndarray  # (F, B, k, n), zero but for the support vectors
    intercept: np.ndarray  # (F, B, k, 1)

    def __call__(self, X: Matrix) -> np.ndarray:
        """(F, B, k, m)"""
        outputs = np.zeros((*self.coef.shape[:3], X.shape[2]))
        for at, labels in _sharing(len(self.coef), self.known):
            coef = self.coef[at[0], labels]
            if len(support := np.flatnonzero(coef.any(axis=(0, 1)))):
                rows, vectors, step = (X.item(*at), self.known.item(*at)[support], _VALUES_AT_ONCE // len(support))
                for part in (slice(start, start + step) for start in range(0, len(rows), step)):
                    outputs[at[0], labels, :, part] = (
                        coef[..., support] @ self.kernel.between(rows[part], vectors, at).T
                    )
        return outputs + self.intercept


def _sharing(folds: int, X: Matrix) -> list[tuple[tuple[int, ...], slice]]:
    """Each distinct matrix of a batch, with the label vectors that share it."""
    own = X.shape[1] > 1
    return [(at, slice(at[1], at[1] + 1) if own else slice(None)) for at in np.ndindex(folds, X.shape[1])]


def expansion(batch: Batch, kernel: Kernel, outputs: int, solve: Solver) -> Expansion:
    X, train = batch.rows.X, batch.rows.train[:, 0, 0]
    coef = np.zeros((len(train), len(batch.y), outputs, X.shape[2]))
    intercept = np.zeros((*coef.shape[:3], 1))
    for at, labels in _sharing(len(train), X):
        rows = train[at[0]]
        given = X.item(*at)[rows]
        arguments: dict[str, object]
        if len(given) <= _MOST_ROWS and given.shape[1] >= _FEWEST_VARIABLES:
            arguments, given = {"kernel": "precomputed"}, kernel.between(given, given, at)
        else:
            gamma = item(kernel.gamma, *at).item()
            arguments = {"kernel": kernel.name, "gamma": gamma, "degree": kernel.degree, "coef0": kernel.coef0}
        for b in range(len(batch.y))[labels]:
            coef[at[0], b][:, rows], intercept[at[0], b, :, 0] = solve(arguments, given, batch.y[b, rows])
    return Expansion(kernel, X, coef, intercept)
