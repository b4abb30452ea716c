"""Predictions, and every metric that is a function of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from chemobench.evaluation import metrics
from chemobench.evaluation.metrics import Metrics, mean_defined
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.splits import Splits

NONE, SEVERAL = "(none)", "(several)"
_BOUNDS = {"kappa": (-1, 1), "mcc": (-1, 1), "bias": (-np.inf, np.inf), "drmsep": (-np.inf, np.inf)}


@dataclass(frozen=True, eq=False)
class Predictions:
    """Of the held-out rows, or of the training rows."""

    problem: Problem
    split: np.ndarray  # (m,)
    row: np.ndarray  # (m,)
    value: np.ndarray  # (m,) class codes or values; unused in class modelling
    scores: np.ndarray | None  # (m, g), or (m, modelled classes)
    modelled: tuple[int, ...] = ()

    @property
    def true(self) -> np.ndarray:
        return self.problem.y[self.row]

    def metrics(self, part: np.ndarray) -> tuple[Metrics, Metrics]:
        """Overall and per-class metrics, (parts,), of the predictions that share a number in `part`."""
        classes = self.problem.classes
        if self.scores is None:
            weights = sparse.csr_array((np.ones(len(part)), (part, np.arange(len(part)))))
            return metrics.regression_metrics(self.true, self.value, weights), {}
        if self.modelled:
            return self._acceptance(part, self.scores >= 0)
        counts = metrics.confusion(self.true, self.value, part, len(classes))
        overall = metrics.confusion_metrics(counts) | {"auc": metrics.auc(self.true, self.scores, part)}
        return overall, _named(metrics.class_metrics(counts), classes)

    def _acceptance(self, part: np.ndarray, accepts: np.ndarray) -> tuple[Metrics, Metrics]:
        classes, shape = self.problem.classes, (part.max() + 1, len(self.problem.classes))

        def count(rows: np.ndarray | None) -> np.ndarray:
            return np.bincount(part * shape[1] + self.true, rows, np.prod(shape)).reshape(shape)

        sizes, accepted = count(None), np.stack([count(column) for column in accepts.T], axis=1)
        overall, per_model = metrics.acceptance_metrics(accepted, sizes, np.array(self.modelled))
        for name, rows in (("share_none", accepts.sum(axis=1) == 0), ("share_several", accepts.sum(axis=1) > 1)):
            overall[name] = count(rows).sum(axis=1) / sizes.sum(axis=1)
        foreign = {
            f"specificity/{classes[own]}/{other}": 1 - metrics.ratio(accepted[:, k, code], sizes[:, code])
            for k, own in enumerate(self.modelled)
            for code, other in enumerate(classes)
            if code != own
        }
        return overall, _named(per_model, [classes[own] for own in self.modelled]) | foreign

    def outcomes(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """(m,) what was predicted as codes, and their names: the classes, then "none" and "several"."""
        classes = self.problem.classes
        if not self.modelled or self.scores is None:
            return self.value, classes
        return accepted_as(self.scores, self.modelled, classes)

    def table(self) -> pd.DataFrame:
        problem, (codes, names) = self.problem, self.outcomes()
        columns = {
            "split": self.split,
            "row": self.row,
            "sample": _text(problem.data.samples, self.row),
            "group": problem.groups[self.row],
            "true": _text(problem.classes, self.true) if names else self.true,
            "predicted": _text(names, codes) if names else codes,
        }
        if self.scores is not None:
            scored = [problem.classes[code] for code in self.modelled] or problem.classes
            columns |= {f"score/{name}": column for name, column in zip(scored, self.scores.T, strict=True)}
        return pd.DataFrame(columns)

    def confusion_table(self) -> pd.DataFrame:
        (codes, names), classes = self.outcomes(), self.problem.classes
        counts = metrics.confusion(self.true, codes, np.zeros_like(codes), len(names))[0, : len(classes)]
        true, predicted = np.indices(counts.shape).reshape(2, -1)
        return pd.DataFrame({"true": _text(names, true), "predicted": _text(names, predicted), "count": counts.ravel()})

    def exact_accuracy(self) -> dict[str, float]:
        """The binomial interval and test of one pass, in which a group counts once."""
        problem, scores = self.problem, np.asarray(self.scores)
        _, first, group, sizes = np.unique(problem.groups[self.row], True, True, True)
        if problem.mixed.any() or len(np.unique(self.row)) < len(self.row):
            return dict.fromkeys(("accuracy_ci_low", "accuracy_ci_high", "accuracy_p"), np.nan)
        averaged = np.array([np.bincount(group, column) for column in scores.T]).argmax(axis=0)
        called = np.where(sizes == 1, self.value[first], averaged)
        return metrics.exact_accuracy(metrics.confusion(self.true[first], called, 0 * first, len(problem.classes))[0])


def accepted_as(
    scores: np.ndarray, modelled: tuple[int, ...], classes: tuple[str, ...]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The outcomes of class models with these (m, modelled) scores, as codes and their names."""
    count, best = (scores >= 0).sum(axis=1), np.array(modelled)[scores.argmax(axis=1)]
    codes = np.select([count == 0, count > 1], [len(classes), len(classes) + 1], best)
    return codes, (*classes, NONE, SEVERAL)


def _text(names: object, codes: np.ndarray) -> pd.Series:
    return pd.Series(pd.Series(names).array.take(codes))


def _named(per_class: Metrics, classes: tuple[str, ...] | list[str]) -> Metrics:
    return {f"{name}/{label}": values[:, k] for name, values in per_class.items() for k, label in enumerate(classes)}


def summarize(
    held_out: Predictions, trained: Predictions, splits: Splits
) -> tuple[dict[str, float], pd.DataFrame | None]:
    """The headline metrics and, under repeated splits, each split's."""
    summary: dict[str, float] = {}
    series: Metrics = {}
    for prefix, found, per_pass in (("", held_out, splits.per_pass), ("calibration/", trained, 1)):
        overall, per_class = found.metrics(found.split // per_pass)
        named = overall | per_class
        means = mean_defined(np.array(list(named.values()))).tolist()
        summary |= {prefix + name: mean for name, mean in zip(named, means, strict=True)}
        if "r2" in overall:  # pooled, since a small test set makes it wild
            summary[prefix + "r2"] = float(metrics.regression_metrics(found.true, found.value)["r2"])
        if splits.repeated:
            overall = overall if per_pass == 1 else found.metrics(found.split)[0]
            series |= {prefix + name: values for name, values in overall.items()}
    table = None
    if splits.repeated:
        n_test, n_train = np.bincount(held_out.split), np.bincount(trained.split)
        table = pd.DataFrame({"split": np.arange(len(n_test)), "n_train": n_train, "n_test": n_test} | series)
        summary |= _spread(summary, series, n_test.mean() / n_train.mean(), bool(held_out.problem.classes))
    if "accuracy" in summary:
        one_pass = splits.per_pass == len(splits.tests)
        summary |= held_out.exact_accuracy() if one_pass else {"accuracy_p": np.nan}
    return summary, table


def _spread(summary: dict[str, float], series: Metrics, test_share: float, shares: bool) -> dict[str, float]:
    names = [name for name in series if "/" not in name and name != "r2"]
    values = np.array([series[name] for name in names])
    low, high = metrics.corrected_interval(values, test_share, np.array([summary[name] for name in names]))
    sd = metrics.corrected_error(values, 0) * np.sqrt((~np.isnan(values)).sum(axis=1))
    found: dict[str, float] = {}
    for k, name in enumerate(names):
        ends = np.clip([low[k], high[k]], *_BOUNDS.get(name, (0, 1 if shares else np.inf)))
        found |= {f"{name}_sd": sd[k], f"{name}_ci_low": ends[0], f"{name}_ci_high": ends[1]}
    return found
