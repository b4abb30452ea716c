"""Which rows each split holds out. A row trains unless a row of its group is held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chemobench.evaluation.problem import digest
from chemobench.evaluation.seeds import stream

_BLIND_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Splits:
    tests: tuple[np.ndarray, ...]  # each split's held-out rows
    per_pass: int  # splits whose predictions are pooled into one score
    random: bool = False  # whether they are random resamples, which the corrected t-test is made for
    leave_one_out: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, fold: np.ndarray, **details: object) -> "Splits":
        """One pass, from each row's fold number."""
        tests = tuple(np.split(np.argsort(fold, kind="stable"), np.cumsum(np.bincount(fold))[:-1]))
        return cls(tests, len(tests), **details)  # type: ignore[arg-type]

    @property
    def repeated(self) -> bool:
        return self.random and len(self.tests) > 1

    @cached_property
    def digest(self) -> str:
        return digest(np.concatenate(self.tests), [len(test) for test in self.tests], self.per_pass)


@dataclass(frozen=True, eq=False)
class Folds:
    """A batch of splits, as arrays."""

    train: np.ndarray  # (F, n) bool
    test: np.ndarray  # (F, m) row numbers, padded to one length
    valid: np.ndarray  # (F, m) bool: False for the padding

    @classmethod
    def of(cls, tests: Sequence[np.ndarray], groups: np.ndarray) -> "Folds":
        sizes = np.array([len(test) for test in tests])
        valid = np.arange(sizes.max()) < sizes[:, None]
        test = np.zeros(valid.shape, dtype=int)
        test[valid] = np.concatenate(tests)
        held = np.zeros((len(tests), groups.max() + 1), dtype=bool)
        held[np.nonzero(valid)[0], groups[test[valid]]] = True
        return cls(~held[:, groups], test, valid)

    @classmethod
    def whole(cls, n: int) -> "Folds":
        """One fit on all rows, which predicts them."""
        everything = np.ones((1, n), dtype=bool)
        return cls(everything, np.arange(n)[None], everything)

    @classmethod
    def joined(cls, batches: Sequence["Folds"]) -> "Folds":
        width = max(batch.test.shape[1] for batch in batches)

        def padded(name: str) -> np.ndarray:
            return np.concatenate([np.pad(getattr(b, name), [(0, 0), (0, width - b.test.shape[1])]) for b in batches])

        return cls(np.concatenate([batch.train for batch in batches]), padded("test"), padded("valid"))

    def within(self, rows: np.ndarray) -> "Folds":
        """The same folds, trained on these (n,) rows only."""
        return Folds(self.train & rows, self.test, self.valid)


def folds_at_once(values: int) -> int:
    """The most folds in a batch, each of which may get its own copy of so many values."""
    return max(1, min(128, 24_000_000 // values))


def _dealt(groups: np.ndarray, order: np.ndarray, folds: int) -> np.ndarray:
    """Each row's fold, when its group is dealt like a card from the shuffled `order` of all groups."""
    present = order[np.isin(order, groups)]
    fold = np.empty(len(order), dtype=int)
    fold[present] = np.arange(len(present)) % folds
    return fold[groups]


def blind(validation: Splits, groups: np.ndarray, seed: int) -> Splits:
    """The folds of the permutation test, which must not depend on the labels."""
    if validation.leave_one_out:
        return validation
    return Splits.of(_dealt(groups, stream(seed, "blind folds").permutation(groups.max() + 1), _BLIND_FOLDS))


def inner(train: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> Folds:
    """Label-blind folds of one split's (n,) training rows, for tuning."""
    rows = np.flatnonzero(train)
    fold = _dealt(groups[rows], stream(seed, "inner folds").permutation(groups.max() + 1), folds)
    return Folds.of([rows[test] for test in Splits.of(fold).tests], groups).within(train)
