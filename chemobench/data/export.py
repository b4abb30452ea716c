"""Tables as CSV that a spreadsheet opens safely, and files that are written whole."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from chemobench.errors import InputError, RunError

# A spreadsheet evaluates such a cell, quoted or not, unless it is a plain number.
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?$)[=+\-@\t\r].", re.DOTALL)


def _as_text(value: object) -> str | None:
    if value is None or value is pd.NA or value != value:
        return None
    return f"'{value}" if _FORMULA.match(str(value)) else str(value)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8 CSV without the index. Text that would run as a formula gets a leading apostrophe."""
    columns = []
    for _, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            columns.append(pa.array(column, from_pandas=True))
        else:
            codes, values = pd.factorize(column)
            text = pa.array([_as_text(value) for value in values], pa.string())
            columns.append(text.take(pa.array(codes, mask=codes < 0)))
    out = io.BytesIO()
    csv.write_csv(pa.table(columns, names=[_as_text(name) for name in table.columns]), out)
    return out.getvalue()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into one line."""
    try:
        yield
    except OSError as error:
        wrong_place = isinstance(error, FileExistsError | NotADirectoryError | IsADirectoryError | PermissionError)
        raise (InputError if wrong_place else RunError)(f"Cannot write {path}: {error.strerror}.") from None


def write_whole(path: Path, content: bytes) -> None:
    """If the disk fills up or the process is stopped, what was there stays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def replace_file(path: Path, content: bytes) -> None:
    """Write where the user asked, and say in one line if that fails."""
    with writing(path):
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(content)
        else:
            write_whole(path.resolve(), content)
