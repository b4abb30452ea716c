"""Which columns are names, groups, reference chemistry and variables. The order of the rows never matters."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from chemobench.data.grid import Table
from chemobench.data.names import Finder, fold, is_spectrum, key, positions
from chemobench.data.words import Kind, words_in
from chemobench.errors import NotApplicable, suggest

YEAR, BATCH, TEXT, NAMED = "year", "batch", "text", "named"
_SAMPLE_NAMES = [
    r"sample(name|id|code|label)?s?|(nameof|idof)sample|muestra|probe|[eé]chantillon|campione|amostra|vzorek",
    r"sample(no|nr|num|number)|specimen(id)?|(lab|object)(id|code|no)",
    r"id|name|file(name)?|object",
]
# Words of a heading that mark a column of whole numbers as bookkeeping.
_BOOKKEEPING = {
    YEAR: r"year|yr|vintage|harvest|season|jahr|año|année|anno|rok",
    BATCH: r"batch|lot|plate|operator|instrument|session|block",
    "running number": r"^(no|nr|num|number|#)\.?$|id|idx|index$|^row|^run|order|vial|^obs|^scan|rep(licate)?",
    "date": r"date|^day|^month|timestamp",
    "code": r"code|class|label|group|category|^type|^test$|^train\w*$|split|fold|^set$",
}
_RANGE = re.compile(r"(-?\d+\.?\d*) *(?:-|–|:|\.\.|to) *(-?\d+\.?\d*)(?: *nm| *cm-1)?")
_MIN_ROWS = 6  # with fewer, values say nothing about a column's role


def is_reference(name: str) -> bool:
    return name.lower().startswith("ref_")


def marks_split(name: str) -> bool:
    """Whether a heading says that its column divides training rows from test rows."""
    return bool(re.fullmatch(r"test(set)?|train(ing)?(set|test)?|split|fold|set", key(name)))


def sample_column(table: Table, taken: set[int]) -> int | None:
    """The column with a heading like 'Sample', else the first with text that tells the rows apart."""
    free = [j for j, name in enumerate(table.names) if j not in taken and not name[0].isdigit()]
    keys = {j: key(table.names[j]) for j in free}
    wordy = table.word_counts > len(table.cells.numbers) / 2
    headed = [j for pattern in _SAMPLE_NAMES for j in free if re.fullmatch(pattern, keys[j])]
    if headed:  # a running number gives way to names, which may show replicates
        return next((j for j in headed if wordy[j]), headed[0]) if _is_running(table, headed[0]) else headed[0]
    for j in free:
        if wordy[j] and keys[j] != "group" and holds_text(table, j):
            text = table.text(j)
            names = set(text)
            if all(re.fullmatch(r"\d+([-./])\d+\1\d+([ T].*)?", name) for name in names):
                continue  # dates
            coded = all(re.search(r"\d", name) for name in names - {""})
            leading = j == 0 or keys[j].endswith(("code", "id"))
            if len(names) > 0.8 * len(text) or (leading and coded and len(names) >= max(6, len(text) / 12)):
                return j
    return None


def _is_running(table: Table, column: int) -> bool:
    """Whether a column counts up in ones, with every number used equally often."""
    values, uses = np.unique(table.cells.numbers[:, column], return_counts=True)
    starts = values[0] == np.floor(values[0]) if uses[0] == 1 else values[0] == 1
    return len(values) >= _MIN_ROWS and bool((np.diff(values) == 1).all() and starts and not np.ptp(uses))


def holds_text(table: Table, column: int) -> bool:
    """Whether a column has more text than measurements."""
    cells = table.cells[:, column]
    kinds = [word.kind for word in words_in(cells).values()]
    text = kinds.count(Kind.TEXT)
    return text > (~np.isnan(cells.numbers)).sum() + len(kinds) - text - kinds.count(Kind.MISSING)


def _bookkeeping(table: Table, column: int, labels: list[np.ndarray]) -> str | None:
    """Why a column of whole numbers is no measurement, if it is none."""
    name, values = fold(table.names[column]), table.cells.numbers[:, column]
    heading = re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])|_", " ", table.names[column]).lower()
    for reason, pattern in _BOOKKEEPING.items():
        if re.search(rf"(?<!\w)({pattern})(?!\w)", heading) and not re.search(r"g/|%|\w index|count|cfu", name):
            return reason
    if _is_running(table, column) or name == "column 1":
        return "running number"
    known = values[~np.isnan(values)]
    kinds, codes = np.unique(values, return_inverse=True)
    if len(known) >= _MIN_ROWS and len(kinds) <= len(known) / 2:
        if len(kinds) > 1 and known.min() >= 1980 and known.max() <= 2050:
            return YEAR
        for label in labels:
            if 1 < len(kinds) == label.max() + 1 == len(np.unique(codes * len(values) + label)):
                return "code"
    return None


def not_variables(table: Table, free: Sequence[int]) -> dict[int, str]:
    """Of the `free` columns, those that are no variables, with the reason."""
    text = {j: TEXT for j in free if table.word_counts[j] and holds_text(table, j)}
    found = positions(table.names)[0]
    if is_spectrum(found[[j for j in free if j not in text or not np.isnan(found[j])]]):
        others = [j for j in free if np.isnan(found[j])]
        whole = [j for j in others if j not in text and _whole(table.cells.numbers[:, j])]
        reasons = {j: _bookkeeping(table, j, []) for j in whole}
        return {j: text.get(j) or reasons.get(j) or "not in the spectrum" for j in others}
    labels = [np.unique([fold(cell) for cell in table.text(j)], return_inverse=True)[1] for j in text]
    # One look at the first row rules out nearly every column of measurements.
    first = table.cells.numbers[0]
    whole = [
        j for j in free if j not in text and not first[j] > np.floor(first[j]) and _whole(table.cells.numbers[:, j])
    ]
    text |= {j: "date" for j in free if j not in text and re.search(r"\bdate\b|timestamp", fold(table.names[j]))}
    return text | {j: reason for j in whole if (reason := _bookkeeping(table, j, labels))}


def _whole(values: np.ndarray) -> bool:
    known = values[np.isfinite(values)]
    return bool(known.size) and not (known % 1).any()


def recodes(X: np.ndarray, labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """(p,) which columns of X (n, p) only restate the target: `labels` (n,), or as floats, `numbers` (n,)."""
    classes, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    found = np.zeros(X.shape[1], bool)
    if len(X) < _MIN_ROWS or len(classes) < 2:
        return found
    if len(classes) <= len(X) / 2:  # one value in each class
        suspects = np.flatnonzero((np.ptp(X[first], axis=0) > 0) & (X[:64] == X[first[codes[:64]]]).all(axis=0))
        found[suspects] = (X[:, suspects] == X[np.ix_(first[codes], suspects)]).all(axis=0)
    if np.isfinite(numbers).all() and np.ptp(numbers):  # the target in another unit, or its remainder
        low, high = numbers.argmin(), numbers.argmax()
        share, span = (numbers - numbers[low]) / np.ptp(numbers), X[high] - X[low]
        suspects = np.flatnonzero(span)
        for rows in (np.arange(min(len(X), 16)), np.arange(len(X))):
            error = X[np.ix_(rows, suspects)] - X[low, suspects] - np.outer(share[rows], span[suspects])
            suspects = suspects[(np.abs(error) <= 1e-9 * np.abs(span[suspects])).all(axis=0)]
        found[suspects] = True
    return found


def pick(items: Iterable[str], finder: Finder, axis: np.ndarray, source: str) -> list[int]:
    """The columns that --variables or --exclude means: names, lists, Na:Pb, or ranges on the axis (m,)."""

    def one(item: str) -> list[int]:
        if (found := finder.find(item)) is not None:
            return [found]
        if span := _RANGE.fullmatch(item):
            low, high = sorted(map(float, span.groups()))
            if (inside := np.flatnonzero((axis >= low) & (axis <= high))).size:
                return inside.tolist()
            if not np.isnan(axis).all():
                ends = f"{np.nanmin(axis):g} to {np.nanmax(axis):g}"
                raise NotApplicable(f"{source} has nothing in the range {item}: its axis runs from {ends}.")
        if (same := np.flatnonzero(np.isclose(axis, positions([item])[0], rtol=1e-6, atol=0))).size:
            return same[:1].tolist()
        if "," in item:
            return [j for part in item.split(",") if part.strip() for j in one(part.strip())]
        for colon in re.finditer(":", item):  # C16:0 has a colon of its own
            start, stop = finder.find(item[: colon.start()]), finder.find(item[colon.end() :])
            if start is not None and stop is not None:
                return list(range(min(start, stop), max(start, stop) + 1))
        raise NotApplicable(f"{source} has no column '{item}'. {suggest(item, finder.names)}")

    return [j for item in items for j in one(item)]
