"""What a regression's held-out predictions say at each level of the target.

Each function takes a cell's `predictions` table, and reads `group`, `true` and `predicted`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from chemobench.errors import NotApplicable
from chemobench.evaluation.metrics import regression_metrics

MOST_LEVELS, RANGES = 15, 8
FEWEST_BLANKS = 3
_FEW = 0.2  # of the independent samples


def by_level(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row per level or, where there are many, per range with about as many samples as the others."""
    level = true = predictions["true"]
    if true.nunique() > MOST_LEVELS:
        samples = predictions.drop_duplicates(["group", "true"])["true"]
        level = np.searchsorted(samples.quantile(np.arange(1, RANGES) / RANGES), true)
    error = predictions["predicted"] - true
    parts = predictions.assign(error=error, squared=error**2).groupby(level)
    table = parts.agg(low=("true", "min"), high=("true", "max"), samples=("group", "nunique"), bias=("error", "mean"))
    return table.assign(rmse=parts["squared"].mean() ** 0.5).reset_index(drop=True)


@dataclass(frozen=True)
class Detection:
    """All in the target's units, as distances from the blank."""

    blanks: int
    sd: float  # of one prediction of a blank
    slope: float  # of predicted on true
    lod: float  # 3.3 sd / slope
    loq: float  # 10 sd / slope
    false_alarms: float  # the share of the blanks' predictions that pass the decision limit
    detected_from: float  # the lowest level from which 95% of the predictions pass it at every level


def detection_limit(predictions: pd.DataFrame, blank: float = 0) -> Detection:
    """`blank` is the target's value with no adulterant, and lies at one end of its range."""
    true, predicted = (predictions[name].to_numpy(float) - blank for name in ("true", "predicted"))
    if true.min() < 0 < true.max():
        raise NotApplicable(f"The blank, {blank:g}, is at neither end of the target's range.")
    if true.min() < 0:
        true, predicted = -true, -predicted
    pure, groups = true == 0, predictions["group"].to_numpy()
    if (blanks := len(np.unique(groups[pure]))) < FEWEST_BLANKS or pure.all():
        raise NotApplicable(
            f"It needs blends, and {FEWEST_BLANKS} independent samples with the value {blank:g}; {blanks} have it."
        )
    # Each group weighs the same, however often it was measured or held out.
    weights = 1 / predictions.groupby(["group", "true"])["true"].transform("size").to_numpy()
    mean = np.average(predicted[pure], weights=weights[pure])
    sd = np.sqrt(weights[pure] @ (predicted[pure] - mean) ** 2 / (blanks - 1))
    slope = np.polyfit(true, predicted, 1, w=np.sqrt(weights))[0]
    passed = predicted > mean + special.stdtrit(blanks - 1, 0.95) * sd
    levels, which = np.unique(true, return_inverse=True)
    shares = np.bincount(which, weights * passed) / np.bincount(which, weights)
    sure = levels[1:][np.minimum.accumulate(shares[:0:-1])[::-1] >= 0.95 - 1e-9]
    unit = sd / slope if slope > 0 else np.nan
    return Detection(blanks, sd, slope, 3.3 * unit, 10 * unit, shares[0], sure[0] if len(sure) else np.nan)


@dataclass(frozen=True)
class Extremes:
    low: float  # the range of the extreme levels
    high: float
    samples: int  # independent ones at those levels
    r2: float  # of all the predictions
    r2_without: float  # of those at the other levels


def extreme_levels(predictions: pd.DataFrame) -> Extremes | None:
    """A few samples that lie far from the rest, hold most of the target's variance, and lift R² by over 0.1."""
    true, predicted = (predictions[name].to_numpy(float) for name in ("true", "predicted"))
    samples = predictions.drop_duplicates(["group", "true"])["true"].to_numpy(float)
    levels = np.unique(samples)
    gaps = np.diff(levels)
    for gap in np.argsort(-gaps, kind="stable")[:2]:  # one at each end, at most
        side = 1 if np.mean(samples > levels[gap]) < 0.5 else -1
        cut = levels[gap] + gaps[gap] / 2
        far = side * (samples - cut) > 0
        rest, kept = samples[~far], side * (true - cut) < 0
        if far.mean() > _FEW or not 0 < np.ptp(rest) <= 2 * gaps[gap]:
            continue
        r2, without = (float(regression_metrics(true[r], predicted[r])["r2"]) for r in (slice(None), kept))
        if rest.var() * len(rest) < samples.var() * len(samples) / 2 and r2 > max(without + 0.1, 0):
            return Extremes(samples[far].min(), samples[far].max(), int(far.sum()), r2, without)
    return None
