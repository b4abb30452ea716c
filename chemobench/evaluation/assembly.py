"""The pieces that a cell's jobs return, put together as its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from chemobench.evaluation.jobs import Kind, Piece, Trial
from chemobench.evaluation.measures import is_pls
from chemobench.evaluation.permutation import p_value
from chemobench.evaluation.predictions import Predictions, summarize
from chemobench.evaluation.problem import Problem
from chemobench.evaluation.result import CellInfo, CellResult
from chemobench.evaluation.splits import Folds, Splits
from chemobench.evaluation.tallies import merit


def assemble(info: CellInfo, problem: Problem, splits: Splits, trial: Trial, pieces: Sequence[Piece]) -> CellResult:
    # Sorted, so that neither sums nor messages depend on which worker finished first.
    pieces = sorted(pieces, key=lambda piece: (piece.kind != "validate", piece.kind, piece.first, piece.labels.start))
    if stopped := next((piece for piece in pieces if piece.fatal), None):
        return CellResult(info, "failed" if stopped.traceback else "skipped", stopped.reason, stopped.traceback)
    reasons = {piece.kind: piece.reason for piece in reversed(pieces) if piece.reason}
    lost = []
    if reason := reasons.get("permute") or reasons.get("refit"):
        trial, lost = replace(trial, permutations=0), [f"The permutation test could not be run. {reason}"]
    if reason := reasons.get("importance"):
        trial, lost = replace(trial, importance=0), [*lost, f"Importance could not be measured. {reason}"]
    parts = _Parts(problem, splits, trial, pieces, notes=lost)
    for add in (parts.predictions, parts.null, parts.importance, parts.facts, parts.description):
        add()
    warned = sorted(frozenset().union(*(piece.warnings for piece in pieces)))
    notes = (*splits.notes, *parts.notes, *(f"Warning: {message}" for message in warned[:3]))
    scores = {name: float(value) for name, value in parts.metrics.items()}
    return CellResult(info, notes=notes, metrics=scores, tables=parts.tables)


@dataclass(frozen=True, eq=False)
class _Parts:
    problem: Problem
    splits: Splits
    trial: Trial
    pieces: Sequence[Piece]
    metrics: dict[str, float] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def _of(self, *kinds: Kind) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind in kinds]

    def _per_fold(self, name: str) -> np.ndarray:
        return np.concatenate([piece.arrays[name] for piece in self._of("validate")])

    def _per_label(self, kind: Kind, name: str) -> np.ndarray:
        """(permutations + 1, ...) summed over the folds."""
        having = [piece for piece in self._of(kind) if name in piece.arrays]
        total = np.zeros((self.trial.permutations + 1, *having[0].arrays[name].shape[1:]))
        for piece in having:
            total[piece.labels.start : piece.labels.stop] += piece.arrays[name]
        return total

    def _collect(self, kind: Kind, held_out: bool) -> Predictions:
        columns = []
        for piece in self._of(kind):
            value, scores = piece.arrays["value"][:, 0], piece.arrays.get("scores")
            tests = self.splits.tests[piece.first : piece.first + len(value)]
            folds = Folds.of(tests, self.problem.groups) if kind == "validate" else Folds.whole(value.shape[1])
            fold, position = np.nonzero(folds.valid if held_out else folds.train)
            row = folds.test[fold, position] if held_out else position
            at = position if self.splits.leave_one_out else row  # only held-out rows were predicted
            found = [piece.first + fold, row, value[fold, at]]
            columns.append(found if scores is None else [*found, scores[fold, :, :, at].reshape(len(row), -1)])
        split, row, value, *rest = map(np.concatenate, zip(*columns, strict=True))
        return Predictions(self.problem, split, row, value, rest[0] if rest else None, self.trial.modelled)

    def predictions(self) -> None:
        held_out = self._collect("validate", held_out=True)
        trained = self._collect("whole" if self.splits.leave_one_out else "validate", held_out=False)
        summary, per_split = summarize(held_out, trained, self.splits)
        self.metrics.update(summary)
        self.tables["predictions"] = held_out.table()
        if per_split is not None:
            self.tables["splits"] = per_split
        if self.problem.classes:
            self.tables["confusion"] = held_out.confusion_table()
        if is_pls(self.trial.pipeline.steps[-1]):
            Y = np.eye(len(self.problem.classes))[self.problem.y] if self.problem.classes else self.problem.y
            predicted = held_out.value if held_out.scores is None else held_out.scores
            observed = Y[held_out.row]
            self.metrics["q2"] = 1 - ((observed - predicted) ** 2).sum() / ((observed - Y.mean(axis=0)) ** 2).sum()

    def null(self) -> None:
        self.metrics["permutations"] = self.trial.permutations
        if not self.trial.permutations:
            self.metrics.update(permutation_p=np.nan, permutation_score=np.nan)
            return
        merits = merit(self._per_label("permute", "tally"), len(self.problem.classes))
        self.metrics.update(permutation_p=p_value(merits), permutation_score=abs(merits[0]))
        table = {"permutation": np.arange(len(merits)), "similarity": self._per_label("permute", "similarity")}
        table["balanced_accuracy" if self.problem.classes else "rmse"] = abs(merits)
        if is_pls(self.trial.pipeline.steps[-1]):
            table["q2"] = 1 - self._per_label("permute", "press") / self._per_label("permute", "total")
            table["r2y"] = np.concatenate([piece.arrays["r2y"][0] for piece in self._of("refit")])
            self.metrics.update(q2_p=p_value(table["q2"]), r2y_p=p_value(table["r2y"]))
        self.tables["null"] = pd.DataFrame(table)

    def importance(self) -> None:
        if not self.trial.importance:
            return
        pieces = self._of("validate" if self.splits.leave_one_out else "importance")
        intact, permuted = (
            np.sum([piece.arrays[name][0] for piece in pieces], axis=0) for name in ("tally", "permuted")
        )
        drops = merit(intact, len(self.problem.classes)) - merit(permuted, len(self.problem.classes))
        by_band = _quartiles(drops) | {"mean": drops.mean(axis=0)}
        spread = {name: values[self.problem.bands] for name, values in by_band.items()}
        self.tables["importance"] = self.problem.by_variable(band=self.problem.bands, **spread)

    def facts(self) -> None:
        names = self._of("validate")[0].arrays
        if "vip" in names:
            vip = self._per_fold("vip")[:, 0]
            self.tables["vip"] = self.problem.by_variable(**_quartiles(vip), frequency=(vip > 1).mean(axis=0))
        if "selected" in names:
            selected, fallbacks = self._per_fold("selected"), self._per_fold("fell_back").sum()
            self.tables["selection"] = self.problem.by_variable(frequency=selected.mean(axis=(0, 1)))
            self.metrics.update(selected=selected.sum(axis=-1).mean(), selector_fallbacks=fallbacks)
            if fallbacks:
                self.notes.append(f"In {fallbacks} folds a selector passed nothing, and kept its best variable.")
        for name in (name for name in names if name.startswith("count/")):
            _, axis, parameter = name.split("/")
            counts, capped = self._per_fold(name), self._per_fold(f"capped/{axis}/{parameter}")
            if parameter == "n_components":
                self.metrics["components"] = counts.min()
            if capped.any():
                fewest = counts[capped].min()
                self.notes.append(f"The {axis}'s {parameter} was capped in {capped.sum()} fits, to as few as {fewest}.")
        if "chosen" in names:
            chosen, candidates = self._per_fold("chosen"), self.trial.pipeline.candidates
            table = pd.DataFrame([candidates[k] for k in chosen.ravel()])
            table = table.astype({name: str for name in table if table[name].dtype == object})
            if self.trial.modelled:
                table.insert(0, "model", self.problem.labels(np.tile(self.trial.modelled, len(chosen))))
            table.insert(0, "split", np.repeat(np.arange(len(chosen)), chosen.shape[1]))
            self.tables["tuning"] = table

    def description(self) -> None:
        found = [one for piece in self._of("whole") for one in piece.arrays.get("description", [])]
        rows = {"sample": self.problem.data.samples, "true": self.problem.labels(self.problem.y)}
        if found and self.trial.modelled:
            models = self.problem.labels(np.array(self.trial.modelled))
            parts = [pd.DataFrame({"model": own} | rows | one.scores) for own, one in zip(models, found, strict=True)]
            self.tables["acceptance"] = pd.concat(parts, ignore_index=True)
        elif found:
            scores, components = found[0]
            self.tables["scores"] = pd.DataFrame(rows | scores)
            self.tables["components"] = pd.DataFrame({"component": list(scores)} | components)
            self.metrics.update({name: components[name].sum() for name in ("r2x", "r2y") if name in components})


def _quartiles(values: np.ndarray) -> dict[str, np.ndarray]:
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    return {"median": median, "q1": q1, "q3": q3, "iqr": q3 - q1}
