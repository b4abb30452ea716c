"""Metrics as vectorised functions of predictions. What is undefined is NaN."""

from typing import Any

import numpy as np
from scipy import special

Metrics = dict[str, np.ndarray]


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """top / bottom, and NaN where bottom is zero."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def mean_defined(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of what is not NaN, without a warning where nothing is."""
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def confusion(true: np.ndarray, predicted: np.ndarray, part: np.ndarray, n_classes: int) -> np.ndarray:
    """(parts, g, g) counts of true by predicted class, from (m,) codes and the part that each belongs to."""
    shape = (part.max() + 1, n_classes, n_classes)
    cells = (part * n_classes + true) * n_classes + predicted
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def class_metrics(counts: np.ndarray) -> Metrics:
    """(..., g) one-against-the-rest metrics, as caret defines them, from (..., g, g) true by predicted."""
    hits = np.diagonal(counts, axis1=-2, axis2=-1)
    true, called = counts.sum(axis=-1), counts.sum(axis=-2)
    total = true.sum(axis=-1, keepdims=True)
    sensitivity = ratio(hits, true)
    specificity = ratio(total - true - called + hits, total - true)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": ratio(hits, called),
        "f1": ratio(2 * hits, true + called),
        "prevalence": ratio(true, total),
        "detection_prevalence": ratio(called, total),
        "balanced_accuracy": (sensitivity + specificity) / 2,
    }


def confusion_metrics(counts: np.ndarray) -> Metrics:
    """(...) overall metrics from (..., g, g) counts of true by predicted."""
    per_class = class_metrics(counts)
    true, called = per_class["prevalence"], per_class["detection_prevalence"]
    accuracy = ratio(np.trace(counts, axis1=-2, axis2=-1), counts.sum(axis=(-2, -1)))
    chance = (true * called).sum(axis=-1)
    spread = (1 - (true**2).sum(axis=-1)) * (1 - (called**2).sum(axis=-1))
    return {
        "accuracy": accuracy,
        "balanced_accuracy": mean_defined(per_class["sensitivity"]),
        "kappa": ratio(accuracy - chance, 1 - chance),
        "mcc": ratio(accuracy - chance, np.sqrt(spread)),
        "f1": mean_defined(per_class["f1"]),
    }


def auc(true: np.ndarray, scores: np.ndarray, part: np.ndarray | None = None) -> np.ndarray:
    """(parts,) one-against-the-rest AUC, averaged over classes, from (m,) codes and (m, g) scores."""
    part = np.zeros(len(true), dtype=int) if part is None else part
    sizes = np.bincount(part)
    before = np.cumsum(sizes) - sizes
    key = part.astype(np.min_scalar_type(len(sizes)))  # NumPy radix-sorts small integers
    areas = []
    for code, score in enumerate(scores.T):
        order = np.argsort(score)
        order = order[np.argsort(key[order], kind="stable")]
        value, owner, positive = score[order], part[order], true[order] == code
        starts = np.flatnonzero(np.r_[True, (value[1:] != value[:-1]) | (owner[1:] != owner[:-1])])
        ties = np.diff(starts, append=len(value))
        ranks = np.repeat(starts + (ties + 1) / 2, ties) - before[owner]
        count = np.bincount(owner, positive, len(sizes))
        wins = np.bincount(owner, ranks * positive, len(sizes)) - count * (count + 1) / 2
        areas.append(ratio(wins, count * (sizes - count)))
    return mean_defined(np.array(areas), axis=0)


def regression_metrics(true: np.ndarray, predicted: np.ndarray, weights: Any = None) -> Metrics:
    """(k,) metrics of (m,) values. Each row of `weights`, (k, m) dense or sparse, counts the predictions."""
    weights = np.ones(len(true)) if weights is None else weights
    error, origin = predicted - true, true[0]
    terms = np.column_stack([np.ones(len(true)), error, abs(error), error**2, true - origin, (true - origin) ** 2])
    count, errors, absolute, squared, shifted, shifted_squares = np.moveaxis(weights @ terms, -1, 0)
    total = shifted_squares - ratio(shifted**2, count)
    total = np.where(total > 1e-12 * shifted_squares, total, 0)
    rmse = np.sqrt(ratio(squared, count))
    return {
        "rmse": rmse,
        "drmsep": ratio(rmse, origin + ratio(shifted, count)),
        "mae": ratio(absolute, count),
        "bias": ratio(errors, count),
        "r2": 1 - ratio(squared, total),
        "rpd": ratio(np.sqrt(ratio(total, count - 1)), rmse),
    }


def acceptance_metrics(accepted: np.ndarray, sizes: np.ndarray, modelled: np.ndarray) -> tuple[Metrics, Metrics]:
    """Overall (...) and per-model (..., k) metrics of class models.

    `accepted` (..., k, g) counts the rows of each class that each model accepts, `sizes` (..., g) counts
    the rows of each class, and `modelled` (k,) holds each model's own class.
    """
    own, own_size = accepted[..., np.arange(len(modelled)), modelled], sizes[..., modelled]
    per_model = {
        "sensitivity": ratio(own, own_size),
        "specificity": 1 - ratio(accepted.sum(axis=-1) - own, sizes.sum(axis=-1, keepdims=True) - own_size),
    }
    overall = {name: mean_defined(values) for name, values in per_model.items()}
    for metrics in (overall, per_model):
        metrics["efficiency"] = np.sqrt(metrics["sensitivity"] * metrics["specificity"])
    return overall, per_model


def corrected_error(scores: np.ndarray, test_share: float) -> np.ndarray:
    """Nadeau and Bengio's standard error of the mean of (..., splits) scores; test_share is n_test/n_train."""
    count = (~np.isnan(scores)).sum(axis=-1)
    squares = np.nansum((scores - mean_defined(scores)[..., None]) ** 2, axis=-1)
    return np.sqrt(ratio(squares, count - 1) * (ratio(1, count) + test_share))


def corrected_interval(scores: np.ndarray, test_share: float, mean: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval that goes with `corrected_error`, about `mean` if that was pooled otherwise."""
    mean = mean_defined(scores) if mean is None else mean
    half = special.stdtrit((~np.isnan(scores)).sum(axis=-1) - 1, 0.975) * corrected_error(scores, test_share)
    return mean - half, mean + half


def exact_accuracy(counts: np.ndarray) -> dict[str, float]:
    """Clopper-Pearson's 95% interval, and the binomial test against the largest class, from (g, g) counts."""
    hits, total = np.trace(counts), counts.sum()
    misses, largest = total - hits, counts.sum(axis=1).max() / total
    return {
        "accuracy_ci_low": special.betaincinv(hits, misses + 1, 0.025) if hits else 0.0,
        "accuracy_ci_high": special.betaincinv(hits + 1, misses, 0.975) if misses else 1.0,
        "accuracy_p": special.betainc(hits, misses + 1, largest) if hits else 1.0,
    }
