"""CSV, TSV and other delimited text, plain or gzipped."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from chemobench.data.grid import Grid, grid_of_rows
from chemobench.errors import InputError

_BLOCK = 2**21
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return io.BufferedReader(gzip.GzipFile(path)) if packed else path.open("rb")


def _encoding(path: Path) -> str:
    with _open(path) as file:
        head = file.read(_BLOCK)
    if len(head) == _BLOCK and b"\0" not in head:
        head = head.rpartition(b"\n")[0] or head  # end on a whole character
    # Left to guess, the detector takes a short UTF-8 table for Cyrillic.
    if b"\0" not in head and "\ufffd" not in head.decode(errors="replace"):
        return "utf-8"
    from charset_normalizer import from_bytes

    if (best := from_bytes(head, cp_isolation=_ENCODINGS, threshold=0.5).best()) is None:
        raise InputError(f"{path.name} is neither text in a common encoding nor another format that is read.")
    return best.encoding


def _separator(lines: list[str], source: str) -> str:
    from clevercsv import Detector

    # The last lines are rows of the table, where the first may be titles. Digits only cost time.
    lines = [line for line in lines[:200] if line.strip()]
    sample = "".join(lines[-max(2, min(30, 10_000 // max(map(len, lines)))) :])
    marks = [mark for mark in ",;\t|" if sample.count(mark) >= sample.count("\n") / 2] or [" "]
    dialect = Detector().detect(re.sub(r"\d+", "1", sample), delimiters=marks) if marks[1:] else None
    if marks[1:] and not (dialect and dialect.delimiter):
        raise InputError(f"Cannot tell what separates the cells of {source}. Name it with --separator.")
    return dialect.delimiter if dialect else marks[0]


def _blocks(file: IO[str], source: str) -> Iterator[list[str]]:
    """Whole lines, never ending inside a quoted cell."""
    while lines := file.readlines(_BLOCK):
        if any("\0" in line for line in lines):
            raise InputError(f"{source} is binary or damaged: it is no table in a format that can be read.")
        quotes = sum(line.count('"') for line in lines if '"' in line)
        while quotes % 2 and (line := file.readline()):
            lines.append(line)
            quotes += line.count('"')
        yield lines


def _split(lines: list[str], separator: str) -> pa.ListArray:
    if separator == " ":
        lines = [line.strip() for line in lines]
    elif not any('"' in line for line in lines):
        return pc.split_pattern(pc.utf8_rtrim(pa.array(lines), "\n"), separator)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return pa.array([row or [""] for row in rows], pa.list_(pa.string()))


def _decimal(rows: pa.ListArray, separator: str, source: str) -> str:
    """The mark that most numbers have. 1,234 and 1.234 are no evidence: they may be thousands."""
    cells = pc.utf8_trim_whitespace(rows.flatten()[-50_000:])
    sure, unsure = {}, {}
    for mark in ".,":
        marked = cells.filter(pc.match_substring_regex(cells, rf"^[<+-]?[\d.,]*[{mark}]\d+([eE][+-]?\d+)?$"))
        marked = marked.filter(pc.equal(pc.count_substring(marked, mark), 1))  # 1.2.2021 is a date
        unsure[mark] = marked.filter(pc.match_substring_regex(marked, rf"^[+-]?[1-9]\d?\d?[{mark}]\d\d\d$"))
        sure[mark] = len(marked) - len(unsure[mark])
    if any(sure.values()):
        return "," if sure[","] > sure["."] else "."
    if doubt := unsure[","] or (unsure["."] if separator == ";" else None):
        raise InputError(
            f"In {source}, '{doubt[0]}' may have decimals or thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
    return "."


def read_text(
    path: Path, encoding: str | None, separator: str | None, decimal: str | None
) -> tuple[Grid, list[str]]:
    """The file's cells, and any notices. What is None is detected."""
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator or "", separator)
    if separator and len(separator) > 1:
        raise InputError(f"The separator is one character, 'tab' or 'space', not '{separator}'.")
    used = encoding or _encoding(path)
    try:
        with io.TextIOWrapper(_open(path), used) as file:
            blocks = _blocks(file, path.name)
            lines = next(blocks, [""])
            lines[0] = lines[0].removeprefix("\ufeff")
            if not any(line.strip() for line in lines):
                raise InputError(f"{path.name} is empty.")
            separator = separator or _separator(lines, path.name)
            first = _split(lines, separator)
            decimal = decimal or _decimal(first, separator, path.name)
            rows = chain([first], (_split(lines, separator) for lines in blocks))
            grid = grid_of_rows(rows, decimal, path.name)
    except (UnicodeError, LookupError):
        raise InputError(f"{path.name} is not {used} text. Name its encoding with --encoding.") from None
    guessed = not encoding and not used.startswith(("utf", "ascii"))
    return grid, [f"{path.name} was read as {used}; if letters look wrong, set --encoding."] * guessed
