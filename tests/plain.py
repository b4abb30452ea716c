"""The slow, obvious version of each batched method: one fit at a time, straight from its definition.

Each takes training rows, their labels and new rows.
"""

import numpy as np
from scipy import special, stats
from sklearn.covariance import ledoit_wolf_shrinkage


def autoscale(train, new):
    sd = np.where(np.ptp(train, axis=0) > 0, train.std(axis=0, ddof=1), np.inf)
    return (train - train.mean(axis=0)) / sd, (new - train.mean(axis=0)) / sd


def pca(train, new, k):
    mean = train.mean(axis=0)
    axes = np.linalg.svd(train - mean, full_matrices=False)[2][: min(k, np.linalg.matrix_rank(train - mean, 1e-9))]
    axes *= np.sign(axes[np.arange(len(axes)), abs(axes).argmax(axis=1)])[:, None]
    return (train - mean) @ axes.T, (new - mean) @ axes.T


def rda(train, new, block, k, n_pcs):
    train, new = pca(train, new, n_pcs)
    coef = np.linalg.lstsq(train, autoscale(block, block)[0])[0]
    _, singular, axes = np.linalg.svd(train @ coef, full_matrices=False)
    weights = (coef @ axes.T / singular)[:, : min(k, train.shape[1])]
    return train @ weights, new @ weights


def nipals(X, Y, k):
    """Weights, rotations, Y loadings and scores of PLS2 by deflation, on X and Y as they are."""
    k, found = min(k, np.linalg.matrix_rank(X, 1e-9)), []
    for _ in range(k):
        w = np.linalg.svd(X.T @ Y, full_matrices=False)[0][:, 0]
        t = X @ w
        p, q = X.T @ t / (t @ t), Y.T @ t / (t @ t)
        X, Y = X - np.outer(t, p), Y - np.outer(t, q)
        found.append((w, p, q, t))
    W, P, Q, T = (np.column_stack(part) for part in zip(*found, strict=True))
    return W, W @ np.linalg.inv(P.T @ W), Q, T


def pls(train, Y, new, k):
    _, R, Q, _ = nipals(train - train.mean(axis=0), Y - Y.mean(axis=0), k)
    return (new - train.mean(axis=0)) @ R @ Q.T + Y.mean(axis=0)


def pls_scores(train, Y, new, k):
    R = nipals(train - train.mean(axis=0), Y - Y.mean(axis=0), k)[1]
    return (train - train.mean(axis=0)) @ R, (new - train.mean(axis=0)) @ R


def plsda_weighted(train, y, new, g, k):
    weights, Y = 1 / np.bincount(y)[y], np.eye(g)[y]
    mean, y_mean = np.average(train, 0, weights), np.average(Y, 0, weights)
    sd = np.where(np.ptp(train, axis=0) > 0, np.sqrt(np.average((train - mean) ** 2, 0, weights)), np.inf)
    _, R, Q, _ = nipals((train - mean) / sd, Y - y_mean, k)
    return (new - mean) / sd @ R @ Q.T + y_mean


def lda(train, y, new, g, shrink=False):
    present = np.unique(y)
    means = np.array([train[y == code].mean(axis=0) for code in present])
    residuals = train - means[np.searchsorted(present, y)]
    pooled = residuals.T @ residuals / (len(y) - len(present))
    if shrink:
        varies = np.ptp(train, axis=0) > 0
        share = ledoit_wolf_shrinkage(residuals[:, varies], assume_centered=True)
        pooled = (1 - share) * pooled + share * np.trace(pooled) / varies.sum() * np.eye(len(pooled))
    coef = means @ np.linalg.pinv(pooled, rcond=1e-11, hermitian=True)
    scores = np.full((len(new), g), -np.inf)
    scores[:, present] = new @ coef.T - (coef * means).sum(axis=1) / 2 + np.log(np.bincount(y)[present])
    return special.softmax(scores, axis=1)


def knn(train, y, new, g, k=5):
    nearest = np.argsort(((new[:, None] - train) ** 2).sum(axis=2), axis=1, kind="stable")[:, :k]
    return np.eye(g)[y[nearest]].mean(axis=1)


def anova(train, y, alpha=0.05):
    varies = np.flatnonzero(np.ptp(train, axis=0) > 0)
    p = stats.f_oneway(*(train[y == code][:, varies] for code in np.unique(y))).pvalue
    return varies[p < alpha] if (p < alpha).any() else varies[[p.round(12).argmin()]]


def wilks(X, y):
    if not X.shape[1]:
        return 1.0
    within = X - np.array([X[y == code].mean(axis=0) for code in y])
    total = X - X.mean(axis=0)
    return np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total)


def drop_one(train, y, alpha=0.05):
    kept, g = list(range(train.shape[1])), len(np.unique(y))
    while len(kept) > 1:
        partial = np.array([wilks(train[:, kept], y) / wilks(train[:, [k for k in kept if k != j]], y) for j in kept])
        df = len(y) - g - len(kept) + 1
        if stats.f.sf((1 - partial.max()) / partial.max() * df / (g - 1), g - 1, df) < alpha:
            break
        kept.pop(partial.argmax())
    return np.array(kept)


def balanced_accuracy(true, predicted):
    return np.mean([np.mean(predicted[true == code] == code) for code in np.unique(true)])
