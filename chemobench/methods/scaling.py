"""Filling gaps, and putting variables on a common scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch, quantiles
from chemobench.methods.base import Transformer, one_of


@dataclass(frozen=True, eq=False)
class Scaling:
    center: np.ndarray  # (F, B, 1, p)
    weight: np.ndarray

    def __call__(self, X: Matrix) -> Matrix:
        return X.rescale(self.center, self.weight)


class VariableScaler(OneToOneFeatureMixin, Transformer):
    """Centre each variable and divide it by a measure of spread. A constant variable becomes zero.

    `method` is "autoscale" (standard deviation over n - 1), "center" (nothing), "pareto" (the root of the
    standard deviation), "range" (largest less smallest), or "robust" (the median and the interquartile range;
    the standard deviation where that range is zero).
    """

    learns = "rows"
    reads_masks = True

    def __init__(self, method: str = "autoscale") -> None:
        self.method = method

    def fit_batch(self, batch: Batch) -> Scaling:
        rows = batch.rows
        method = one_of("method", self.method, "autoscale", "center", "pareto", "range", "robust")
        center, spread = rows.mean, rows.sd
        if method == "center":
            spread = np.sign(spread)
        elif method == "pareto":
            spread = np.sqrt(spread)
        elif method != "autoscale":
            levels = [0.25, 0.5, 0.75] if method == "robust" else [0, 0.5, 1]
            low, median, high = quantiles(rows.X.dense(), rows.train.swapaxes(-1, -2), levels)
            center = median if method == "robust" else center
            spread = np.where(high - low > 1e-12 * spread, high - low, spread) * np.sign(spread)
        return Scaling(center, inverse(spread))


@dataclass(frozen=True, eq=False)
class Filling:
    missing: np.ndarray  # (F, B, 1, p)
    censored: np.ndarray

    def __call__(self, X: Matrix) -> Matrix:
        values = X.dense()
        return Matrix.of(np.where(np.isfinite(values), values, np.where(np.isnan(values), self.missing, self.censored)))


class Imputer(OneToOneFeatureMixin, Transformer):
    """NaN becomes the variable's training median, and -inf (below the detection limit) half its smallest value."""

    learns = "rows"

    def fit_batch(self, batch: Batch) -> Filling:
        values = batch.rows.X.dense()
        known = batch.rows.train.swapaxes(-1, -2) & np.isfinite(values)
        smallest, median = np.nan_to_num(quantiles(values, known, [0, 0.5]))
        return Filling(median, np.minimum(smallest / 2, smallest))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
