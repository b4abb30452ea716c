"""From a grid to the table in it: its header, its orientation, and the rows that are no samples."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from chemobench.data import header
from chemobench.data.grid import Grid, Table, named
from chemobench.data.names import counted, fold, key, listed
from chemobench.data.words import measured
from chemobench.errors import InputError

_EDGE = 16
_SUMMARY = re.compile(
    r"((grand|overall|sub) ?)?(mean|average|avg|median|totals?|sum|count|std?\.? ?dev\.?|variance|mittelwert"
    r"|standard (deviation|error)|minimum|maximum|units?|l?lo[dq]|mdl|detection limit|limit of \w+"
    r"|.*< ?lo[dq])( ?\(.*\))?:?"
)
# These may as well name a sample, a region or a standard.
_SHORT_SUMMARY = re.compile(r"%? ?(n|s\.?d\.?|std|sem?|rsd|cv|min\.?|max\.?|range|[257][05]%)( ?\(?%\)?)?:?")


def _part(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> Grid:
    """What two masks pick, as a view where it is in one piece."""

    def index(mask: np.ndarray) -> slice | np.ndarray:
        kept = np.flatnonzero(mask)
        return slice(kept[0], kept[-1] + 1) if len(kept) and kept[-1] - kept[0] < len(kept) else kept

    return grid[index(rows)][:, index(columns)]


def _other_rows(body: Grid, names: list[str]) -> dict[int, str]:
    """The rows that are no samples, each with its first cell: units, notes, summaries, the header again."""
    # In a wide table the edges tell, except for a row that has no value there.
    edges = body[:, np.r_[:_EDGE, -_EDGE:0]] if len(names) > 2 * _EDGE else body
    filled, values = edges.filled(), measured(edges)
    numeric = values.sum(axis=0) > filled.sum(axis=0) / 2
    labels = filled[:, ~numeric & (filled.mean(axis=0) > 0.5)]
    unlabelled = ~labels.all(axis=1)
    if numeric.sum() > labels.shape[1]:
        bare = ~(values & numeric).any(axis=1)
        bare[bare] = ~measured(body[bare, _EDGE:-_EDGE]).any(axis=1)
    else:  # in a table of labels, a row may well have no number
        bare = (filled.sum(axis=1) == 1) & (len(names) > 2)
        bare[0] |= header.is_units(body[0]) and not values[0].any()
    leading = edges[np.arange(len(filled)), filled.argmax(axis=1)].text()
    folded = [fold(text) for text in leading]
    uses = Counter(folded)
    once = np.array([uses[text] == 1 for text in folded])
    summary = np.array([bool(_SUMMARY.fullmatch(text)) for text in folded]) & (unlabelled | once)
    short = np.array([bool(_SHORT_SUMMARY.fullmatch(text)) for text in folded])
    summary |= short & (unlabelled | (once & summary.any()))
    again = np.array([text in names[:2] and body[i].text() == names for i, text in enumerate(leading)])
    return {row: leading[row] for row in np.flatnonzero(bare | summary | again).tolist()}


def _check_widths(widths: np.ndarray, lines: np.ndarray, source: str) -> None:
    """A lost or an extra separator moves values into the wrong columns. `widths` are those of `lines`."""
    usual = np.bincount(widths).argmax()
    if (odd := np.flatnonzero(widths != usual)).size:
        raise InputError(
            f"Row {lines[odd[0]] + 1} of {source} has {counted(widths[odd[0]], 'cell')} where others have "
            f"{usual}. The file is cut short, or a separator is missing or stands inside a value."
        )


def _breaks_off(last: Grid, width: int) -> bool:
    """Whether the second of the last two rows began as a sample does, and so is no footnote."""
    above, own = last[:, 0].text()[0], last[:, 0].text()[-1]
    return not _SUMMARY.fullmatch(fold(own)) and (width > 1 or own[:2] == above[:2][: len(own)])


def _fit_header(names: list[str], first: Grid, excess: int, source: str) -> list[str]:
    """The names of a header that is `excess` cells shorter than the rows, of which `first` is one."""
    if excess == 0:
        return names
    numbered = np.array_equal(first.numbers, np.arange(len(first.numbers)) + 1)
    unique = len(set(first.text())) == len(first.numbers)
    if excess == 1 and (numbered or (unique and not re.match(r"sample|id$|name", key(names[0])))):
        return ["", *names[:-1]]  # R writes no heading above its row names
    raise InputError(
        f"The rows of {source} have {counted(abs(excess), 'cell')} {'more' if excess > 0 else 'fewer'} than "
        "its header. The file is cut short, a heading is missing, or the separator stands inside values."
    )


def find_table(whole: Grid, source: str, orientation: str | None, wanted: Sequence[str]) -> Table:
    """The samples in a grid, under their column names. `wanted` are names that should be among those."""
    keys = {key(name) for name in wanted} - {""}
    filled = whole.filled()
    counts = filled.sum(axis=1, dtype=np.int32)
    if (counts > 1).sum() < 2:
        raise InputError(f"{source} holds no table: it needs a header, a row and two columns.")
    lines = np.flatnonzero(counts)
    top = header.first_wide_row(counts[lines])
    columns = np.asarray(filled[lines[top] :].any(axis=0))
    grid = _part(whole, counts > 0, columns)
    turned = orientation == "columns" if orientation else header.samples_in_columns(grid[top:], keys)
    if not turned:
        top = header.header_row(grid, top, keys)
    notices = [f"Skipped {counted(top, 'row')} above the header."] * bool(top)
    if turned:
        rows = (counts > 1) & (np.arange(len(filled)) >= lines[top])
        if whole.widths is not None:
            _check_widths(whole.widths[rows], np.flatnonzero(rows), source)
        grid, top = _part(whole, rows, filled[rows].any(axis=0)).transposed(), 0
        notices += ["The samples are in columns; --orientation rows overrules that."] * (not orientation)
    names = header.column_names(grid, top)
    if header.is_a_sample(grid, top):
        names, top = [""] * len(names), top - 1
        notices.append("There is no header, so the columns are called 'column 1', 'column 2' and so on.")
    body = grid[top + 1 :]
    others = _other_rows(body, names) if len(body.numbers) else {}
    samples = ~np.isin(np.arange(len(body.numbers)), list(others))
    if not samples.any():
        raise InputError(f"{source} has no rows of numbers under its header.")
    if others:
        shown = listed(dict.fromkeys(f"'{text[:30]}'" for text in others.values()), 6)
        notices.append(f"Skipped {counted(len(others), 'row')} of units, summaries or no values: {shown}.")
    used = np.array([bool(name) for name in names])
    used[~used] = body[:, ~used].filled()[samples].any(axis=0)
    if whole.widths is not None and not turned:
        # Empty cells past the last column in use do no harm.
        widths = np.minimum(whole.widths, np.flatnonzero(columns)[used][-1] + 1)
        rows = lines[top + 1 :][samples]
        ends_next = whole.unfinished and rows[-1] + 1 == lines[-1] == len(widths) - 1
        if ends_next and _breaks_off(body[-2:], widths[-1]):
            rows = np.r_[rows, lines[-1]]
        _check_widths(widths[rows], rows, source)
        if top >= 0:
            names = _fit_header(names, body[samples, 0], widths[rows[0]] - widths[lines[top]], source)
    names = [name for name, keep in zip(names, used, strict=True) if keep]
    return named(Table(source, names, _part(body, samples, used), tuple(notices), header.axis_unit(names)))
