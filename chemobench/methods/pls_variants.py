"""Orthogonal and sparse PLS-DA, both on the one PLS recursion."""

import numpy as np

from chemobench.kernels import pca, pls, relevance
from chemobench.kernels.matrix import inverse
from chemobench.kernels.training import Batch
from chemobench.methods.base import Description, whole
from chemobench.methods.pls import PLSDA


class OPLSDA(PLSDA):
    """OPLS-DA (Trygg and Wold 2002): g - 1 predictive components, after `n_orthogonal` that ignore the classes.

    It predicts exactly as PLS-DA with as many components in all, and so is fitted as that. Only the scores are
    rotated: `x_scores_`, `x_weights_` and `x_loadings_` hold the predictive components, then the orthogonal ones.
    """

    balanced = False
    n_components = None  # it follows from the classes

    def __init__(self, n_orthogonal: int = 1) -> None:
        self.n_orthogonal = n_orthogonal

    def _path(self, batch: Batch) -> tuple[pls.Path, int]:
        wanted = max(batch.n_classes - 1, 1) + whole("n_orthogonal", self.n_orthogonal)
        return pls.path(batch), min(wanted, *batch.rows.X.shape[2:])

    def _rotated(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, int]:
        """Weights (p, a) and scores (n, a) of a fit on all rows, and how many of them are predictive."""
        path, count = self._path(batch)[0], max(1, self.component_count(batch).item())
        X, Y = batch.rows.zeroed()[0, 0], (path.contrasts @ batch.Y)[0, 0].T
        weights, predictive = path.in_variables(path.stacked("weight", count))[0, 0].T, min(Y.shape[1], count)
        # Within the weights' span, whatever is orthogonal to X'Y gives scores that are orthogonal to Y.
        weights = weights @ np.linalg.qr((X @ weights).T @ Y, mode="complete")[0]
        weights = weights * pca.signs(weights.T).T
        # Deflation takes the orthogonal components first.
        unit, triangle = np.linalg.qr(np.roll(X @ weights, -predictive, axis=1))
        return weights, np.roll(unit * np.diag(triangle), predictive, axis=1), predictive

    def describe(self, batch: Batch) -> Description:
        _, scores, predictive = self._rotated(batch)
        names = [f"P{k + 1}" if k < predictive else f"O{k - predictive + 1}" for k in range(scores.shape[1])]
        unit = scores * inverse(np.linalg.norm(scores, axis=0))
        blocks = {"r2x": batch.rows.zeroed()[0, 0], "r2y": (batch.Y - batch.y_mean)[0, 0].T}
        return Description(
            dict(zip(names, scores.T, strict=True)),
            {
                name: ((unit.T @ block) ** 2).sum(axis=1) * inverse(np.sum(block**2, keepdims=True)[0])
                for name, block in blocks.items()
            },
        )

    def _expose(self, batch: Batch) -> None:
        super()._expose(batch)
        self.x_weights_, self.x_scores_, self.n_predictive_ = self._rotated(batch)
        self.x_loadings_ = batch.rows.zeroed()[0, 0].T @ self.x_scores_ * inverse((self.x_scores_**2).sum(axis=0))
        self.r2x_, self.r2y_ = self.describe(batch).components.values()


class SparsePLSDA(PLSDA):
    """Sparse PLS-DA (Lê Cao et al. 2011): soft thresholding leaves each component `keep` variables.

    `keep` is a count or, as a float, a share. Y is not scaled, and the largest prediction wins, as in PLSDA.
    """

    def __init__(self, n_components: int | None = None, keep: int | float = 0.25) -> None:
        self.n_components = n_components
        self.keep = keep

    @property
    def scales_per_label(self) -> bool:
        return True

    def _path(self, batch: Batch) -> tuple[pls.Path, int]:
        is_share = isinstance(self.keep, float) and 0 < self.keep <= 1
        keep = self.keep if is_share else whole("keep", self.keep, ", or a share up to 1.0")
        wanted = max(batch.n_classes - 1, 2) if self.n_components is None else self.n_components
        return relevance.sparse_path(batch, keep), min(whole("n_components", wanted), *batch.rows.X.shape[2:])
