"""The cells of a file, as numbers and as text, before anything is known about what they mean."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chemobench.data.dataset import as_text
from chemobench.data.limits import check_cells
from chemobench.data.names import distinct, number_text

# Names and labels lie near the edges. Only there is a number's spelling (010, 1.10) worth its memory.
_MARGIN = 32
_PIECE = 50_000
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_BLANKS = " \t\r\n\u00a0\u202f\u2009\u200b\ufeff"


@dataclass(frozen=True, eq=False)
class Grid:
    numbers: np.ndarray  # (r, c) float64; NaN where a cell is no plain number
    codes: np.ndarray  # (r, c) int32 into `texts`; 0 where no text is kept
    texts: pa.Array  # texts[0] is ''
    decimal: str = "."
    widths: np.ndarray | None = None  # (r,) how many cells each line of a text file has

    def __getitem__(self, where: Any) -> "Grid":
        return Grid(self.numbers[where], self.codes[where], self.texts, self.decimal)

    def transposed(self) -> "Grid":
        return Grid(self.numbers.T, self.codes.T, self.texts, self.decimal)

    def filled(self) -> np.ndarray:
        return (self.codes > 0) | ~np.isnan(self.numbers)

    def words(self) -> np.ndarray:
        """Which cells hold something other than a plain number."""
        return (self.codes > 0) & np.isnan(self.numbers)

    def text(self) -> list[str]:
        """The cells of one row or column, as written."""
        text = self.texts.take(self.codes).to_pylist()
        for i in np.flatnonzero((self.codes == 0) & ~np.isnan(self.numbers)):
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

    def text(self, column: int) -> list[str]:
        """A column as written, but for the decimal mark of its numbers."""
        cells = self.cells[:, column]
        if cells.decimal == ".":
            return cells.text()
        plain = ~np.isnan(cells.numbers)
        return [t.replace(",", ".") if p else t for t, p in zip(cells.text(), plain, strict=True)]


def _numbers(cells: pa.Array, decimal: str, hopeful: bool) -> np.ndarray:
    """Text as floats, NaN where it is no plain number. If `hopeful`, it probably all is."""
    if decimal == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    if hopeful:
        try:
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            cells = pc.utf8_trim(cells, _BLANKS)
    plain = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None)
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _block(rows: pa.ListArray, decimal: str, top: int) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """The numbers (r, c) of some rows, a mask (r, c) of the cells whose text is kept, and that text."""
    widths = np.diff(rows.offsets)
    cells = rows.flatten()
    present = np.arange(widths.max()) < widths[:, None]
    edge = np.zeros_like(present)
    edge[:top] = edge[:, :_MARGIN] = edge[:, -_MARGIN:] = True
    numbers = np.full(present.shape, np.nan)
    outer = pc.utf8_trim(cells.filter(edge[present]), _BLANKS)
    numbers[edge & present] = _numbers(outer, decimal, hopeful=False)
    if inner := cells.filter(~edge[present]):
        pieces = [_numbers(inner[i : i + _PIECE], decimal, True) for i in range(0, len(inner), _PIECE)]
        numbers[~edge & present] = np.concatenate(pieces)
    kept = (edge | np.isnan(numbers)) & present
    texts = pc.utf8_trim(cells.filter(kept[present]), _BLANKS)
    written = pc.binary_length(texts).to_numpy() > 0
    kept[kept] = written
    return numbers, kept, texts.filter(written)


def grid_of_rows(blocks: Iterable[pa.ListArray], decimal: str, source: str) -> Grid:
    """A grid from blocks of rows of text, which may differ in length. One block is in memory at a time."""
    parts, texts, widths = [], [pa.array([""])], [np.zeros(0, int)]
    height = width = 0
    for rows in blocks:
        widths.append(np.diff(rows.offsets))
        width = max(width, widths[-1].max())
        check_cells(height + len(rows), width, source)
        numbers, kept, text = _block(rows, decimal, max(0, _MARGIN - height))
        parts.append((numbers, kept))
        texts.append(text)
        height += len(rows)
    numbers, codes = np.empty((height, width)), np.zeros((height, width), np.int32)
    last = sum(map(len, texts))
    while parts:  # from the end, letting go of each part once it is copied
        part, kept = parts.pop()
        span, count = slice(height - len(part), height), kept.sum()
        numbers[span, : part.shape[1]], numbers[span, part.shape[1] :] = part, np.nan
        codes[span, : part.shape[1]][kept] = np.arange(last - count, last)
        height, last = span.start, last - count
    joined = pa.concat_arrays([text.cast(pa.large_string()) for text in texts])
    return Grid(numbers, codes, joined, decimal, np.concatenate(widths))


def table_of_frame(frame: pd.DataFrame, source: str) -> Table:
    """A DataFrame's columns, after its index if that has a name or is text."""
    index = frame.index
    if any(index.names) or not pd.api.types.is_numeric_dtype(index):
        unnamed = "index" if "sample" in (str(name).lower() for name in frame.columns) else "sample"
        frame = frame.rename_axis([name or unnamed for name in index.names]).reset_index(
            allow_duplicates=True
        )
    check_cells(*frame.shape, source)
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], dtype=bool)
    numbers, codes = np.empty(frame.shape), np.zeros(frame.shape, np.int32)
    numbers[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
    long_ids = [dtype.kind in "iu" and (numbers[:, j] > 2**53).any() for j, dtype in enumerate(frame.dtypes)]
    texts = [pa.array([""])]
    for j in np.flatnonzero(~numeric | np.array(long_ids, dtype=bool)):
        text = pc.utf8_trim(pa.array(as_text(frame.iloc[:, j]).tolist(), pa.string()), _BLANKS)
        numbers[:, j] = _numbers(text, ".", hopeful=False)
        first = 1 + (len(texts) - 1) * len(frame)
        codes[:, j] = np.where(pc.binary_length(text).to_numpy() > 0, first + np.arange(len(frame)), 0)
        texts.append(text)
    names = (" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns)
    return named(Table(source, list(names), Grid(numbers, codes, pa.concat_arrays(texts))))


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
