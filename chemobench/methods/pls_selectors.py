"""Selectors that ask a PLS model, of the classes or of a number, which variables it needs."""

import numpy as np

from chemobench.errors import InputError
from chemobench.kernels import relevance
from chemobench.kernels.training import Batch
from chemobench.methods.base import between, whole
from chemobench.methods.pls import PLSBase
from chemobench.methods.selectors import Selection, Selector, best


class _MeritSelector(Selector, PLSBase):
    def __init__(self, n_components: int = 3, threshold: float = 1.0, k: int | None = None) -> None:
        self.n_components = n_components
        self.threshold = threshold
        self.k = k

    def _merit(self, batch: Batch) -> np.ndarray:
        """(F, B, 1, p)"""
        raise NotImplementedError

    def fit_batch(self, batch: Batch) -> Selection:
        merit, used = self._merit(batch), batch.rows.X.used
        if self.k is not None:
            return Selection.of(best(merit, used, whole("k", self.k)), merit, used)
        return Selection.of(merit > between("threshold", self.threshold, 0), merit, used)

    def _expose(self, batch: Batch) -> None:
        self.scores_ = self._merit(batch).ravel()


class VIPSelector(_MeritSelector):
    """Variables whose importance in projection is above `threshold` (Chong and Jun 2005), or the `k` largest."""

    def _merit(self, batch: Batch) -> np.ndarray:
        return self.vip(batch)


class SelectivityRatioSelector(_MeritSelector):
    """Variables whose selectivity ratio (Rajalahti et al. 2009) is above `threshold`, or the `k` largest.

    It is the variance that the target projection explains, over the rest; of several classes' ratios, the largest.
    """

    def _merit(self, batch: Batch) -> np.ndarray:
        ratios = relevance.selectivity_ratios(*self._path(batch), batch.rows.squares)
        return ratios.max(axis=2, keepdims=True)


class IntervalPLSSelector(Selector):
    """Interval PLS (Nørgaard et al. 2000): of `n_intervals` equal stretches, the `k` that predict best alone.

    Each is judged by a cross-validation of the training rows, whose `folds` ignore the labels and keep
    replicates together.
    """

    needs = "spectrum"

    def __init__(
        self, n_intervals: int = 20, k: int = 3, n_components: int = 3, folds: int = 5, random_state: int | None = None
    ) -> None:
        self.n_intervals = n_intervals
        self.k = k
        self.n_components = n_components
        self.folds = folds
        self.random_state = random_state

    def _inner_folds(self, batch: Batch) -> np.ndarray:
        """(F, 1, 1, n): each training row's inner fold, as its group is shuffled and dealt like a card."""
        if whole("folds", self.folds) < 2:
            raise InputError("folds must be a whole number from 2, not 1.")
        train = batch.rows.train
        groups = np.arange(train.shape[-1]) if batch.groups is None else batch.groups
        dealt = np.zeros(train.shape, dtype=int)
        for fold, rows in zip(dealt[:, 0, 0], train[:, 0, 0], strict=True):
            codes = np.unique(groups[rows], return_inverse=True)[1]
            fold[rows] = np.random.default_rng(self.random_state).permutation(codes.max() + 1)[codes]
        return dealt % self.folds

    def fit_batch(self, batch: Batch) -> Selection:
        used = batch.rows.X.used
        width = used.sum(axis=-1, keepdims=True)
        count = np.minimum(whole("n_intervals", self.n_intervals), width)
        intervals = np.where(used, (used.cumsum(axis=-1) - 1) * count // width, -1)
        components = whole("n_components", self.n_components)
        errors = relevance.interval_errors(batch, intervals, self._inner_folds(batch), components)
        chosen = best(-errors, np.arange(errors.shape[-1]) < count, whole("k", self.k))
        passed = np.take_along_axis(chosen, intervals, axis=-1)
        return Selection.of(passed, passed, used)
