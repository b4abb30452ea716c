"""Every use of chance has its own stream, so that turning one on never changes another."""

from typing import Literal

import numpy as np

Purpose = Literal["splits", "blind folds", "inner folds", "permutations", "importance", "candidates"]
_STREAMS: tuple[Purpose, ...] = ("splits", "blind folds", "inner folds", "permutations", "importance", "candidates")


def stream(seed: int, purpose: Purpose, skip: int = 0) -> np.random.Generator:
    """The generator for one purpose, as it stands after `skip` uniform draws."""
    return np.random.Generator(np.random.PCG64([seed, _STREAMS.index(purpose)]).advance(skip))
