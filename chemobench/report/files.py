"""Writing what the user asked for into their folder."""

from collections.abc import Mapping
from pathlib import Path

from chemobench.data.export import replace_file, writing


def write_files(files: Mapping[str, bytes], out: Path) -> None:
    """Files by their path inside `out`, which is created even if there are none."""
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        replace_file(out / path, content)
