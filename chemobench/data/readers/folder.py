"""A folder of spectra, or one instrument file, as a table with a row for each spectrum."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from chemobench.data.grid import Table, table_of_frame
from chemobench.data.limits import check_cells, check_size
from chemobench.data.match import describe_axis, resample, tolerance
from chemobench.data.names import counted, listed, number_text, unit_in
from chemobench.data.options import ReadOptions
from chemobench.data.readers.damage import reading
from chemobench.data.readers.instruments import Spectrum, reader_for
from chemobench.data.readers.text import read_text
from chemobench.errors import InputError

_TEXT = (".csv", ".tsv", ".txt", ".dpt", ".asc", ".prn", ".xy")
_LEVELS = ("folder", "subfolder")


def _two_columns(path: Path, options: ReadOptions) -> list[Spectrum]:
    """A text export of one spectrum: a position and a value on each line, under any header."""
    grid, _ = read_text(path, options.encoding, options.separator, options.decimal)
    numeric = ~np.isnan(grid.numbers)
    columns = np.flatnonzero(numeric.mean(axis=0) > 0.5)
    if len(columns) != 2:
        return []
    rows = np.flatnonzero(numeric[:, columns].all(axis=1))
    if len(rows) < 5:
        return []
    if (gaps := np.flatnonzero(numeric[rows[0] :, columns].sum(axis=1) == 1)).size:
        raise InputError(f"Row {rows[0] + gaps[0] + 1} of {path.name} is not a position and a value.")
    x, y = grid.numbers[np.ix_(rows, columns)].T
    unit = unit_in(grid[rows[0] - 1].text()[columns[0]]) if rows[0] else ""
    return [Spectrum(x, y, unit)] if len(set(np.sign(np.diff(x)))) == 1 else []


def _read_all(root: Path, options: ReadOptions) -> tuple[dict[Path, list[Spectrum]], list[Path]]:
    """The spectra in each file, and the files that hold none."""
    files = [root]
    if root.is_dir():
        tables = [Path(other) for other in (options.labels, options.reference) if other]
        visible = (p for p in root.rglob("*") if not any(part[0] in ".~" for part in p.relative_to(root).parts))
        files = sorted(path for path in visible if path.is_file() and path not in tables)
    readers = {path: reader_for(path) for path in files}
    exports = not any(readers.values())
    found, points = {}, 0
    for path, reader in readers.items():
        with reading(path):
            if reader:
                check_size(path, b"")
                found[path] = reader(path, options.sheet)
            elif exports and path.suffix.lower() in _TEXT and (spectra := _two_columns(path, options)):
                found[path] = spectra
        # OPUS numbers its files, so this is one of them whose start is gone.
        if not found.get(path) and (reader or re.fullmatch(r"\.\d+", path.suffix)):
            raise InputError(f"{path.name} holds no spectrum that can be read: it may be empty or cut short.")
        points += sum(len(spectrum.axis) for spectrum in found.get(path, ()))
        check_cells(points, 1, root.name)
    if not found:
        raise InputError(f"{root.name} holds no JCAMP-DX, SPC, OPUS or two-column text spectra.")
    return found, [path for path in files if path not in found]


def _one_unit(spectra: list[Spectrum], files: list[str], field: str) -> str:
    first = {unit: file for s, file in zip(spectra[::-1], files[::-1], strict=True) if (unit := getattr(s, field))}
    if len(first) > 1:
        both = " but ".join(f"{file} is in {unit}" for unit, file in list(first.items())[:2])
        raise InputError(f"The spectra differ in their units, which are never converted: {both}.")
    return next(iter(first), "")


def _one_axis(spectra: list[Spectrum], files: list[str], interpolate: bool) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The common axis (p,), the spectra on it (n, p), and any notice."""
    axis, near = spectra[0].axis, tolerance(spectra[0].axis)
    rows = []
    for spectrum, file in zip(spectra, files, strict=True):
        way = 1 if (spectrum.axis[0] < spectrum.axis[-1]) == (axis[0] < axis[-1]) else -1
        if len(spectrum.axis) == len(axis) and np.abs(spectrum.axis[::way] - axis).max() <= near:
            rows.append(spectrum.signal[::way])
        elif not interpolate:
            raise InputError(
                f"The spectra are on different axes: {files[0]} has {describe_axis(axis)}, {file} has "
                f"{describe_axis(spectrum.axis)}. --interpolate brings them to a common one."
            )
    if len(rows) == len(spectra):
        return axis, np.array(rows), []
    low, high = max(s.axis.min() for s in spectra), min(s.axis.max() for s in spectra)
    axis = min((s.axis[(s.axis >= low) & (s.axis <= high)] for s in spectra), key=len)
    if len(axis) < 5:
        raise InputError("The spectra have no range in common to interpolate to.")
    X = np.vstack([resample(s.signal[None], s.axis, axis) for s in spectra])
    return axis, X, [f"Interpolated to the coarsest axis in the common range: {describe_axis(axis)}."]


def read_spectra(root: Path, options: ReadOptions) -> Table:
    """Columns: `sample` (the file's stem), `file`, `folder` and `subfolder` if any, and the spectrum."""
    found, skipped = _read_all(root, options)
    spectra, rows = [], []
    said, homes = defaultdict(list), defaultdict(set)
    for path, parts in found.items():
        relative = path.relative_to(root if root.is_dir() else root.parent)
        homes[path.stem].add(path.parent)
        for i, spectrum in enumerate(parts):
            number = f" {i + 1}" if len(parts) > 1 else ""
            folders = dict(zip(_LEVELS, relative.parent.parts, strict=False))
            rows.append({"sample": path.stem + number, "file": relative.as_posix() + number, **folders})
            spectra.append(spectrum)
            said[spectrum.notice].append(rows[-1]["file"])
    about = pd.DataFrame(rows)
    files = about["file"].tolist()
    axis_unit, signal_unit = (_one_unit(spectra, files, field) for field in ("axis_unit", "signal_unit"))
    axis, X, notices = _one_axis(spectra, files, options.interpolate)
    notices += [f"{listed(names, 3)}: {notice}." for notice, names in said.items() if notice]
    if skipped:
        notices.append(f"Skipped {counted(len(skipped), 'file')} of other kinds: {listed(p.name for p in skipped)}.")
    if (shared := [stem for stem, folders in homes.items() if len(folders) > 1]) and not options.sample:
        notices.append(
            f"Files of one name in several folders count as replicates: {listed(shared, 3)}. "
            "If they are different samples, add --sample file."
        )
    decimals = max(0, 2 - int(np.floor(np.log10(tolerance(axis) or 1))))
    signals = pd.DataFrame(X, columns=[number_text(position) for position in axis.round(decimals)])
    table = table_of_frame(pd.concat([about, signals], axis=1), root.name)
    return replace(
        table,
        notices=(*notices, *table.notices),
        axis_unit=axis_unit,
        signal_unit=signal_unit,
        attached=frozenset(about.columns),
    )
