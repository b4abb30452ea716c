"""From a path to a table, by the kind of file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import pandas as pd

from chemobench.data.grid import Grid, Table, table_of_frame
from chemobench.data.layout import find_table
from chemobench.data.limits import check_cells, check_size
from chemobench.data.options import ReadOptions
from chemobench.data.readers.damage import reading
from chemobench.data.readers.folder import read_spectra
from chemobench.data.readers.instruments import reader_for
from chemobench.data.readers.text import read_text
from chemobench.errors import InputError

_PARSING = ("sheet", "encoding", "separator", "decimal", "orientation")
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_REFUSED = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    **{bytes([0x80, protocol]): "a pickle, which could run code" for protocol in range(2, 6)},
    b"\x93NUMPY": "a NumPy file (pass the array to Dataset)",
    b"MATLAB 7.3": "a MATLAB 7.3 file (save it with -v7)",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b'{"': "JSON",
    b"[{": "JSON",
}


def _parquet(path: Path, orientation: str | None) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        check_cells(file.metadata.num_rows, file.metadata.num_columns, path.name)
        frame: pd.DataFrame = file.read().to_pandas()
    return table_of_frame(frame, path.name, orientation)


@lru_cache(maxsize=3)  # a table, its labels and its reference, read for several targets or grids
def _parse(path: Path, version: tuple[int, ...], options: ReadOptions) -> tuple[Grid | Table, list[str]]:
    with path.open("rb") as file:
        magic = file.read(16)
    if not magic:
        raise InputError(f"{path.name} is empty.")
    if kind := next((kind for start, kind in _REFUSED.items() if magic.startswith(start)), None):
        raise InputError(f"{path.name} is {kind}, not a table or a spectrum that can be read.")
    check_size(path, magic)
    if magic.startswith(_WORKBOOK):
        from chemobench.data.readers.workbook import read_workbook

        return read_workbook(path, options.sheet), []
    if magic.startswith(b"PAR1"):
        return _parquet(path, options.orientation), []
    if magic.startswith(b"MATLAB ") or path.suffix.lower() == ".mat":
        from chemobench.data.readers.matlab import read_matlab

        return read_matlab(path, options.sheet, options.orientation), []
    return read_text(path, options.encoding, options.separator, options.decimal)


def read(path: Path, options: ReadOptions, wanted: Sequence[str] = ()) -> Table:
    """The table in a file or folder. `wanted` are names of columns, which help to find the header."""
    with reading(path):
        if path.is_dir() or reader_for(path):
            return read_spectra(path, options)
        status = path.stat()
        version = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        found, notices = _parse(path, version, ReadOptions(**{name: getattr(options, name) for name in _PARSING}))
    table = found if isinstance(found, Table) else find_table(found, path.name, options.orientation, wanted)
    return replace(table, notices=(*notices, *table.notices))
