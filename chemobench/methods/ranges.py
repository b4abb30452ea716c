"""Keeping or dropping stretches of a spectrum."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from chemobench.data.dataset import Dataset
from chemobench.errors import InputError, NotApplicable
from chemobench.kernels.training import Batch
from chemobench.methods.base import one_of
from chemobench.methods.selectors import Selection, Selector


class RangeCut(Selector):
    """Keeps the variables "inside" or "outside" the range from `start` to `end`, both included.

    Either end may come first, and one that is None is open. Lists of ends give several ranges. `positions` are the
    variables' wavelengths or wavenumbers, which a sweep takes from the data; by default, their numbers from 0.
    """

    learns = "nothing"
    needs = "spectrum"

    def __init__(self, start: Any = None, end: Any = None, keep: str = "inside", positions: Any = None) -> None:
        self.start = start
        self.end = end
        self.keep = keep
        self.positions = positions

    def for_data(self, data: Dataset) -> Self:
        self._kept(data.axis)  # so that a range beside the axis is refused before any work
        return clone(self).set_params(positions=data.axis)

    def _kept(self, positions: np.ndarray) -> np.ndarray:
        ends = (-np.inf if self.start is None else self.start, np.inf if self.end is None else self.end)
        try:
            low, high = np.sort(np.array([np.ravel(end) for end in ends], dtype=float), axis=0)[..., None]
        except ValueError:
            raise InputError(f"start and end must be numbers, or lists of one length, not {ends}.") from None
        inside = ((low <= positions) & (positions <= high)).any(axis=0)
        kept = inside if one_of("keep", self.keep, "inside", "outside") == "inside" else ~inside
        if not kept.any():
            raise NotApplicable(
                f"The cut leaves no variable: the axis runs from {positions.min():g} to {positions.max():g}."
            )
        return kept

    def fit_batch(self, batch: Batch) -> Selection:
        width = batch.rows.X.shape[-1]
        positions = np.arange(width) if self.positions is None else np.asarray(self.positions)
        if len(positions) != width:
            raise NotApplicable("A cut needs the whole axis. For several ranges, give one cut lists of ends.")
        return Selection(self._kept(positions)[None, None, None], np.zeros((1, 1, 1, 1), dtype=bool))
