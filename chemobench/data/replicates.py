"""Which rows are one piece of evidence."""

from hashlib import blake2b

import numpy as np


def _bits(values: np.ndarray) -> np.ndarray:
    """Equal numbers get equal bits, -0.0 and every NaN included."""
    return np.ascontiguousarray(np.where(np.isnan(values), np.nan, values + 0.0)).view(np.uint64)


def row_digest(row: np.ndarray) -> bytes:
    return blake2b(_bits(row).data, digest_size=16).digest()


def first_identical(X: np.ndarray) -> np.ndarray:
    """(n,) for each row of X (n, p), the first row with the same values."""
    # A few columns tell nearly all rows apart, so only the rest are read in full.
    probe = _bits(X[:, :: max(1, X.shape[1] // 16)])
    weights = np.random.default_rng(0).integers(2**63, size=probe.shape[1], dtype=np.uint64) | np.uint64(1)
    _, which, count = np.unique((probe ^ (probe >> 32)) @ weights, return_inverse=True, return_counts=True)
    first = np.arange(len(X))
    seen: dict[bytes, int] = {}
    for row in np.flatnonzero(count[which] > 1).tolist():
        first[row] = seen.setdefault(row_digest(X[row]), row)
    return first


def name_codes(names: np.ndarray) -> np.ndarray:
    """(n,) integers from 0, equal where the names are. A row without a name stands alone."""
    codes = np.unique(names, return_inverse=True)[1]
    codes = np.where(names == "", len(names) + np.arange(len(names)), codes)
    return np.unique(codes, return_inverse=True)[1]


def join_identical(codes: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Merge the groups (n,) that are linked, however indirectly, by identical rows of X (n, p)."""
    twins = codes[first_identical(X)]
    root = np.arange(len(codes))
    while (apart := root[codes] != root[twins]).any():
        a, b = root[codes[apart]], root[twins[apart]]
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while (root != root[root]).any():
            root = root[root]
    return np.unique(root[codes], return_inverse=True)[1]
