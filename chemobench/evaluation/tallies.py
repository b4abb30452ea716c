"""The main metric from sums that add up over folds, so that no task returns more than it must."""

import numpy as np

from chemobench.evaluation.metrics import mean_defined, ratio


def tally(predicted: np.ndarray, true: np.ndarray, valid: np.ndarray, n_classes: int) -> np.ndarray:
    """(F, B, 2, g) hits and rows per class, or (F, B, 2, 1) squared error and rows, from (F, B, m) values."""
    predicted, true, valid = np.broadcast_arrays(predicted, true, valid[:, None])
    if not n_classes:
        return np.stack([((predicted - true) ** 2 * valid).sum(axis=-1), valid.sum(axis=-1)], axis=-1)[..., None]
    folds, labels, _ = true.shape
    slots = (np.arange(folds * labels).reshape(folds, labels, 1) * n_classes + true).ravel()
    counts = [
        np.bincount(slots, rows.ravel(), folds * labels * n_classes) for rows in (valid & (predicted == true), valid)
    ]
    return np.stack([count.reshape(folds, labels, n_classes) for count in counts], axis=2)


def merit(tallies: np.ndarray, n_classes: int) -> np.ndarray:
    """Balanced accuracy, or minus the RMSE: more is better."""
    mean = mean_defined(ratio(tallies[..., 0, :], tallies[..., 1, :]))
    return mean if n_classes else -np.sqrt(mean)
