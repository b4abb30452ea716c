"""Logarithms of concentrations, which are often log-normal, and of compositions."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from chemobench.kernels.matrix import Matrix
from chemobench.kernels.training import Batch
from chemobench.methods.base import Transformer


def _smallest(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """(F, B, 1, p): each variable's smallest value `among` those marked; infinite where none is."""
    values, among = np.broadcast_arrays(values, among)
    return values.min(axis=2, keepdims=True, where=among, initial=np.inf)


@dataclass(frozen=True, eq=False)
class Logging:
    floor: (
        np.ndarray
    )  # (F, B, 1, p): what stands in for a value at or below zero; 0 if a variable is not logged

    def __call__(self, X: Matrix) -> Matrix:
        values, logged = X.dense(), self.floor > 0
        if (logged == logged[:1, :1]).all() and ((values > 0) | ~logged[:1, :1]).all():
            logged = logged[:1, :1]  # the folds agree, and so go on sharing one matrix
        else:
            values = np.where(logged & (values <= 0), self.floor, values)
        return Matrix.of(np.log(values, out=values, where=logged))


class Logarithm(OneToOneFeatureMixin, Transformer):
    """The natural logarithm of each variable whose training values are all positive. The others stay as they are.

    A new value at or below zero in a logged variable counts as half the smallest training value.
    """

    learns = "rows"

    def fit_batch(self, batch: Batch) -> Logging:
        smallest = _smallest(batch.rows.X.dense(), batch.rows.train.swapaxes(-1, -2))
        return Logging(np.maximum(smallest / 2, 0))
