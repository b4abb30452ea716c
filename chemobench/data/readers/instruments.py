"""Spectra in the formats of instruments."""

from pathlib import Path


def reader_for(path: Path) -> None:
    return None
