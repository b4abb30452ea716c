"""PCA and RDA of all rows, for looking at the data. Nothing here is a prediction."""

from dataclasses import dataclass

import numpy as np

from chemobench.errors import NotApplicable
from chemobench.evaluation.metrics import ratio
from chemobench.evaluation.permutation import p_value
from chemobench.kernels import pca
from chemobench.kernels.training import Batch
from chemobench.methods.reducers import PCA, RDA

_PERMUTATIONS_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Components:
    eigenvalues: np.ndarray  # (r,) all that are above zero
    kaiser: int  # how many are above the variables' mean variance
    threshold: float  # that variance: 1 after autoscaling
    scores: np.ndarray  # (n, k)
    eigenvectors: np.ndarray  # (p, k)
    correlations: np.ndarray  # (p, k) of each variable with each component


def principal_components(X: np.ndarray, count: int = 3) -> Components:
    batch = Batch.single(X)
    squares, sd = pca.basis(batch.rows).squares.ravel(), batch.rows.sd.ravel()
    if not sd.any():
        raise NotApplicable("No variable varies.")
    eigenvalues, threshold = squares[squares > 0] / (len(X) - 1), float(np.mean(sd[sd > 0] ** 2))
    fit = PCA(count).fit(X)
    vectors = fit.components_.T
    correlations = ratio(vectors * np.sqrt(fit.explained_variance_), sd[:, None])
    kaiser = int((eigenvalues > threshold).sum())
    return Components(eigenvalues, kaiser, threshold, fit.transform(X), vectors, correlations)


@dataclass(frozen=True, eq=False)
class Redundancy:
    eigenvalues: np.ndarray  # (a,) of the constrained axes
    total: float  # the variance of the standardised reference block
    n_pcs: int
    adjusted_r2: float
    F: float
    p: float
    sites: np.ndarray  # (n, a) vegan's `lc` scores in scaling 2, from the variables alone
    responses: np.ndarray  # (r, a) the reference columns in scaling 2
    predictors: np.ndarray  # (k, a) each principal component's correlation with each axis

    @property
    def r2(self) -> float:
        """The redundancy index: the share of the reference block's variance that the components explain."""
        return float(self.eigenvalues.sum() / self.total)


def redundancy(
    X: np.ndarray, reference: np.ndarray, groups: np.ndarray, n_pcs: int = 10, permutations: int = 999, seed: int = 42
) -> Redundancy:
    """RDA of an (n, r) block on X's first components. Adjusted R², F and p are those of the groups' means."""
    batch, n = Batch.single(X, reference=reference), len(X)
    found = RDA(n_pcs=n_pcs).redundancy(batch)
    axes = found.singular.ravel() > 0
    if not axes.any():
        raise NotApplicable("The variables explain none of the reference chemistry.")
    squares, directions = pca.leading(batch.rows, n_pcs)
    real, centred, block = squares.ravel() > 0, X - X.mean(axis=0), found.block[0, 0]
    eigenvalues, total = found.singular.ravel()[axes] ** 2 / (n - 1), (block**2).sum() / (n - 1)
    adjusted_r2, F, p = _test(centred @ directions[0, 0, real].T, block, groups, permutations, seed)
    constant = ((n - 1) * total) ** 0.25
    return Redundancy(
        eigenvalues,
        total,
        int(real.sum()),
        adjusted_r2=adjusted_r2,
        F=F,
        p=p,
        sites=centred @ found.directions[0, 0, axes].T * constant,
        responses=found.reference_weights[0, 0, axes].T * np.sqrt(eigenvalues / total) * constant,
        predictors=found.component_weights[0, 0, axes].T[real],
    )


def _test(
    scores: np.ndarray, block: np.ndarray, groups: np.ndarray, permutations: int, seed: int
) -> tuple[float, float, float]:
    """Adjusted R², pseudo-F and p. Replicates are averaged first: only whole samples can be exchanged."""
    sizes, k = np.bincount(groups), scores.shape[1]
    if (spare := len(sizes) - k - 1) < 1:
        return np.nan, np.nan, np.nan
    means = (np.array([np.bincount(groups, column) / sizes for column in part.T]).T for part in (scores, block))
    scores, block = (part - part.mean(axis=0) for part in means)
    basis, rows = np.linalg.qr(scores)[0].T, np.arange(len(sizes))
    shuffled = np.random.default_rng(seed).permuted(np.tile(rows, (permutations, 1)), axis=1)
    orders = np.array_split(np.vstack([rows, shuffled]), 1 + permutations // _PERMUTATIONS_AT_ONCE)
    explained = np.concatenate([((basis @ block[some]) ** 2).sum(axis=(1, 2)) for some in orders])
    r2 = float(ratio(explained[0], (block**2).sum()))
    F = float(ratio(r2 / k * spare, max(1 - r2, 0)))
    return 1 - (1 - r2) * (len(sizes) - 1) / spare, F, p_value(explained) if permutations else np.nan
