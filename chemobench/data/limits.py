"""How much is read at most, checked before it fills the memory."""

import gzip
import re
import zipfile
from pathlib import Path

from chemobench.errors import InputError

MAX_BYTES = 6 * 10**9  # 20,000 × 5,000 numbers at full precision take 2 GB
MAX_CELLS = 400 * 10**6
_STEP = 2**24


def check_cells(rows: int, columns: int, source: str) -> None:
    if int(rows) * int(columns) > MAX_CELLS:
        raise InputError(f"{source} has more than the limit of {MAX_CELLS // 10**6} million cells.")


def _unpacked(path: Path) -> float:
    """The size of a gzip file's content. Its own record of that wraps at 4 GB, so it is projected."""
    size, total = path.stat().st_size, 0
    if size * 1100 < MAX_BYTES:  # deflate cannot pack tighter
        return size
    with path.open("rb") as packed, gzip.open(packed) as stream:
        while block := stream.read(_STEP):
            total += len(block)
            if total >= 8 * _STEP and (projected := total * size / packed.tell()) > MAX_BYTES:
                return projected
    return total


def _check_extent(sheet: bytes, source: str) -> None:
    """A worksheet is unpacked as a full rectangle, however few cells lie in its corners."""
    if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet):
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
        check_cells(int(corner[2]), columns, source)


def check_size(path: Path, magic: bytes) -> None:
    size: float = path.stat().st_size
    if size <= MAX_BYTES and magic.startswith(b"\x1f\x8b"):
        size = _unpacked(path)
    elif magic.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
                with archive.open(name) as sheet:
                    _check_extent(sheet.read(4096), path.name)
    if size > MAX_BYTES:
        raise InputError(f"{path.name} holds more than the limit of {MAX_BYTES / 10**9:g} GB, unpacked.")
