"""Columns of a table as measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chemobench.data.grid import Table
from chemobench.data.names import counted, listed
from chemobench.data.words import Kind, Word, words_in
from chemobench.errors import InputError

_NO_VALUE_CODES = (-999, -9999, -99999)


@dataclass(frozen=True)
class Values:
    X: np.ndarray  # (n, p)
    censored: np.ndarray  # (n, p) bool
    halved: np.ndarray  # (n, p) bool
    notices: list[str]


def _thousands(plain: np.ndarray, words: dict[int, Word], mark_given: bool) -> bool | None:
    """Whether 1,234 is over a thousand in this column, where decimals have a point. None if in doubt."""
    plain = np.abs(plain[~np.isnan(plain)])
    if mark_given:
        return True
    if any(word.foreign for word in words.values()):
        return False
    grouped = any(abs(word.value) >= 1000 and not word.doubtful for word in words.values())
    return True if grouped or (plain.size and np.median(plain) >= 100 and plain.max() < 1000) else None


def measurements(
    table: Table, columns: Sequence[int], samples: Sequence[str] | np.ndarray | None, mark_given: bool
) -> Values:
    """The columns as floats. Text that is no measurement is an error, never a reason to drop a column."""

    def refuse(row: int, column: int, why: str) -> InputError:
        sample = f"sample {samples[row]}" if samples is not None and samples[row] else f"data row {row + 1}"
        text = listed([table.cells[row : row + 1, column].text()[0][:40]])
        return InputError(f"{table.source}, {sample}, column '{table.names[column]}': '{text}' {why}.")

    X = np.take(table.cells.numbers, columns, axis=1, mode="clip")
    censored, halved = np.zeros(X.shape, bool), np.zeros(X.shape, bool)
    foreign = []
    for k in np.flatnonzero(table.cells.words().any(axis=0)[columns]):
        j = columns[k]
        words = words_in(table.cells[:, j])
        thousands = _thousands(X[:, k], words, mark_given)
        unit = next((word.unit for word in words.values() if word.unit), "")
        for row, word in words.items():
            if word.kind is Kind.TEXT:
                raise refuse(row, j, "is not a number. Correct it, or leave the column out with --exclude")
            if word.unit not in ("", unit):
                raise refuse(row, j, f"is not in {unit} like the others. Units are never converted")
            if word.doubtful and thousands is None:
                raise refuse(
                    row, j, "may have decimals or thousands. Correct it, or name the mark with --decimal"
                )
            X[row, k] = word.value * (1000 if word.doubtful and thousands else 1)
            censored[row, k], halved[row, k] = word.kind is Kind.CENSORED, word.kind is Kind.HALVED
        foreign += [table.names[j]] * any(word.foreign for word in words.values())
    if np.isinf(X).any():
        row, k = np.argwhere(np.isinf(X))[0]
        raise refuse(row, columns[k], "is infinite. Empty the cell if the value is missing")
    notices = [f"Read both a comma and a point as the decimal mark, in {listed(foreign)}."] * bool(foreign)
    lowest = np.fmin.reduce(X)
    for k in np.flatnonzero(np.isin(lowest, _NO_VALUE_CODES)):
        coded = X[:, k] == lowest[k]
        if not (X[~coded, k] < lowest[k] / 5).any():
            X[coded, k] = np.nan
            cells = counted(coded.sum(), "cell")
            notices.append(f"Took {lowest[k]:g} for a missing value in {cells} of {table.names[columns[k]]}.")
    return Values(X, censored, halved, notices)
