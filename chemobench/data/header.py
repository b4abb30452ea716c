"""Where a grid's column names are, and whether its samples run down or across."""

import re

import numpy as np

from chemobench.data.grid import Grid
from chemobench.data.names import fold, is_spectrum, key, positions, unit_in
from chemobench.data.words import is_unit, measured

_TOP = 200  # the header is among this many rows
_AXIS = re.compile(r"wave(length|number).*|ramanshift.*|nm|cm1|1cm|lambda.*|λ.*|ppm|mz|chemicalshift.*|xaxis")
_ELEMENT = r"(δ|d)?\d*[A-Z][a-z]?(/\d+[A-Z][a-z]?)?"
_ANALYTE = re.compile(rf"{_ELEMENT}|C\d+:\d.*|.*[(\[](.*g/.*|%|pp[mb]|‰)[)\]]")


def _names(row: Grid) -> set[str]:
    return set(row.text()) - {""}


def _keys(row: Grid) -> set[str]:
    return {key(text) for text in row[row.words()].text()}


def _repeats(row: Grid) -> bool:
    return 1 < len(_names(row)) <= 0.6 * len(row.numbers)


def is_units(row: Grid) -> bool:
    cells = [text for text in row.text()[1:] if text]
    return bool(cells) and sum(map(is_unit, cells)) >= len(cells) / 2


def _could_be_header(row: Grid) -> bool:
    """Whether a row holds names or positions that differ, and not labels or measurements."""
    count = row.filled().sum()
    steps = np.sign(np.diff(row.numbers[~np.isnan(row.numbers)]))
    ordered = len(steps) >= 4 and abs(steps.mean()) > 0.9
    return len(_names(row)) > 0.8 * count and (ordered or measured(row).sum() <= count / 10)


def is_a_sample(grid: Grid, row: int) -> bool:
    """Whether a supposed header is only more numbers like those under it."""
    numeric = np.flatnonzero(~np.isnan(grid.numbers[row]))[:200]
    if len(numeric) < min(200, grid.numbers.shape[1] / 2) or len(grid.numbers) < row + 3:
        return False
    own, below = grid.numbers[row, numeric], grid.numbers[row + 1 : row + _TOP, numeric]
    steps = np.diff(own)
    even = len(own) > 2 and steps[0] and np.allclose(steps, steps[0], rtol=0.01)
    ordered = len(own) >= 8 and abs(np.sign(steps).mean()) > max(0.9, abs(np.sign(np.diff(below[0])).mean()))
    if even or ordered:
        return False
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    return bool(np.mean((own >= 2 * low - high) & (own <= 2 * high - low)) >= 0.8)


def first_wide_row(counts: np.ndarray) -> int:
    """From how many cells each row has filled. What is above it is a title."""
    widest = counts.max()
    return int(np.argmax(counts[:_TOP] >= max(2, min(0.75 * widest, widest - 1))))


def header_row(grid: Grid, first: int, wanted: set[str]) -> int:
    """The row of names. From the first wide row on there may be a long title, or headings that repeat."""
    width = grid.numbers.shape[1]
    if first and not _could_be_header(grid[first]) and measured(grid[first]).sum() >= width / 2:
        # The first wide row is a sample, so the header has gaps.
        for above in range(first - 1, max(first - 3, -1), -1):
            if len(_names(grid[above])) >= max(2, 0.4 * width) and not is_units(grid[above]):
                return above
    row = first
    for below in range(first + 1, min(first + 5, len(grid.numbers) - 1)):
        if not _could_be_header(grid[below]) or is_units(grid[below]) or is_a_sample(grid, below):
            break
        better = wanted & _keys(grid[below]) and not wanted & _keys(grid[row])
        if better or len(_names(grid[below])) > len(_names(grid[row])) + 1:
            row = below
    return row


def column_names(grid: Grid, header: int) -> list[str]:
    """The header. A gap in it is filled from the row above, as when 'Sample' heads two rows."""
    names = grid[header].text()
    if header and names.count("") and grid[header - 1].filled().sum() > 1:
        names = [own or above for own, above in zip(names, grid[header - 1].text(), strict=True)]
    return names


def axis_unit(names: list[str]) -> str:
    """The unit, where a heading such as 'Wavelength (nm)' gives it."""
    return next((unit_in(name) for name in names[:8] if _AXIS.fullmatch(key(name))), "")


def _axis_runs_down(column: Grid) -> bool:
    axis = column.numbers[~np.isnan(column.numbers)]
    steps = np.diff(axis)
    if len(axis) < max(5, len(column.numbers) / 2) or abs(np.sign(steps).mean()) < 0.95:
        return False
    if any(_AXIS.fullmatch(name) for name in _keys(column)):
        return True
    # Under no heading, it might be an index or a running number.
    even = np.abs(steps).max() < 1.5 * np.abs(steps).min() and axis.min() >= 100 and (steps != 1).any()
    return bool(even and len(axis) >= 20 and key(column[:1].text()[0]) in ("", "x"))


def samples_in_columns(grid: Grid, wanted: set[str]) -> bool:
    """For a grid that starts at its first wide row. `wanted` are the keys of names that it must have."""
    if min(grid.numbers.shape) < 2:
        return False
    across, side = grid[0].text(), grid[:, 0].text()
    if wanted & _keys(grid[0, 1:]):
        return False
    for row in np.flatnonzero(grid[:, 0].words()) if wanted else ():
        if key(side[row]) in wanted and not _could_be_header(grid[row]) and (row or _repeats(grid[0])):
            return True
    if _axis_runs_down(grid[:, 0]):
        return True
    body = grid[1:_TOP, 1:]
    text = body.words() & ~measured(body)
    if len(text) > 2 and (text.mean(axis=0) > 0.5).any():
        return False
    for row in np.flatnonzero(text.mean(axis=1) > 0.9):  # a row of labels has a name, and repeats itself
        units = is_units(grid[row + 1]) or fold(side[row + 1]).startswith("unit")
        if _repeats(body[row]) and side[row + 1] and not units:
            return True
    if is_spectrum(positions(across[1:])[0]):
        return False
    down, along = (np.mean([bool(_ANALYTE.fullmatch(name)) for name in names[1:]]) for names in (side, across))
    return bool(down > 0.7 and along < 0.2 and any(len(name) > 1 for name in side[1:]) and len(set(side)) > 3)
