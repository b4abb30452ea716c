"""One matrix of a MATLAB file, with the names, labels and axis that are saved beside it."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat

from chemobench.data.grid import Table, table_of_frame
from chemobench.data.limits import check_cells
from chemobench.data.names import Finder, listed, number_text, unit_in
from chemobench.errors import InputError, suggest

_MOST_PROPERTIES = 20  # a wider matrix of the same height is another instrument's spectra


@dataclass(frozen=True, eq=False)
class _Array:
    values: np.ndarray  # (n, p) numbers; or (n,) numbers or text
    columns: list[str] | None = None
    about: dict[str, Any] = field(default_factory=dict)  # (n,) each: sample names and classes
    unit: str = ""
    notices: tuple[str, ...] = ()


def _text(value: np.ndarray) -> list[str]:
    """A character matrix, or a cell array of text."""
    return ["".join(map(str, np.ravel(cell))).strip() for cell in value.ravel()]


def _data_set(record: np.void, name: str) -> _Array:
    """A PLS_Toolbox DataSet. Its cell arrays run over mode (rows, columns), content or name, and set."""

    def sets(part: str, mode: int) -> list[tuple[np.ndarray, str]]:
        cells = record[part][mode].reshape(2, -1).T
        return [(content, "".join(_text(title))) for content, title in cells]

    values = record["data"]
    names, labels, (scale, title) = sets("label", 0)[0][0], sets("label", 1)[0][0], sets("axisscale", 1)[0]
    about = {"sample": _text(names)} if names.size else {}
    for k, (codes, heading) in enumerate(sets("class", 0)):
        if codes.size:
            lookup = record["classlookup"][0, k] if "classlookup" in (record.dtype.names or ()) else ()
            words = {float(code.item()): "".join(_text(word)) for code, word in lookup}
            about[heading or f"class {k + 1}"] = [words.get(c, number_text(c)) for c in codes.ravel().tolist()]
    columns = [number_text(x) for x in scale.ravel()] if scale.size and not labels.size else _text(labels)
    notices = tuple(
        f"{name} marks these {kind} as excluded, but they were read: {listed(out)}. See {flag}."
        for mode, (kind, flag) in enumerate((("rows", "--omit"), ("columns", "--exclude")))
        if (out := np.setdiff1d(np.arange(values.shape[mode]) + 1, record["include"][mode, 0])).size
    )
    return _Array(values, columns or None, about, unit_in(title), notices)


def _arrays(content: dict[str, Any], prefix: str = "") -> dict[str, _Array]:
    found = {}
    for name, value in content.items():
        name, value = prefix + name, value.toarray() if hasattr(value, "toarray") else value
        if not isinstance(value, np.ndarray) or not value.size or name.startswith("__"):
            continue
        if parts := value.dtype.names:
            record = value.flat[0]
            if {"data", "label", "axisscale", "include"} <= set(parts):
                found[name] = _data_set(record, name)
            elif value.size == 1:
                found |= _arrays({part: record[part] for part in parts}, f"{name}.")
        elif value.size == max(value.shape):
            found[name] = _Array(np.array(_text(value)) if value.dtype.kind in "UO" else value.ravel())
        elif value.dtype.kind in "fiu":
            found[name] = _Array(value)
    return found


def _closest(candidates: list[str], name: str, hint: str) -> str | None:
    """Of the vectors that fit a matrix, the one whose name says what it is or ends like the matrix's."""
    ending = name.rpartition("_")[2]
    return max(candidates, key=lambda c: (bool(re.search(hint, c, re.I)), c.endswith(ending)), default=None)


def _properties(arrays: dict[str, _Array], samples: list[str], most: int) -> dict[str, np.ndarray]:
    """The columns of the narrow matrices that have the same rows: concentrations and the like."""
    found: dict[str, np.ndarray] = {}
    for name, array in arrays.items():
        fits = array.values.ndim == 2 and len(array.values) == len(samples) and array.values.shape[1] <= most
        if fits and array.about.get("sample", samples) == samples:
            headings = array.columns or [f"{name} {j + 1}" for j in range(array.values.shape[1])]
            found |= dict(zip(headings, array.values.T, strict=True))
    return found


def read_matlab(path: Path, wanted: str | None, orientation: str | None) -> Table:
    check_cells(sum(math.prod(shape) for _, shape, _ in whosmat(path)), 1, path.name)
    arrays = _arrays(loadmat(path))
    matrices = [name for name, array in arrays.items() if array.values.ndim == 2]
    if not matrices:
        raise InputError(f"{path.name} holds no matrix. Save a MATLAB table with writetable.")
    if wanted is None and len(matrices) > 1:
        shapes = (f"{name} ({' × '.join(map(str, arrays[name].values.shape))})" for name in matrices)
        raise InputError(f"{path.name} has several matrices. Name one with --sheet: {listed(shapes, 30)}.")
    if (found := 0 if wanted is None else Finder(matrices).find(wanted)) is None:
        raise InputError(f"{path.name} has no matrix '{wanted}'. {suggest(str(wanted), matrices)}")
    name = matrices[found]
    main = arrays.pop(name)
    values = main.values.T if orientation == "columns" and not main.columns else main.values
    n, p = values.shape
    vectors = {other: array.values for other, array in arrays.items() if array.values.ndim == 1}
    texts = [other for other, vector in vectors.items() if vector.dtype.kind == "U"]

    def can_head(other: str) -> bool:
        vector = vectors[other]
        if len(vector) != p or (n == p and not re.search(hint, other, re.I)):
            return False
        return other in texts or len(set(np.sign(np.diff(vector.astype(float))))) == 1

    hint = r"var|wave|axis|freq|^w[ln]|nm|ppm|shift"
    heading = _closest([other for other in vectors if can_head(other)], name, hint)
    columns = main.columns or [f"x{j + 1}" for j in range(p)]
    if heading and not main.columns:
        columns = vectors[heading].tolist() if heading in texts else [number_text(x) for x in vectors[heading]]
    along = {other: vector for other, vector in vectors.items() if len(vector) == n and other != heading}
    hint = r"obj|samp|name|^ids?$"
    names = _closest([other for other in along if other in texts and re.search(hint, other, re.I)], name, hint)
    # Unnamed rows are named after the file, so that only its own matrices can be joined to them.
    about = {"sample": along.pop(names) if names else [f"{path.stem} {i + 1}" for i in range(n)]}
    about |= {**along, **main.about}
    about |= _properties(arrays, list(about["sample"]), min(_MOST_PROPERTIES, p // 2))
    frame = pd.concat([pd.DataFrame(about), pd.DataFrame(values.astype(float), columns=columns)], axis=1)
    table = table_of_frame(frame, path.name)
    unit = main.unit or unit_in(heading or "")
    return replace(table, notices=main.notices + table.notices, axis_unit=unit, attached=frozenset(about))
