"""Any scikit-learn estimator as a batched step: one fit per fold and label vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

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
    own_folds = _cv_parameters(step.estimator)
    for fold, labels in np.ndindex(fits.shape):
        rows = item(train, fold, 0)[0]
        if labels == 0 or X.shape[1] > 1:
            known = X.item(fold, labels)[rows]
        y = batch.y[labels, rows] if step.learns == "labels" else None
        lone_class = step.axis == "model" and batch.n_classes and y is not None and np.ptp(y) == 0
        estimator = DummyClassifier() if lone_class else clone(step.estimator)
        if own_folds and not lone_class and batch.groups is not None:
            _keep_groups(estimator, own_folds, known, y, batch.groups[rows], bool(batch.n_classes))
        with config_context(skip_parameter_validation=fold + labels > 0):
            estimator.fit(known.copy(), y)  # some estimators write into their input
        fits[fold, labels] = estimator
    if step.axis == "model":
        return Models(fits, batch.n_classes)
    if hasattr(step.estimator, "get_support"):
        return _selection(fits, X)
    return Transformers(fits, _reorders(fits[0, 0]))


def _cv_parameters(estimator: Any) -> dict[str, Any]:
    """The `cv` of a search or the like, also as a step of a scikit-learn Pipeline, unless its folds are given."""
    names = ["cv", *(f"{name}__cv" for name, _ in getattr(estimator, "steps", ()))]
    found = {name: cv for name, cv in estimator.get_params().items() if name in names}
    return {name: cv for name, cv in found.items() if cv is None or isinstance(cv, int) or hasattr(cv, "split")}


def _keep_groups(estimator: Any, cvs: dict[str, Any], X: Any, y: Any, groups: np.ndarray, classes: bool) -> None:
    """An estimator's own cross-validation must keep replicates together too."""
    count = len(np.unique(groups))
    for name, cv in cvs.items():
        if "Group" not in type(cv).__name__:
            if count == len(groups):
                continue
            folds = min(count, cv if isinstance(cv, int) else 5 if cv is None else cv.get_n_splits(X, y))
            cv = (StratifiedGroupKFold if classes and y is not None and folds < count else GroupKFold)(folds)
        estimator.set_params(**{name: list(cv.split(X, y, groups))})


def _reorders(fit: Any) -> bool:
    """Whether a transformer says that its columns are not its input's, in their order."""
    try:
        names = [f"x{j}" for j in range(fit.n_features_in_)]
        return list(fit.get_feature_names_out()) != names
    except AttributeError:
        return False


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
    reorders: bool = False

    def __call__(self, X: Matrix) -> Matrix:
        shape, items = _items(self.fits, X)
        outputs = [fit.transform(rows) for _, fit, rows in items]
        outputs = [np.asarray(one.toarray() if sparse.issparse(one) else one, dtype=float) for one in outputs]
        if not all(np.isfinite(output).all() for output in outputs):
            raise ValueError(f"{type(self.fits[0, 0]).__name__} gave NaN or infinity, as it may for a flat row.")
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
                value[at] = self._checked(np.ravel(fit.predict(rows)))
        return Prediction(value, table)

    def _checked(self, predicted: np.ndarray) -> np.ndarray:
        if self.n_classes and not set(predicted.tolist()) <= set(range(self.n_classes)):
            raise ValueError("The classifier predicted something that is none of the classes it was fitted on.")
        if not np.isfinite(predicted).all():
            raise ValueError("The model predicted NaN or infinity.")
        return predicted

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
