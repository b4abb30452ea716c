"""Columns of a table as measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chemobench.data.grid import Grid, Table
from chemobench.data.names import counted, listed
from chemobench.data.words import Kind, Word, words_in
from chemobench.errors import InputError

_NO_VALUE_CODES = (-999, -9999, -99999)
_LARGE = 10**6  # cells; a smaller X is always the caller's own


@dataclass(frozen=True)
class Values:
    X: np.ndarray  # (n, p)
    censored: np.ndarray | None  # (n, p) bool
    halved: np.ndarray | None  # (n, p) bool
    notices: list[str]


def _thousands(column: Grid, words: dict[int, Word], stated: str | None) -> bool | None:
    """Whether 1,234 is over a thousand in this column, where decimals have a point. None if in doubt."""
    if any(word.foreign for word in words.values()):
        return False
    if stated:
        return stated == column.decimal
    plain = np.abs(column.numbers[~np.isnan(column.numbers)])
    grouped = any(abs(word.value) >= 1000 and not word.doubtful for word in words.values())
    return True if grouped or (plain.size and np.median(plain) >= 100 and plain.max() < 1000) else None


def _numbers(table: Table, columns: Sequence[int]) -> np.ndarray:
    """Read-only, as the parsed file is kept for the next target; no copy if the columns are neighbours."""
    neighbours = len(columns) > 0 and columns[-1] - columns[0] == len(columns) - 1
    X = table.cells.numbers[:, slice(columns[0], columns[-1] + 1) if neighbours else list(columns)]
    X.flags.writeable = False
    return X


def measurements(
    table: Table, columns: Sequence[int], samples: Sequence[str] | np.ndarray | None, stated: str | None
) -> Values:
    """The columns as floats. `stated` is the decimal mark, if the user gave one.

    Text that is no measurement is an error, never a reason to drop a column.
    """

    def refuse(row: int, column: int, why: str) -> InputError:
        sample = f"sample {samples[row]}" if samples is not None and samples[row] else f"data row {row + 1}"
        text = listed([table.cells[row : row + 1, column].text()[0][:40]])
        return InputError(f"{table.source}, {sample}, column '{table.names[column]}': '{text}' {why}.")

    X, wordy = _numbers(table, columns), np.flatnonzero(table.word_counts[list(columns)])
    lowest = np.fmin.reduce(X)
    if X.size < _LARGE or wordy.size or np.isin(lowest, _NO_VALUE_CODES).any():
        X = X.copy()
    censored, halved = np.zeros(X.shape, bool), np.zeros(X.shape, bool)
    foreign = []
    for k in wordy.tolist():
        j = columns[k]
        words = words_in(table.cells[:, j])
        thousands = _thousands(table.cells[:, j], words, stated)
        unit = next((word.unit for word in words.values() if word.unit), "")
        for row, word in words.items():
            if word.kind is Kind.TEXT:
                raise refuse(row, j, "is not a number. Correct it, or leave the column out with --exclude")
            if word.unit not in ("", unit):
                raise refuse(row, j, f"is not in {unit} like the others. Units are never converted")
            if word.doubtful and thousands is None:
                raise refuse(row, j, "may have decimals or thousands. Correct it, or name the mark with --decimal")
            X[row, k] = word.value * (1000 if word.doubtful and thousands else 1)
            censored[row, k], halved[row, k] = word.kind is Kind.CENSORED, word.kind is Kind.HALVED
        foreign += [table.names[j]] * any(word.foreign for word in words.values())
    if np.isinf(X).any():
        row, k = np.argwhere(np.isinf(X))[0]
        raise refuse(row, columns[k], "is infinite. Empty the cell if the value is missing")
    notices = [f"Read both a comma and a point as the decimal mark, in {listed(foreign)}."] * bool(foreign)
    for k in np.flatnonzero(np.isin(lowest, _NO_VALUE_CODES)).tolist():
        coded = X[:, k] == lowest[k]
        if not (X[~coded, k] < lowest[k] / 5).any():
            X[coded, k] = np.nan
            cells = counted(coded.sum(), "cell")
            notices.append(f"Took {lowest[k]:g} for a missing value in {cells} of {table.names[columns[k]]}.")
    return Values(X, censored, halved, notices) if wordy.size else Values(X, None, None, notices)
