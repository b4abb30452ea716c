"""The cells of a file, as numbers and as text, before anything is known about what they mean."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chemobench.data.dataset import as_text
from chemobench.data.limits import check_cells
from chemobench.data.names import distinct, number_text

_NUMBER = r"^[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?$"
BLANKS = " \t\r\n\x1a\u00a0\u202f\u2009\u200b\ufeff"


def address(rows: np.ndarray, columns: np.ndarray | np.integer) -> np.ndarray:
    """One number for a cell's place in the file, which rises in reading order."""
    return (rows.astype(np.int64) << 32) + columns


@dataclass(frozen=True, eq=False)
class Grid:
    """Indexed like an array. Most cells are numbers, so text is kept only for the addresses that have any."""

    numbers: np.ndarray  # (r, c) float64; NaN where a cell is no plain number
    rows: np.ndarray  # (r, c) where each cell was in the file: broadcast, and so free
    columns: np.ndarray  # (r, c)
    addresses: np.ndarray  # (k,) ascending; the first is -1
    texts: pa.Array  # (k,) the first is ''
    decimal: str = "."
    widths: np.ndarray | None = None  # (r,) how many cells each line of a text file has
    unfinished: bool = False  # the text file ends without a line end

    @classmethod
    def of(cls, numbers: np.ndarray, addresses: list[np.ndarray], texts: list[pa.Array], **more: Any) -> "Grid":
        rows, columns = np.broadcast_arrays(*np.indices(numbers.shape, np.int32, sparse=True))
        joined = pa.concat_arrays([text.cast(pa.large_string()) for text in (pa.array([""]), *texts)])
        places = np.concatenate([[-1], *addresses])
        if (places[1:] < places[:-1]).any():
            order = np.argsort(places)
            places, joined = places[order], joined.take(order)
        return cls(numbers, rows, columns, places, joined, **more)

    def __getitem__(self, where: Any) -> "Grid":
        return replace(self, numbers=self.numbers[where], rows=self.rows[where], columns=self.columns[where])

    def transposed(self) -> "Grid":
        return replace(self, numbers=self.numbers.T, rows=self.rows.T, columns=self.columns.T)

    def _codes(self, where: Any = ...) -> np.ndarray:
        wanted = address(self.rows[where], self.columns[where])
        found = np.searchsorted(self.addresses, wanted, side="right") - 1
        return np.where(self.addresses[found] == wanted, found, 0)

    def filled(self) -> np.ndarray:
        found = np.isnan(self.numbers)
        found[found] = self._codes(found) == 0
        return np.logical_not(found, out=found)

    def words(self) -> np.ndarray:
        """Which cells hold something other than a plain number."""
        found = np.isnan(self.numbers)
        found[found] = self._codes(found) > 0
        return found

    def text(self) -> list[str]:
        """The cells of one row or column, as written."""
        codes = self._codes()
        text = self.texts.take(codes).to_pylist()
        for i in np.flatnonzero((codes == 0) & ~np.isnan(self.numbers)):
            text[i] = number_text(self.numbers[i])
        return text


@dataclass(frozen=True, eq=False)
class Table:
    """A grid with one sample a row, under column names."""

    source: str  # what messages call it
    names: list[str]
    cells: Grid
    notices: tuple[str, ...] = ()
    axis_unit: str = ""
    signal_unit: str = ""
    attached: frozenset[str] = field(default_factory=frozenset)  # columns known to be no variables

    @cached_property
    def word_counts(self) -> np.ndarray:
        """(c,) how many cells of each column hold something other than a plain number."""
        return np.bincount(np.flatnonzero(self.cells.words()) % len(self.names), minlength=len(self.names))

    def text(self, column: int) -> list[str]:
        """A column as written, but for the decimal mark of its numbers."""
        cells = self.cells[:, column]
        if cells.decimal == ".":
            return cells.text()
        plain = ~np.isnan(cells.numbers)
        return [t.replace(",", ".") if p else t for t, p in zip(cells.text(), plain, strict=True)]


def plain_numbers(cells: pa.Array, decimal: str = ".") -> np.ndarray:
    """Text as floats; NaN where it is no plain number."""
    cells = pc.utf8_trim(cells, BLANKS)
    plain = pc.if_else(pc.match_substring_regex(cells, _NUMBER.format(mark=decimal)), cells, None)
    plain = plain if decimal == "." else pc.replace_substring(plain, decimal, ".")
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)


def table_of_frame(frame: pd.DataFrame, source: str, orientation: str | None = None) -> Table:
    """A DataFrame's columns, after its index if that has a name or is text."""
    if orientation == "columns":
        frame = (frame.set_index(frame.columns[0]) if isinstance(frame.index, pd.RangeIndex) else frame).T
    index = frame.index
    if any(index.names) or not pd.api.types.is_numeric_dtype(index):
        unnamed = "index" if "sample" in (str(name).lower() for name in frame.columns) else "sample"
        frame = frame.rename_axis([name or unnamed for name in index.names]).reset_index(allow_duplicates=True)
    check_cells(len(frame), frame.shape[1], source)
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], dtype=bool)
    numbers = np.empty(frame.shape)
    numbers[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
    long_ids = [dtype.kind in "iu" and (numbers[:, j] > 2**53).any() for j, dtype in enumerate(frame.dtypes)]
    addresses, texts = [], []
    for j in np.flatnonzero(~numeric | np.array(long_ids, dtype=bool)):
        text = pc.utf8_trim(pa.array(as_text(frame.iloc[:, j]).tolist(), pa.string()), BLANKS)
        numbers[:, j] = plain_numbers(text)
        written = np.flatnonzero(pc.binary_length(text).to_numpy())
        addresses.append(address(written, j))
        texts.append(text.take(written))
    names = (" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns)
    return named(Table(source, list(names), Grid.of(numbers, addresses, texts)))


def named(table: Table) -> Table:
    """Give every column a name of its own."""
    names = [" ".join(name.split()) for name in table.names]
    names = [n if not re.fullmatch(r"|Unnamed: \d+", n) else f"column {j + 1}" for j, n in enumerate(names)]
    unique = distinct(names)
    again = tuple(
        f"Two columns are headed '{old}'; the later one is called '{new}'."
        for old, new in zip(names, unique, strict=True)
        if old != new
    )
    return replace(table, names=unique, notices=table.notices + again[:3])
