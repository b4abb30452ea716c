"""How much is read at most, checked before it fills the memory."""

import gzip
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


def check_size(path: Path, magic: bytes) -> None:
    size: float = path.stat().st_size
    if size <= MAX_BYTES and magic.startswith(b"\x1f\x8b"):
        size = _unpacked(path)
    elif magic.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_BYTES:
        raise InputError(f"{path.name} holds more than the limit of {MAX_BYTES / 10**9:g} GB, unpacked.")
