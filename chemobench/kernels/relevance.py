"""Which variables a PLS model needs: selectivity ratios, interval errors, and sparse weights."""

from dataclasses import replace
from functools import partial

import numpy as np

from chemobench.kernels import pls
from chemobench.kernels.matrix import dot, inverse, remember
from chemobench.kernels.training import Batch, Training

_ITERATIONS = 100
_SETTLED = 1e-6


def selectivity_ratios(path: pls.Path, count: int, squares: np.ndarray) -> np.ndarray:
    """(F, B, g, p): what each fitted response explains of the variables' `squares`, over the rest."""
    y_loadings = (path.stacked("y_loading", count) @ path.contrasts).swapaxes(-1, -2)
    weighted = y_loadings * path.stacked("squares", count).swapaxes(-1, -2)
    covariances = path.in_variables(weighted @ path.stacked("loading", count))
    fitted = dot(weighted, y_loadings)
    # A class that is absent from the training rows has a response of rounding alone.
    explained = covariances**2 * inverse(fitted * (fitted > 1e-20 * fitted.max(axis=2, keepdims=True)))
    return explained * inverse(np.maximum(squares - explained, 1e-12 * squares))


def interval_errors(batch: Batch, intervals: np.ndarray, fold: np.ndarray, count: int) -> np.ndarray:
    """(F, B, 1, intervals): the cross-validated squared error in Y of PLS on each interval alone.

    `intervals`, (F, B, 1, p), numbers each variable's interval, and `fold`, (F, 1, 1, n), each row's inner fold.
    """
    X, train = batch.rows.X, batch.rows.train
    errors = np.zeros((len(train), len(batch.y), 1, intervals.max() + 1))
    for number in range(errors.shape[-1]):
        columns = np.flatnonzero((intervals == number).any(axis=(0, 1, 2)))
        part = X.gather(columns[None, None, None]).select(intervals[..., columns] == number)
        for held in (train & (fold == k) for k in range(fold.max() + 1)):
            inner = replace(batch, rows=Training(part, train & ~held), label_count=1)
            rows = np.argsort(~held[:, 0, 0], axis=1, kind="stable")[:, : max(1, held.sum(axis=-1).max())]
            at = rows[:, None, None]
            misses = pls.path(inner).regression(count)(part.take(rows)) - np.take_along_axis(batch.Y, at, -1)
            errors[:, :, 0, number] += (misses**2 * np.take_along_axis(held, at, -1)).sum(axis=(2, 3))
    return errors


def sparse_path(batch: Batch, keep: float) -> pls.Path:
    """PLS in which each weight vector keeps `keep` variables, or that share of them if it is a float."""

    def start() -> pls.Path:
        used = batch.rows.X.used.sum(axis=-1, keepdims=True)
        count = np.ceil(keep * used - 1e-9).astype(int) if isinstance(keep, float) else np.minimum(keep, used)
        # Sparsity is a matter of variables, so the labels cannot share a basis of components.
        return replace(pls.path(replace(batch, label_count=1)), direction=partial(_sparse_direction, count))

    return remember(batch.memo, ("sparse pls", repr(keep)), start)


def _sparse_direction(count: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """(F, B, 1, p): the penalised first singular vector of each (q, p) matrix (Lê Cao et al. 2008)."""
    *items, responses, p = cross.shape
    counts = np.broadcast_to(count, (*items, 1, 1)).reshape(-1, 1, 1)
    weights = _shrunk(pls.dominant_direction(cross).reshape(-1, 1, p), counts)
    cross, moving = cross.reshape(-1, responses, p), np.arange(len(weights))
    # Each item stops on its own, so that none depends on the others in its batch.
    for _ in range(_ITERATIONS if responses > 1 else 0):
        old, own = weights[moving], cross[moving]
        mixture = old @ own.swapaxes(-1, -2)
        new = _shrunk((mixture * inverse(np.sqrt(dot(mixture, mixture)))) @ own, counts[moving])
        weights[moving] = new
        moving = moving[(dot(new - old, new - old) > _SETTLED**2 * dot(new, new)).ravel()]
        if not len(moving):
            break
    return weights.reshape(*items, 1, p)


def _shrunk(weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Soft thresholding, by the largest size that is not among the `counts` largest."""
    sizes = abs(weights)
    ordered, p = np.sort(sizes, axis=-1), sizes.shape[-1]
    threshold = np.take_along_axis(ordered, np.maximum(p - 1 - counts, 0), axis=-1) * (counts < p)
    # Copies of the best variable must not cancel each other.
    threshold = np.minimum(threshold, ordered[..., -1:] * (1 - 1e-6))
    return np.copysign(np.maximum(sizes - threshold, 0), weights)
