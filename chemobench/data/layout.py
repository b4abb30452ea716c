"""Where the table is in a grid: its header, its orientation, and the rows that are no samples."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from chemobench.data.grid import Grid, Table, named
from chemobench.data.names import counted, fold, is_spectrum, key, listed, positions, unit_in
from chemobench.data.words import measured
from chemobench.errors import InputError

_TOP = 200  # the header is among this many rows
_AXIS = re.compile(r"wave(length|number).*|ramanshift.*|nm|cm1|1cm|lambda.*|λ.*|ppm|mz|chemicalshift.*|xaxis")
_ANALYTE = re.compile(r"(δ|d)?\d*[A-Z][a-z]?(/\d+[A-Z][a-z]?)?|C\d+:\d.*|.*[(\[](.*g/.*|%|pp[mb]|‰)[)\]]")
_SUMMARY = re.compile(
    r"((grand|overall|sub) ?)?(mean|average|avg|median|totals?|sum|count|std\.? ?dev\.?|st\.? ?dev\.?|variance"
    r"|standard (deviation|error)|minimum|maximum|units?|l?lo[dq]|mdl|detection limit|limit of \w+|.*< ?lo[dq])"
    r"( ?\(.*\))?:?"
)
# These may as well be a sample, a region or a standard.
_SHORT_SUMMARY = re.compile(r"%? ?(n|s\.?d\.?|std|sem?|rsd|cv|min\.?|max\.?|range|[257][05]%)( ?\(?%\)?)?:?")


def _header_row(grid: Grid, filled: np.ndarray, wanted: set[str]) -> int:
    """The first row that is about as wide as the table, or better, that has a wanted name."""
    counts = filled.sum(axis=1)
    full = np.flatnonzero(counts[:_TOP] > 0.5 * counts.max())
    if not full.size:
        return 0
    first = next((row for row in full if counts[row] >= min(0.75 * counts.max(), counts.max() - 1)), full[0])
    near = [row for row in full if row <= first + 4][-8:]
    for row in near if wanted else ():
        if wanted & {key(text) for text in grid[row][grid[row].words()].text()}:
            return row
    # Above the names there may be a row of headings that repeat, or a title that is nearly as wide.
    while first + 1 < len(counts) and np.isnan(grid.numbers[first + 1]).all():
        if len(set(grid[first + 1].text()) - {""}) <= len(set(grid[first].text()) - {""}):
            break
        first += 1
    return first


def _samples_in_columns(grid: Grid, header: int, wanted: set[str]) -> bool:
    across, down = grid[header].text(), grid[header:, 0]
    side = down.text()
    if wanted & {key(text) for text in across[1:]}:
        return False
    labels = {key(text) for text in down[1:][down[1:].words()].text()}
    if wanted & labels and key(side[0]) not in wanted:
        return True
    axis = down.numbers[~np.isnan(down.numbers)]
    steps = np.diff(axis)
    if len(axis) >= max(5, len(side) / 2) and ((steps > 0).all() or (steps < 0).all()):
        if any(_AXIS.fullmatch(name) for name in labels | {key(side[0])}):
            return True
        even = np.abs(steps).max() < 1.5 * np.abs(steps).min() and axis.min() >= 100 and (steps != 1).any()
        return bool(even and key(side[0]) in ("", "x") and len(axis) >= 20)
    if is_spectrum(positions(across[1:])[0]) and grid.numbers[header, 1] != 1:
        return False
    body = grid[header + 1 : header + _TOP, 1:]
    words = body.words() & ~measured(body)
    if not words.size or (words.mean(axis=0) > 0.5).any() and len(words) > 2:
        return False
    # A row of labels has a name and repeats itself. So does a row of units, but it is about units.
    for row in np.flatnonzero(words.mean(axis=1) > 0.9):
        values = body[row].text()
        units = any(re.search(r"g/|^(%|‰|pp[mbt])$", value) for value in values)
        if side[row + 1] and 1 < len(set(values)) <= len(values) / 2 and not units:
            return not _SUMMARY.fullmatch(fold(side[row + 1]))
    analytes = [np.mean([bool(_ANALYTE.fullmatch(name)) for name in names[1:]]) for names in (side, across)]
    return bool(analytes[0] > 0.7 and analytes[1] < 0.2 and any(len(name) > 1 for name in side[1:]))


def _is_a_sample(grid: Grid, row: int) -> bool:
    """Whether a supposed header is only more numbers like those under it."""
    numeric = np.flatnonzero(~np.isnan(grid.numbers[row]))[:200]
    if len(numeric) < min(200, grid.numbers.shape[1] / 2) or len(grid.numbers) < row + 3:
        return False
    own, below = grid.numbers[row, numeric], grid.numbers[row + 1 : row + _TOP, numeric]
    steps = np.diff(own)
    if len(own) > 2 and steps[0] and np.allclose(steps, steps[0], rtol=0.01):
        return False
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    return bool(np.mean((own >= 2 * low - high) & (own <= 2 * high - low)) >= 0.8)


def _other_rows(body: Grid, names: list[str], filled: np.ndarray) -> dict[int, str]:
    """The rows that are no samples, each with its first cell: units, notes, summaries, a header again."""
    values = measured(body)
    numeric = values.sum(axis=0) > filled.sum(axis=0) / 2
    leading = body[np.arange(len(filled)), filled.argmax(axis=1)].text()
    texts = filled[:, ~numeric & (filled.mean(axis=0) > 0.5)]
    sparse = ~texts.all(axis=1)
    lone = (filled.sum(axis=1) == 1) & (len(names) > 2)
    # In a table of labels, a row may well have no number.
    bare = ~(values & numeric).any(axis=1) if numeric.sum() > texts.shape[1] else lone
    folded = [fold(text) for text in leading]
    repeats = Counter(folded)
    summary = np.array([bool(_SUMMARY.fullmatch(text)) for text in folded])
    summary &= sparse | np.array([repeats[text] == 1 for text in folded])
    short = np.array([bool(_SHORT_SUMMARY.fullmatch(text)) for text in folded])
    summary |= short & (sparse | (summary.any() & np.array([repeats[text] == 1 for text in folded])))
    again = np.array([text in names[:2] and body[i].text() == names for i, text in enumerate(leading)])
    return {row: leading[row] for row in np.flatnonzero(bare | summary | again).tolist()}


def _check_widths(widths: np.ndarray, lines: np.ndarray, needed: int, source: str) -> None:
    """A lost or extra separator moves values into the wrong columns."""
    if (short := np.flatnonzero(widths[lines] < needed)).size:
        line = lines[short[0]]
        raise InputError(
            f"Row {line + 1} of {source} has {counted(widths[line], 'cell')} where others have {needed}. "
            "The file is cut short, or a separator is missing there or stands inside a value elsewhere."
        )


def _without(grid: Grid, rows: np.ndarray) -> Grid:
    """The rows of a mask, as a view where they are in one piece."""
    kept = np.flatnonzero(rows)
    return grid[kept[0] : kept[-1] + 1] if len(kept) and kept[-1] - kept[0] < len(kept) else grid[rows]


def find_table(whole: Grid, source: str, orientation: str | None, wanted: Sequence[str]) -> Table:
    """The samples in a grid, under their column names."""
    keys = {key(name) for name in wanted} - {""}
    filled = whole.filled()
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    if rows.sum() < 2 or columns.sum() < 2:
        raise InputError(f"{source} holds no table: it needs a header, a row and two columns.")
    lines = np.flatnonzero(rows)
    grid = _without(_without(whole, rows).transposed(), columns).transposed()
    filled = grid.filled()
    header = _header_row(grid, filled, keys)
    notices = [f"Skipped {counted(header, 'title row')} above the header."] * bool(header)
    turned = orientation == "columns" if orientation else _samples_in_columns(grid, header, keys)
    if turned:
        header = next((row for row in range(header) if filled[row].mean() > 0.75), header)
        table_lines = lines[header:][filled[header:].sum(axis=1) > 1]
        grid = _without(grid[header:], filled[header:].sum(axis=1) > 1).transposed()
        grid = _without(grid, grid.filled().any(axis=1))
        filled, header = grid.filled(), 0
        notices.append("The samples are in columns; --orientation rows overrules that.")
    names = grid[header].text()
    if _is_a_sample(grid, header):
        names, header = [""] * len(names), header - 1
        notices.append("There is no header, so the columns are called 'column 1', 'column 2' and so on.")
    body, filled = grid[header + 1 :], filled[header + 1 :]
    others = _other_rows(body, names, filled) if len(filled) else {}
    samples = np.ones(len(filled), bool)
    samples[list(others)] = False
    if not samples.any():
        raise InputError(f"{source} has no rows of numbers under its header.")
    if others:
        shown = listed(dict.fromkeys(f"'{text[:30]}'" for text in others.values()), 6)
        notices.append(f"Skipped {counted(len(others), 'row')} of units, summaries or no values: {shown}.")
    used = filled[samples].any(axis=0) | np.array([bool(name) for name in names])
    if whole.widths is not None:
        if not turned:
            table_lines = lines[header + 1 :][samples]
            if header >= 0 and (whole.widths[table_lines] == whole.widths[lines[header]] + 1).all():
                if (
                    used[-1]
                    and not names[-1]
                    and not (np.isnan(body.numbers[samples, 0]).all() and key(names[0]) in ("sample", "id"))
                ):
                    names = ["", *names[:-1]]  # R writes no heading above its row names
        last = np.flatnonzero(columns)[-1 if turned else np.flatnonzero(used)[-1]]
        _check_widths(whole.widths, table_lines, last + 1, source)
    cells = _without(_without(body, samples).transposed(), used).transposed()
    names = [name for name, keep in zip(names, used, strict=True) if keep]
    unit = next((unit_in(name) for name in names[:8] if _AXIS.fullmatch(key(name))), "")
    return named(Table(source, names, cells, tuple(notices), unit))
