"""Logarithms of concentrations, which are often log-normal, and of compositions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from chemobench.errors import NotApplicable
from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Transformer


def _smallest(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """(F, B, 1, p): each variable's smallest value `among` those marked; infinite where none is."""
    values, among = np.broadcast_arrays(values, among)
    return values.min(axis=2, keepdims=True, where=among, initial=np.inf)


@dataclass(frozen=True, eq=False)
class Logging:
    floor: np.ndarray  # (F, B, 1, p): what stands in for a value at or below zero; 0 if a variable is not logged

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


class LogRatios(Logging):
    def __call__(self, X: Matrix) -> Matrix:
        parts = self.floor > 0
        parts = parts[:1, :1] if (parts == parts[:1, :1]).all() else parts
        logs = super().__call__(X).values * parts
        mean = logs.sum(axis=-1, keepdims=True) * inverse(parts.sum(axis=-1, keepdims=True))
        return Matrix.of((logs - mean) * parts)


class CenteredLogRatio(OneToOneFeatureMixin, Transformer):
    """The logarithm of each part over the row's geometric mean (Aitchison 1982).

    A zero counts as half the part's smallest positive training value. A part that has none is left at zero.
    """

    learns = "rows"

    def fit_batch(self, batch: Batch) -> LogRatios:
        values, train = batch.rows.X.dense(), batch.rows.train.swapaxes(-1, -2)
        if ((values < 0).any(axis=-1, keepdims=True) & train).any():
            raise NotApplicable("Negative values in data: log-ratios need the parts of a composition.")
        return LogRatios(np.nan_to_num(_smallest(values, train & (values > 0)) / 2, posinf=0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
