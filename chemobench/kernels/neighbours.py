"""Nearest neighbours, which ignore the labels and so are found once per fold."""

import numpy as np

from chemobench.kernels.matrix import Matrix, dot, product

_DISTANCES = 1 << 21  # held at once


def nearest(known: Matrix, train: np.ndarray, X: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers and Euclidean distances, (F, B, m, count), of the training rows nearest to X's rows.

    Both matrices are centred alike. Of equally distant rows the first comes first.
    """
    rows, queries = known.dense(), X.dense()
    lengths = np.where(train, dot(rows, rows).swapaxes(-1, -2), np.inf)
    step = max(1, _DISTANCES // lengths.size)
    found, squares = [], []
    for start in range(0, queries.shape[2], step):
        part = queries[:, :, start : start + step]
        ranking = product(-2 * part, rows.swapaxes(-1, -2)) + lengths
        for _ in range(count):  # a few passes of argmin beat a partition, and keep ties in order
            best = ranking.argmin(axis=-1, keepdims=True)
            found.append(best)
            squares.append(np.take_along_axis(ranking, best, axis=-1) + dot(part, part))
            np.put_along_axis(ranking, best, np.inf, axis=-1)

    def joined(parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([np.concatenate(parts[k::count], axis=2) for k in range(count)], axis=-1)

    squared = joined(squares)
    # What is left of a zero distance after the subtraction.
    rounding = 1e-14 * dot(queries, queries)
    return joined(found), np.sqrt(np.where(squared > rounding, squared, 0))
