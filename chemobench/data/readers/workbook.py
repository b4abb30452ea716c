"""One sheet of an xlsx, xls or ods workbook."""

import warnings
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook

from chemobench.data.cells import grid_of_rows
from chemobench.data.grid import Grid
from chemobench.data.limits import check_cells
from chemobench.data.names import Finder, listed, number_text
from chemobench.errors import InputError, suggest

_ROWS = 256


def _sheet(book: CalamineWorkbook, wanted: str | None, source: str) -> CalamineSheet:
    names = book.sheet_names
    if wanted is not None:
        if (found := Finder(names).find(wanted)) is None:
            raise InputError(f"{source} has no sheet '{wanted}'. {suggest(wanted, names)}")
        return book.get_sheet_by_index(found)
    # An empty sheet or a column of notes is no rival to the table.
    tables = list(islice((s for s in map(book.get_sheet_by_name, names) if min(s.height, s.width) > 1), 2))
    if len(tables) > 1:
        raise InputError(f"{source} has several sheets. Name one with --sheet: {listed(names, 30)}.")
    return tables[0] if tables else book.get_sheet_by_index(0)


def _unmerge(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """A label in a merged cell holds for every row or column that the cell spans."""
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        top, left, bottom, right = (top - first_row, left - first_column, bottom - first_row, right - first_column)
        if 0 <= top < sheet.height and 0 <= left < sheet.width:
            right = min(right, sheet.width - 1) if left else left  # from the left edge, it is a title
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * (right + 1 - left)


def _as_text(rows: list[list[Any]]) -> pa.ListArray:
    text = [[number_text(cell) if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return pa.array(text, pa.list_(pa.string()))


def read_workbook(path: Path, wanted: str | None) -> Grid:
    with path.open("rb") as file, warnings.catch_warnings():
        # Newer versions ask for an argument that older ones, and ods files, refuse.
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        sheet = _sheet(CalamineWorkbook.from_filelike(file), wanted, path.name)
    check_cells(sheet.height, sheet.width, path.name)
    rows = sheet.to_python()
    if path.suffix.lower() != ".ods":  # whose merged cells the library does not report
        _unmerge(rows, sheet)
    blocks = (rows[start : start + _ROWS] for start in range(0, len(rows), _ROWS))
    return grid_of_rows(blocks, _as_text, ".", len(rows), path.name)
