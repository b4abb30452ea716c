"""The options of the `validation` axis. All keep replicates together, and depend on the data and seed only."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist, squareform

from chemobench.errors import InputError, NotApplicable
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.seeds import stream
from chemobench.evaluation.splits import Splits
from chemobench.kernels.training import Batch
from chemobench.methods.base import whole
from chemobench.methods.scaling import Imputer

_REDRAWS = 200


def _group_means(problem: Problem, values: np.ndarray) -> np.ndarray:
    """(groups, k) from (n, k)."""
    sizes = np.bincount(problem.groups)
    ordered = values[np.argsort(problem.groups, kind="stable")]
    return np.add.reduceat(ordered, np.cumsum(sizes) - sizes) / sizes[:, None]


def _strata(problem: Problem) -> np.ndarray:
    """(groups,) each group's class, with one more for mixed groups; for a number, up to five quantile bins."""
    means = _group_means(problem, problem.y[:, None]).ravel()
    if problem.classes:
        return np.where(problem.mixed, len(problem.classes), means).astype(int)
    bins = np.clip(len(means) // 8, 1, 5)
    return np.argsort(np.argsort(means, kind="stable")) * bins // len(means)


def _members(strata: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]


def _test_count(size: int, test_size: float) -> int:
    if isinstance(test_size, bool) or not isinstance(test_size, float) or not 0 < test_size < 1:
        raise InputError(f"test_size must be a share between 0 and 1, not {test_size!r}.")
    return min(max(int(size * test_size + 0.5), 1), size - 1)


def _fold_count(wanted: int, allowed: int) -> tuple[int, tuple[str, ...]]:
    if whole("folds", wanted) < 2:
        raise InputError("folds must be at least 2.")
    return min(wanted, allowed), (f"The data allow {allowed} folds, not {wanted}.",) * (allowed < wanted)


@dataclass(frozen=True)
class LeaveOneOut:
    """One group at a time."""

    def split(self, problem: Problem, seed: int) -> Splits:
        return Splits.of(problem.groups, leave_one_out=True)


@dataclass(frozen=True)
class Holdout:
    """Stratified train/test splits. Every class has a group on each side."""

    repeats: int = 100
    test_size: float = 0.25

    def split(self, problem: Problem, seed: int) -> Splits:
        random, members = stream(seed, "splits"), _members(_strata(problem))
        counts = [_test_count(len(groups), self.test_size) for groups in members]
        # Where labels vary inside groups, a stratum of one must be able to go to either side.
        chances = [self.test_size if len(groups) == 1 else 0 for groups in members]

        def draw() -> np.ndarray:
            for _ in range(_REDRAWS):
                held = np.zeros(problem.n_groups, dtype=bool)
                for groups, count, chance in zip(members, counts, chances, strict=True):
                    held[random.permutation(groups)[: count + (chance and random.random() < chance)]] = True
                test = held[problem.groups]
                sides = (problem.y[test], problem.y[~test])
                if not problem.classes or all(len(set(side.tolist())) == len(problem.classes) for side in sides):
                    return np.flatnonzero(test)
            raise NotApplicable("No split puts a group of every class on each side. Use validation=loo.")

        return Splits(tuple(draw() for _ in range(whole("repeats", self.repeats))), per_pass=1, random=True)


@dataclass(frozen=True)
class KFold:
    """Stratified folds: at most as many as the largest class has groups."""

    folds: int = 5
    repeats: int = 10

    def split(self, problem: Problem, seed: int) -> Splits:
        random, members = stream(seed, "splits"), _members(_strata(problem))
        allowed = max(2, *map(len, members)) if problem.classes else problem.n_groups
        folds, notes = _fold_count(self.folds, allowed)
        tests: tuple[np.ndarray, ...] = ()
        for _ in range(whole("repeats", self.repeats)):
            order = np.concatenate([random.permutation(groups) for groups in members])
            tests += Splits.of((np.argsort(order) % folds)[problem.groups]).tests
        return Splits(tests, per_pass=folds, random=True, notes=notes)


@dataclass(frozen=True)
class VenetianBlinds:
    """Every k-th group, in order of the target and then of the name."""

    folds: int = 10

    def split(self, problem: Problem, seed: int) -> Splits:
        folds, notes = _fold_count(self.folds, problem.n_groups)
        order = np.argsort(_group_means(problem, problem.y[:, None]).ravel(), kind="stable")
        return Splits.of((np.argsort(order) % folds)[problem.groups], notes=notes)


def spread_out(distances: np.ndarray, count: int) -> np.ndarray:
    """Kennard and Stone's order: the two most distant points, then always the one farthest from those taken."""
    taken = list(np.unravel_index(distances.argmax(), distances.shape)[:1])
    nearest = distances[taken[0]].copy()
    while len(taken) < count:
        nearest[taken[-1]] = -1
        taken.append(nearest.argmax())
        np.minimum(nearest, distances[taken[-1]], out=nearest)
    return np.array(taken)


@dataclass(frozen=True)
class KennardStone:
    """One split whose training groups span each class, by Euclidean distance on the autoscaled variables.

    `with_target` adds the distance in a numeric target, each over its largest value: SPXY.
    """

    test_size: float = 0.25
    with_target: bool = False

    def split(self, problem: Problem, seed: int) -> Splits:
        batch = Batch.single(Imputer().fit_transform(problem.values))
        blocks = [batch.rows.standardized.X.item(0, 0)]
        if self.with_target and not problem.classes:
            blocks.append(problem.y[:, None])
        means = [_group_means(problem, block) for block in blocks]
        held = np.ones(problem.n_groups, dtype=bool)
        for groups in _members(_strata(problem) if problem.classes else held):
            parts = [pdist(block[groups]) for block in means]
            distances = squareform(sum(part / (part.max(initial=0) or 1) for part in parts))
            held[groups[spread_out(distances, len(groups) - _test_count(len(groups), self.test_size))]] = False
        return _given(problem, [held[problem.groups]])


def _given(problem: Problem, tests: list[np.ndarray]) -> Splits:
    """Splits from masks that may cut through groups; the replicates of a held-out row then do not train."""
    trains = [~np.isin(problem.groups, problem.groups[test]) for test in tests]
    if not all(train.sum() > 1 and test.any() for train, test in zip(trains, tests, strict=True)):
        raise NotApplicable(
            "A split leaves nothing to test or to train on. A row does not train if it shares its group, its name "
            "or all its values with a held-out row."
        )
    purged = sum(int((~train & ~test).sum()) for train, test in zip(trains, tests, strict=True))
    notes = (f"{purged} rows did not train, as a replicate of theirs was held out.",) * bool(purged)
    return Splits(tuple(map(np.flatnonzero, tests)), len(tests), notes=notes)


def _column(problem: Problem, name: str | None) -> np.ndarray:
    if name is None:
        raise InputError("This validation needs a column. Name it with --split-by.")
    return problem.data.column(str(name))


@dataclass(frozen=True)
class LeaveValueOut:
    """One value of a column at a time: a year, an instrument, an adulterant. By default the batch column."""

    column: str | None = None

    def split(self, problem: Problem, seed: int) -> Splits:
        values = _column(problem, self.column or problem.data.batch)
        tests = [values == value for value in np.unique(values)]
        splits = _given(problem, tests)
        unseen = {code for test in tests for code in set(problem.y[test]) - set(problem.y[~test])}
        if not (problem.classes and unseen):
            return splits
        names = ", ".join(problem.classes[code] for code in sorted(unseen))
        return replace(splits, notes=(*splits.notes, f"Never in training when they are held out: {names}."))


@dataclass(frozen=True)
class Predefined:
    """One split from a column: the rows marked `test` are held out."""

    column: str | None = "split"
    test: str = "test"

    def split(self, problem: Problem, seed: int) -> Splits:
        values = _column(problem, self.column)
        test = np.char.lower(np.char.strip(values)) == str(self.test).lower()
        if not test.any():
            found = ", ".join(np.unique(values)[:8])
            raise NotApplicable(f"No row of {self.column} is '{self.test}'. Set validation.test to one of: {found}.")
        return _given(problem, [test])


@dataclass(frozen=True)
class External:
    """One split: the rows of the test file are held out."""

    def split(self, problem: Problem, seed: int) -> Splits:
        if problem.data.held_out is None:
            raise NotApplicable("There is no external test set. Name its file with --test.")
        return _given(problem, [problem.data.held_out])
