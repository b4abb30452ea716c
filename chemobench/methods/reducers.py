"""Reducers that ignore the labels: PCA, and RDA on a block of reference chemistry."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from chemobench.kernels import pca, rda
from chemobench.kernels.linear import Linear
from chemobench.kernels.matrix import inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Projection, Transformer, whole


class Reducer(ClassNamePrefixFeaturesOutMixin, Transformer):
    """A transformer whose fitted step is a Projection."""

    def component_count(self, batch: Batch) -> np.ndarray:
        return self.fit_batch(batch).kept.sum(axis=-1, keepdims=True)

    def _expose(self, batch: Batch) -> None:
        self.n_components_ = self._n_features_out = int(self.model_.kept.sum())
        self.components_ = self.model_.linear.coef[0, 0, : self.n_components_]


def _projection(batch: Batch, directions: np.ndarray, kept: np.ndarray) -> Projection:
    kept = kept | (np.arange(kept.shape[-1]) == 0)  # a column of zeros, where there is no variance at all
    count = kept.sum(axis=-1).max()
    return Projection(Linear.about(batch.rows.mean, directions[:, :, :count]), kept[..., :count])


class PCA(Reducer):
    """Principal component scores, as from R's prcomp.

    `n_components` is a count, a share of the variance to reach, or "kaiser": the components whose eigenvalue
    is above the variables' mean variance, which is 1 for autoscaled data. It is capped at the rank.
    """

    learns = "rows"

    def __init__(self, n_components: int | float | str = 3) -> None:
        self.n_components = n_components

    def fit_batch(self, batch: Batch) -> Projection:
        rows, wanted = batch.rows, self.n_components
        if wanted != "kaiser" and not (isinstance(wanted, float) and 0 < wanted < 1):
            squares, directions = pca.leading(rows, whole("n_components", wanted, ", a share below 1 or kaiser"))
            return _projection(batch, directions, squares > 0)
        squares, total = pca.basis(rows).squares, rows.squares.sum(axis=-1, keepdims=True)
        if wanted == "kaiser":
            kept = squares * (rows.squares > 0).sum(axis=-1, keepdims=True) > total
        else:
            kept = (squares.cumsum(axis=-1) - squares < wanted * total) & (squares > 0)
        directions = pca.basis(rows).to_variables(np.eye(max(1, kept.sum(axis=-1).max()))[None, None])
        return _projection(batch, directions * pca.signs(directions), kept)

    def _expose(self, batch: Batch) -> None:
        super()._expose(batch)
        squares = (self.model_.linear(batch.rows.X)[0, 0] ** 2).sum(axis=1)
        self.mean_ = batch.rows.mean[0, 0, 0]
        self.explained_variance_ = squares * inverse(batch.rows.count.ravel() - 1)
        self.explained_variance_ratio_ = squares * inverse(batch.rows.squares.sum(keepdims=True).ravel())


class RDA(Reducer):
    """Redundancy analysis: the standardised reference block is regressed on `n_pcs` principal components.

    The scores are the leading axes of that fit as linear combinations of X (vegan's `lc`), so a new row needs
    no reference chemistry. `shuffle` mismatches the training rows' reference values, as a control.
    """

    learns = "rows"
    needs = "reference"

    def __init__(self, n_components: int = 3, n_pcs: int = 10, shuffle: bool = False, random_state: int | None = 0):
        self.n_components = n_components
        self.n_pcs = n_pcs
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, reference: Any = None) -> Self:
        """The (n, r) block is `reference`, or else `y`."""
        if reference is None:
            X, reference = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        else:
            X = validate_data(self, X, dtype=np.float64)
        block = check_array(reference, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan")
        check_consistent_length(X, block)
        return self._fit(Batch.single(X, reference=block.reshape(len(X), -1)))

    def redundancy(self, batch: Batch) -> rda.Redundancy:
        block = np.asarray(batch.reference)
        if self.shuffle:
            keys = np.random.default_rng(self.random_state).permutation(len(block))
            folds = np.tile(block, (len(batch.rows.train), 1, 1, 1))
            for fold, train in zip(folds, batch.rows.train[:, 0, 0], strict=True):
                fold[0, train] = block[train][np.argsort(keys[train])]
            block = folds
        return rda.redundancy(batch.rows, block, whole("n_pcs", self.n_pcs))

    def fit_batch(self, batch: Batch) -> Projection:
        found, count = self.redundancy(batch), whole("n_components", self.n_components)
        return _projection(batch, found.directions, found.singular.swapaxes(-1, -2)[..., :count] > 0)

    def _expose(self, batch: Batch) -> None:
        super()._expose(batch)
        found = self.redundancy(batch)
        self.eigenvalues_ = found.singular.ravel() ** 2 * inverse(batch.rows.count.ravel() - 1)
        self.reference_weights_ = found.reference_weights[0, 0].T
        self.component_weights_ = found.component_weights[0, 0].T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
