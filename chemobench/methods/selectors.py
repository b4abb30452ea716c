"""Variable selectors. One that would keep nothing keeps its best variable, and says that it fell back."""

from dataclasses import dataclass

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from chemobench.errors import InputError
from chemobench.kernels import pca, univariate
from chemobench.kernels.matrix import Matrix, inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Transformer, one_of, share, whole
from chemobench.methods.linear import require_rows


@dataclass(frozen=True, eq=False)
class Selection:
    mask: np.ndarray  # (F, B, 1, p) bool
    fell_back: np.ndarray  # (F, B, 1, 1) bool

    @classmethod
    def of(cls, passed: np.ndarray, merit: np.ndarray, used: np.ndarray) -> "Selection":
        """The `used` variables that passed, or else the one of most merit."""
        passed = passed & used
        empty = ~passed.any(axis=-1, keepdims=True)
        return cls(passed | (empty & best(merit, used)), empty)

    def __call__(self, X: Matrix) -> Matrix:
        return X.select(self.mask)


def best(merit: np.ndarray, used: np.ndarray, count: np.ndarray | int = 1) -> np.ndarray:
    """The mask of the `count` used variables of most merit."""
    merit = np.where(used, merit, -np.inf)
    if np.all(count == 1):
        return np.arange(merit.shape[-1]) == merit.argmax(axis=-1, keepdims=True)
    return used & (np.argsort(-merit, axis=-1, kind="stable").argsort(axis=-1) < count)


class Selector(SelectorMixin, Transformer):
    """A transformer whose fitted step is a Selection."""

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.mask[0, 0, 0]


class ANOVASelector(Selector):
    """Variables whose one-way ANOVA (Student's t for two classes, correlation for a number) has p < `alpha`.

    With `k`, the k variables of largest F instead.
    """

    reads_masks = True

    def __init__(self, alpha: float = 0.05, k: int | None = None) -> None:
        self.alpha = alpha
        self.k = k

    def fit_batch(self, batch: Batch) -> Selection:
        explained, used = univariate.explained_share(batch), batch.rows.X.used
        if self.k is not None:
            return Selection.of(best(explained, used, whole("k", self.k)), explained, used)
        needed = univariate.critical_share(*univariate.degrees_of_freedom(batch), share("alpha", self.alpha))
        return Selection.of(explained > needed, explained, used)


class LoadingSelector(Selector):
    """Variables with a loading above `threshold` on one of the standardised data's first components.

    `loading` is the variable's "correlation" with the component, or its entry in the unit "eigenvector".
    A target with fewer than `min_classes` classes keeps every variable.
    """

    learns = "rows"

    def __init__(
        self, threshold: float = 0.4, n_components: int = 2, loading: str = "correlation", min_classes: int = 0
    ) -> None:
        self.threshold = threshold
        self.n_components = n_components
        self.loading = loading
        self.min_classes = min_classes

    def fit_batch(self, batch: Batch) -> Selection:
        rows = batch.rows
        squares, loadings = pca.leading(rows.standardized, whole("n_components", self.n_components))
        if one_of("loading", self.loading, "correlation", "eigenvector") == "correlation":
            loadings = loadings * np.sqrt(squares * inverse(rows.count - 1)).swapaxes(-1, -2)
        largest = abs(loadings).max(axis=2, keepdims=True)
        passed = (largest > share("threshold", self.threshold)) | (0 < batch.n_classes < self.min_classes)
        return Selection.of(passed, largest, rows.X.used)


def _correlations(batch: Batch) -> np.ndarray:
    return batch.rows.standardized.scatter() * inverse(batch.rows.count - 1)


class DropOneSelector(Selector):
    """Backward removal by partial Wilks' lambda, until every variable left adds something at p < `alpha`.

    With more than n - g variables it starts from the n - g of largest F.
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def fit_batch(self, batch: Batch) -> Selection:
        model, residual = univariate.degrees_of_freedom(batch)
        alone = univariate.explained_share(batch)
        start = best(alone, batch.rows.X.used & (batch.rows.squares > 0), np.maximum(residual, 1))
        columns = np.argsort(~start, axis=-1, kind="stable")[..., : max(1, start.sum(axis=-1).max())]
        few = Batch(batch.rows.viewing(batch.rows.X.gather(columns)), batch.y, batch.n_classes)
        explained, total = univariate.explained_rows(few), _correlations(few)
        used = np.take_along_axis(start, columns, axis=-1)
        inverses = [
            univariate.Inverse(matrix, used) for matrix in (total, total - explained.swapaxes(-1, -2) @ explained)
        ]
        while True:
            gain = 1 - inverses[0].diagonal * inverse(inverses[1].diagonal)
            left = used.sum(axis=-1, keepdims=True)
            passed = gain > univariate.critical_share(model, residual - left + 1, share("alpha", self.alpha))
            weakest = best(-gain, used) & used & ~passed & (left > 1)
            if not weakest.any():
                break
            used = used & ~weakest
            for matrix in inverses:
                matrix.remove(weakest)
        masks = np.zeros((2, *start.shape), dtype=bool)
        np.put_along_axis(masks, columns[None], np.stack([used & passed, used]), axis=-1)
        return Selection.of(masks[0], alone + masks[1], batch.rows.X.used)


class VIFSelector(Selector):
    """Removes the variable of largest variance inflation factor until none is above `threshold`."""

    learns = "rows"

    def __init__(self, threshold: float = 5.0) -> None:
        self.threshold = threshold

    def fit_batch(self, batch: Batch) -> Selection:
        if not isinstance(self.threshold, int | float) or self.threshold <= 1:
            raise InputError(f"threshold must be a number above 1, not {self.threshold!r}.")
        require_rows(batch, np.maximum(batch.rows.count - 1, 1), "The VIF selector", "another selector before it")
        used = batch.rows.X.used & (batch.rows.squares > 0)
        factors = univariate.Inverse(_correlations(batch), used)
        # The last two factors are equal, so rounding must not choose between them.
        while (
            worst := best(factors.diagonal.astype(np.float32), used) & used & (factors.diagonal > self.threshold)
        ).any():
            used = used & ~worst
            factors.remove(worst)
        return Selection.of(used, batch.rows.squares, batch.rows.X.used)
