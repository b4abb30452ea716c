"""CSV, TSV and other delimited text, plain or gzipped."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chemobench.data.cells import grid_of_rows
from chemobench.data.grid import Grid
from chemobench.errors import InputError

_BLOCK = 2**19
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return io.BufferedReader(gzip.GzipFile(path)) if packed else path.open("rb")


def _encoding(path: Path, stated: str | None) -> str:
    with _open(path) as file:
        head = file.read(_BLOCK)
    if len(head) == _BLOCK and b"\0" not in head:
        head = head.rpartition(b"\n")[0] or head  # end on a whole character
    # Left to guess, the detector takes a short UTF-8 table for Cyrillic.
    if b"\0" not in head and "\ufffd" not in head.decode(errors="replace"):
        return stated if stated and head.isascii() else "utf-8"
    if stated:
        return stated
    from charset_normalizer import from_bytes

    if (best := from_bytes(head, cp_isolation=_ENCODINGS, threshold=0.5).best()) is None:
        raise InputError(f"{path.name} is neither text in a common encoding nor another format that is read.")
    return best.encoding


def _separator(text: str, source: str) -> str:
    # Rows of the table are its longest lines, where titles and notes are short.
    lines = [line for line in text.split("\n", 200)[:200] if line.strip()] or [" "]
    longest = sorted(lines, key=len)[-max(3, min(30, 10_000 // max(map(len, lines)))) :]
    sample = "".join(line + "\n" for line in lines if line in longest)
    marks = [mark for mark in ",;\t|" if sample.count(mark) >= len(longest) / 2] or [" "]
    if len(marks) == 1:
        return marks[0]
    from clevercsv import Detector

    dialect = Detector().detect(re.sub(r"\d+", "1", sample), delimiters=marks)  # digits only cost time
    if not (dialect and dialect.delimiter):
        raise InputError(f"Cannot tell what separates the cells of {source}. Name it with --separator.")
    return dialect.delimiter


class _Blocks:
    """Whole lines, never ending inside a quoted cell."""

    def __init__(self, file: IO[str], source: str) -> None:
        self.file, self.source, self.unfinished = file, source, False

    def __iter__(self) -> Iterator[str]:
        while text := self.file.read(_BLOCK) + self.file.readline():
            if "\0" in text:
                raise InputError(f"{self.source} is binary or damaged, and no table that can be read.")
            if '"' in text and text.count('"') % 2:
                text += self._rest_of_quote()
            self.unfinished = not text.endswith("\n")
            yield text + "\n" * self.unfinished

    def _rest_of_quote(self) -> str:
        lines = []
        for line in islice(self.file, 100):  # any further, and it was an inch mark
            lines.append(line)
            if line.count('"') % 2:
                break
        return "".join(lines)


def _split_plain(text: str, separator: str) -> pa.ListArray | None:
    """The rows, unless quotes protect something. Several times faster than `csv`, and fit for threads."""
    characters = np.frombuffer(text.encode(), np.uint8)
    marks = characters == ord(separator)
    marks |= characters == ord("\n")
    ends = np.flatnonzero(marks)
    offsets = np.arange(1, -len(ends), -1, dtype=np.int32)  # each mark that is taken out moves the rest up
    offsets[0], offsets[1:] = 0, offsets[1:] + ends.astype(np.int32)
    if '"' in text:
        quotes = np.flatnonzero(characters == ord('"'))
        cell = np.searchsorted(ends, quotes)
        opening, closing = quotes[::2], quotes[1::2]
        if not (np.array_equal(cell[::2], cell[1::2]) and (marks[opening - 1] & marks[closing + 1]).all()):
            return None
        marks[quotes] = True
        offsets[1:] -= np.bincount(cell, minlength=len(ends)).cumsum()
    cells = pa.StringArray.from_buffers(
        len(ends), pa.py_buffer(offsets), pa.py_buffer(characters[np.logical_not(marks, out=marks)])
    )
    return pa.ListArray.from_arrays(np.r_[0, np.flatnonzero(characters[ends] == ord("\n")) + 1], cells)


def _split(text: str, separator: str) -> pa.ListArray:
    if separator != " " and (plain := _split_plain(text, separator)) is not None:
        return plain
    lines = (line.strip() + "\n" if separator == " " else line for line in io.StringIO(text))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    return pa.array([row or [""] for row in rows], pa.list_(pa.string()))


def _decimal(text: str, separator: str, stated: str | None, source: str) -> str:
    """The mark that most numbers have. 1,234 and 1.234 are no evidence: they may be thousands."""
    if separator == "," and not ('"' in text and re.search(r',\d+(?:[eE][+-]?\d+)?"', text)):
        return "."
    cells = pc.utf8_trim_whitespace(_split(text, separator).values[-20_000:])
    sure, unsure = {}, {}
    for mark in ".,":
        marked = cells.filter(pc.match_substring_regex(cells, rf"^[<+-]?[\d.,]*[{mark}]\d+([eE][+-]?\d+)?$"))
        marked = marked.filter(pc.equal(pc.count_substring(marked, mark), 1))  # 1.2.2021 is a date
        unsure[mark] = marked.filter(pc.match_substring_regex(marked, rf"^[+-]?[1-9]\d?\d?[{mark}]\d\d\d$"))
        sure[mark] = len(marked) - len(unsure[mark])
    # One option serves a table, its labels and its test set, so it never overrules a file that is clear.
    if stated and (sure[stated] or not any(sure.values())):
        return stated
    if any(sure.values()):
        return "," if sure[","] > sure["."] else "."
    if doubt := unsure[","] or (unsure["."] if separator == ";" else None):
        raise InputError(
            f"In {source}, '{doubt[0]}' may have decimals or thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
    return "."


def read_text(path: Path, encoding: str | None, separator: str | None, decimal: str | None) -> tuple[Grid, list[str]]:
    """The file's cells, and any notices. The options settle what the file leaves open."""
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator or "", separator)
    if separator and len(separator.encode()) > 1:
        raise InputError(f"The separator is one ASCII character, 'tab' or 'space', not '{separator}'.")
    used = _encoding(path, encoding)
    try:
        with io.TextIOWrapper(_open(path), used) as file:
            blocks = _Blocks(file, path.name)
            text = next(iter(blocks), "").removeprefix("\ufeff")
            if not text.strip():
                raise InputError(f"{path.name} is empty.")
            separator = separator or _separator(text, path.name)
            decimal = _decimal(text, separator, decimal, path.name)
            expected = text.count("\n") * (1 + path.stat().st_size // _BLOCK)
            split = partial(_split, separator=separator)
            grid = grid_of_rows(chain([text], blocks), split, decimal, expected, path.name)
    except csv.Error as error:
        raise InputError(f"{path.name} has a quotation mark out of place, or is cut short: {error}.") from None
    except (UnicodeError, LookupError):
        raise InputError(f"{path.name} is not {used} text. Name its encoding with --encoding.") from None
    guessed = not encoding and not used.startswith(("utf", "ascii"))
    grid = replace(grid, unfinished=blocks.unfinished)
    return grid, [f"{path.name} was read as {used}; if letters look wrong, set --encoding."] * guessed
