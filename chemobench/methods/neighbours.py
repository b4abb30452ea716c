"""k nearest neighbours by Euclidean distance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chemobench.kernels.matrix import Matrix, inverse, remember
from chemobench.kernels.neighbours import nearest
from chemobench.kernels.training import Batch
from chemobench.methods.base import Batched, Classifier, Prediction, Regressor, one_of, whole


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    known: Matrix  # centred
    mean: np.ndarray  # (F, B, 1, p)
    train: np.ndarray  # (F, 1, 1, n)
    y: np.ndarray  # (B, n)
    n_classes: int
    count: int
    by_distance: bool

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        # Rounded up, so that a sweep over counts searches only a few times.
        search = min(1 << (self.count - 1).bit_length(), self.train.shape[-1])
        found = remember(
            X.memo,
            (self.known, search),
            lambda: nearest(self.known, self.train, X.rescale(self.mean, np.ones(1)), search),
        )
        rows, distances = (array[..., : self.count] for array in found)
        weights = np.isfinite(distances).astype(float)  # a held-out row is infinitely far
        if self.by_distance:
            weights = np.where(distances[..., :1] == 0, distances == 0, inverse(distances))
        weights /= weights.sum(axis=-1, keepdims=True)
        labels = self.y[np.arange(len(self.y))[:, None, None], rows]
        if not self.n_classes:
            return Prediction((labels * weights).sum(axis=-1))
        votes = np.stack([np.einsum("...k,...k", labels == code, weights) for code in range(self.n_classes)], axis=2)
        votes = votes.round(12)  # equal votes stay equal in whichever order they were added
        return Prediction(votes.argmax(axis=2), votes)


class _Neighbours(Batched):
    def __init__(self, n_neighbors: int = 5, weights: str = "uniform") -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights

    def fit_batch(self, batch: Batch) -> Neighbourhood:
        rows, count = batch.rows, whole("n_neighbors", self.n_neighbors)
        by_distance = one_of("weights", self.weights, "uniform", "distance") == "distance"
        known = remember(rows.memo, "known", lambda: rows.X.rescale(rows.mean, np.ones(1)))
        return Neighbourhood(known, rows.mean, rows.train, batch.y, batch.n_classes, count, by_distance)

    def neighbour_count(self, batch: Batch) -> np.ndarray:
        return np.minimum(batch.rows.count, self.n_neighbors)


class KNNClassifier(Classifier, _Neighbours):
    """The vote of the nearest training rows, "uniform" or by inverse "distance". A tie goes to the first class."""

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._scores(X)


class KNNRegressor(Regressor, _Neighbours):
    """The mean target of the nearest training rows, "uniform" or by inverse "distance"."""
