"""One variable at a time against the target: assumptions, ANOVA, marginal means, Tukey letters and VIF."""

from dataclasses import dataclass
from functools import cache, cached_property
from string import ascii_letters

import numpy as np
import pandas as pd
from scipy import special, stats

from chemobench.evaluation.metrics import ratio
from chemobench.kernels.matrix import Matrix
from chemobench.kernels.training import moments
from chemobench.kernels.univariate import Inverse
from chemobench.methods.scaling import Imputer
from chemobench.stats.paired import holm

_COLLINEAR = 1e9  # a VIF this large is one over rounding error


@dataclass(frozen=True, eq=False)
class OneWay:
    """A one-way ANOVA of each column of X, on the rows where it is not NaN."""

    X: np.ndarray  # (n, p)
    codes: np.ndarray  # (n,)

    @cached_property
    def _members(self) -> np.ndarray:
        return np.eye(self.codes.max() + 1)[:, self.codes]

    @cached_property
    def counts(self) -> np.ndarray:
        """(g, p)"""
        return self._members @ ~np.isnan(self.X)

    @cached_property
    def means(self) -> np.ndarray:
        """(g, p)"""
        return ratio(self._members @ np.nan_to_num(self.X), self.counts)

    @cached_property
    def residuals(self) -> np.ndarray:
        return _without_rounding(self.X - self.means[self.codes], self.X)

    @cached_property
    def df(self) -> tuple[np.ndarray, np.ndarray]:
        """(p,) of the classes and of the residual."""
        present = (self.counts > 0).sum(axis=0)
        return np.maximum(present - 1, 0), self.counts.sum(axis=0) - present

    @cached_property
    def variance(self) -> np.ndarray:
        """(p,) pooled inside the classes."""
        return ratio(np.nansum(self.residuals**2, axis=0), self.df[1])

    @cached_property
    def test(self) -> tuple[np.ndarray, np.ndarray]:
        """(p,) F and its p-value."""
        between = _without_rounding(self.means - _mean(self.X), self.X)
        return _f_test(np.nansum(self.counts * between**2, axis=0), self.variance, *self.df)

    def levene(self) -> tuple[np.ndarray, np.ndarray]:
        """About the class medians, as in R's car."""
        medians = pd.DataFrame(self.X).groupby(self.codes).transform("median").to_numpy()
        return OneWay(abs(self.X - medians), self.codes).test

    def contrasts(self) -> np.ndarray:
        """(g, g, p) t of each class less each other, with the pooled variance."""
        inverse = ratio(1, self.counts)
        with np.errstate(divide="ignore", invalid="ignore"):
            differences = _without_rounding(self.means[:, None] - self.means, self.X)
            return differences / np.sqrt(self.variance * (inverse[:, None] + inverse))


def _mean(X: np.ndarray) -> np.ndarray:
    return ratio(np.nansum(X, axis=0), (~np.isnan(X)).sum(axis=0))


def _without_rounding(deviations: np.ndarray, X: np.ndarray) -> np.ndarray:
    """A constant variable must not test as different because its mean was rounded."""
    return np.where(abs(deviations) <= 1e-13 * abs(np.nan_to_num(X)).max(axis=0), 0, deviations)


def _f_test(
    explained: np.ndarray, variance: np.ndarray, model: np.ndarray | int, residual: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):
        F = ratio(explained, model) / variance
    return F, special.fdtrc(model, residual, F)


def shapiro(residuals: np.ndarray) -> np.ndarray:
    """(2, p) W and its p-value; NaN where there is too little to test."""
    columns = (column[~np.isnan(column)] for column in residuals.T)
    return np.array([stats.shapiro(c) if len(c) > 3 and np.ptp(c) else (np.nan, np.nan) for c in columns]).T


def _straight_line(X: np.ndarray, y: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The test of each variable's slope on a numeric target, and the (n, p) residuals."""
    target = np.where(np.isnan(X), np.nan, y[:, None])
    dx, dy = (_without_rounding(values - _mean(values), values) for values in (X, target))
    products, df = np.nansum(dx * dy, axis=0), np.maximum((~np.isnan(X)).sum(axis=0) - 2, 0)
    slope = ratio(products, np.nansum(dy**2, axis=0))
    residuals = _without_rounding(dx - slope * dy, X)
    F, p = _f_test(slope * products, ratio(np.nansum(residuals**2, axis=0), df), 1, df)
    r = np.sign(slope) * np.sqrt(ratio(slope * products, np.nansum(dx**2, axis=0)))
    return {"r": r, "F": F, "p": p}, residuals


@cache
def _tukey_limit(classes: int, df: float, alpha: float) -> float:
    """The t above which a pair differs. It is cached, as the studentised range is slow to integrate."""
    if classes < 3 or df < 1:
        return float(special.stdtrit(df, 1 - alpha / 2))
    return stats.studentized_range.isf(alpha, classes, df) / np.sqrt(2)


def letters(differ: np.ndarray, means: np.ndarray) -> list[str]:
    """Classes share a letter exactly where (g, g) `differ` is false. The largest mean has an a."""
    order = [k for k in np.argsort(-means) if not np.isnan(means[k])]
    sets = {frozenset(order)}
    for a, b in np.argwhere(np.triu(differ)):
        sets = {one - {out} if {a, b} <= one else one for one in sets for out in (a, b)}
        sets = {one for one in sets if not any(one < other for other in sets)}
    ranked = sorted(sets, key=lambda one: sorted(map(order.index, one)))
    names = [*ascii_letters, *(f"({k + 1})" for k in range(len(ascii_letters), len(ranked)))]
    return ["".join(names[j] for j, one in enumerate(ranked) if k in one) for k in range(len(means))]


def marginal_means(fit: OneWay, logged: np.ndarray, alpha: float) -> pd.DataFrame:
    """A row per variable and class: the mean and its 95% interval in the measured units, and Tukey's letters."""
    half = special.stdtrit(fit.df[1], 0.975) * np.sqrt(ratio(fit.variance, fit.counts))
    ends = np.array([fit.means, fit.means - half, fit.means + half])
    ends[..., logged] = np.exp(ends[..., logged])
    limits = [_tukey_limit(model + 1, residual, alpha) for model, residual in zip(*fit.df, strict=True)]
    differ = abs(fit.contrasts()) > limits
    shared = np.array([letters(differ[..., j], means) for j, means in enumerate(fit.means.T)])
    shared[np.isnan(fit.test[1])] = ""
    column, code = np.indices(shared.shape).reshape(2, -1)
    values = dict(zip(("mean", "low", "high"), ends[:, code, column], strict=True))
    counts = fit.counts[code, column].astype(int)
    return pd.DataFrame({"column": column, "code": code, "n": counts, **values, "letters": shared.ravel()})


def vif(X: np.ndarray) -> np.ndarray:
    """(p,) variance inflation factors, with gaps filled. NaN if constant, or unless rows outnumber variables."""
    X = Imputer().fit_transform(X)
    varies = moments(Matrix.of(X), np.ones((1, 1, 1, len(X)), dtype=bool))[1].ravel() > 0
    factors = np.full(len(varies), np.nan)
    if 0 < varies.sum() < len(X):
        correlations = np.atleast_2d(np.corrcoef(X[:, varies].T))[None, None]
        factors[varies] = Inverse(correlations, varies[varies][None, None, None]).diagonal.ravel()
    return np.where(factors > _COLLINEAR, np.inf, factors)


def _assumptions(X: np.ndarray, y: np.ndarray, classes: bool) -> dict[str, np.ndarray]:
    W, p = shapiro(OneWay(X, y).residuals if classes else _straight_line(X, y)[1])
    levene = dict(zip(("levene_F", "levene_p"), OneWay(X, y).levene(), strict=True)) if classes else {}
    return {"shapiro_W": W, "shapiro_p": p, **levene}


def screen(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, n_classes: int, log: bool = True, alpha: float = 0.05
) -> dict[str, pd.DataFrame]:
    """The `tests` of each variable and, for classes, their `means`.

    NaN in the (n, p) X is left out. The rows of a group that share a target are averaged, and count once.
    """
    logged = np.asarray(log & ~(X <= 0).any(axis=0))
    _, first, unit = np.unique(np.column_stack([groups, y]), axis=0, return_index=True, return_inverse=True)
    measured, y = pd.DataFrame(X).groupby(unit).mean().to_numpy(), y[first]
    X = np.log(measured, out=measured.copy(), where=logged)
    tests = {"n": (~np.isnan(X)).sum(axis=0), "logged": logged, **_assumptions(X, y, n_classes > 0)}
    tests |= {f"raw_{name}": values for name, values in _assumptions(measured, y, n_classes > 0).items()}
    tables = {}
    if n_classes:
        fit = OneWay(X, y)
        tests |= dict(zip(("F", "p"), fit.test, strict=True))
        tests |= {"t": fit.contrasts()[0, 1]} if n_classes == 2 else {}
        tables["means"] = marginal_means(fit, logged, alpha)
    else:
        tests |= _straight_line(X, y)[0]
    tested, fdr = ~np.isnan(tests["p"]), tests["p"].copy()
    fdr[tested] = stats.false_discovery_control(fdr[tested])
    return {"tests": pd.DataFrame(tests | {"p_bh": fdr, "p_holm": holm(tests["p"]), "vif": vif(X)}), **tables}
