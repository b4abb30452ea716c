"""Any scikit-learn estimator as a batched step: one fit per fold and label vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from chemobench.evaluation.pipeline import Step
from chemobench.kernels.matrix import Matrix, item
from chemobench.kernels.training import Batch
from chemobench.methods.base import Prediction
from chemobench.methods.forest import ForestClassifier
from chemobench.methods.selectors import Selection


def fit_each(step: Step, batch: Batch) -> Any:
    X, train = batch.rows.X, batch.rows.train
    folds = X.shape[0] if step.learns == "nothing" else max(X.shape[0], len(train))
    fits = np.empty((folds, len(batch.y) if step.learns == "labels" else X.shape[1]), dtype=object)
    for fold, labels in np.ndindex(fits.shape):
        rows = item(train, fold, 0)[0]
        if labels == 0 or X.shape[1] > 1:
            known = X.item(fold, labels)[rows]
        y = batch.y[labels, rows] if step.learns == "labels" else None
        lone_class = step.axis == "model" and batch.n_classes and y is not None and np.ptp(y) == 0
        estimator = DummyClassifier() if lone_class else clone(step.estimator)
        with config_context(skip_parameter_validation=fold + labels > 0):
            estimator.fit(known.copy(), y)  # some estimators write into their input
        fits[fold, labels] = estimator
    if step.axis == "model":
        return Models(fits, batch.n_classes)
    return _selection(fits, X) if hasattr(step.estimator, "get_support") else Transformers(fits)


def _selection(fits: np.ndarray, X: Matrix) -> Selection:
    passed = np.zeros((*fits.shape, 1, X.shape[-1]), dtype=bool)
    merit = np.zeros(passed.shape)
    for at in np.ndindex(fits.shape):
        used, fit = item(X.used, *at), fits.item(at)
        passed[at][used] = fit.get_support()
        if (scores := np.asarray(getattr(fit, "scores_", ()))).shape == (used.sum(),):
            merit[at][used] = np.nan_to_num(scores)
    return Selection.of(passed, merit, X.used)


def _items(fits: np.ndarray, X: Matrix) -> tuple[tuple[int, ...], Any]:
    shape = np.broadcast_shapes(fits.shape, X.shape[:2])
    return shape, ((at, item(fits, *at), X.item(*at)) for at in np.ndindex(shape))


@dataclass(frozen=True, eq=False)
class Transformers:
    fits: np.ndarray  # (F, B) estimators

    def __call__(self, X: Matrix) -> Matrix:
        shape, items = _items(self.fits, X)
        outputs = [np.asarray(fit.transform(rows), dtype=float) for _, fit, rows in items]
        if not all(np.isfinite(output).all() for output in outputs):
            raise ValueError(
                f"{type(self.fits[0, 0]).__name__} gave NaN or infinity, as it may for a flat row."
            )
        widths = np.array([output.shape[1] for output in outputs])
        values = np.zeros((len(outputs), X.shape[2], widths.max()))
        for slot, output in zip(values, outputs, strict=True):
            slot[:, : output.shape[1]] = output
        mask = np.arange(widths.max()) < widths.reshape(*shape, 1, 1)
        return Matrix.of(values.reshape(*shape, *values.shape[1:]), None if mask.all() else mask)


@dataclass(frozen=True, eq=False)
class Models:
    fits: np.ndarray  # (F, B) estimators
    n_classes: int

    def predict(self, X: Matrix, scores: bool = True) -> Prediction:
        shape, items = _items(self.fits, X)
        value = np.empty((*shape, X.shape[2]), dtype=int if self.n_classes else float)
        table = np.empty((*shape, self.n_classes, X.shape[2])) if scores and self.n_classes else None
        for at, fit, rows in items:
            if table is not None:
                table[at] = self._scores(fit, rows)
            if table is not None and isinstance(fit, ForestClassifier):  # too dear to ask twice
                value[at] = table[at].argmax(axis=0)
            else:
                value[at] = np.ravel(fit.predict(rows))
        return Prediction(value, table)

    def _scores(self, fit: Any, rows: np.ndarray) -> np.ndarray:
        """(g, m). A class that the fit never saw gets the lowest score."""
        if hasattr(fit, "predict_proba"):
            found, lowest = fit.predict_proba(rows).T, 0.0
        elif hasattr(fit, "decision_function"):
            found, lowest = fit.decision_function(rows).T, -np.inf
            found = np.array([-found, found]) if found.ndim == 1 else found
        else:
            return np.arange(self.n_classes)[:, None] == np.ravel(fit.predict(rows))
        table = np.full((self.n_classes, len(rows)), lowest)
        table[getattr(fit, "classes_", slice(None))] = found
        return table
