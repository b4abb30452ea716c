"""Label permutations, and the test that they give."""

import numpy as np

from chemobench.evaluation.seeds import stream
from chemobench.evaluation.stages import Inputs


def permuted(inputs: Inputs, numbers: range) -> np.ndarray:
    """(B, n) label vectors. Number 0 is the real one, and each other depends on the data and seed alone.

    Groups with one label swap labels among themselves; in the others, labels move inside the group.
    """
    y, groups = inputs.y, inputs.groups
    first = np.unique(groups, return_index=True)[1]
    pure, within = np.flatnonzero(~inputs.mixed), np.flatnonzero(inputs.mixed[groups])
    within = within[np.argsort(groups[within], kind="stable")]
    width = len(pure) + len(within)
    keys = stream(inputs.seed, "permutations", numbers.start * width).random((len(numbers), width))
    by_group = np.tile(y[first], (len(numbers), 1))
    by_group[:, pure] = y[first[pure]][keys[:, : len(pure)].argsort(axis=1)]
    labels = by_group[:, groups]
    labels[:, within] = y[within][(groups[within] + keys[:, len(pure) :]).argsort(axis=1)]
    if numbers.start == 0:
        labels[0] = y
    return labels


def similarity(inputs: Inputs, labels: np.ndarray) -> np.ndarray:
    """(B,) the share of labels that stayed or, for a number, the absolute correlation with the real target."""
    if inputs.n_classes:
        return (labels == inputs.y).mean(axis=1)
    real, deviations = inputs.y - inputs.y.mean(), labels - labels.mean(axis=1, keepdims=True)
    return abs(deviations @ real) / np.sqrt((deviations**2).sum(axis=1) * (real @ real))


def p_value(merits: np.ndarray) -> float:
    """(b + 1)/(B + 1) from the real labels' merit followed by the permuted ones. Ties count against."""
    return np.nan if np.isnan(merits[0]) else float(np.mean(merits >= merits[0] - 1e-10 * abs(merits[0])))
