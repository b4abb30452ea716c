"""Writing what the user asked for into their folder."""

from collections.abc import Mapping
from pathlib import Path

from chemobench.errors import InputError, RunError


def write_files(files: Mapping[str, bytes], out: Path) -> None:
    """Files by their path inside `out`, which is created even if there are none."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(content)
    except OSError as error:
        wrong_place = isinstance(
            error, FileExistsError | NotADirectoryError | IsADirectoryError | PermissionError
        )
        raise (InputError if wrong_place else RunError)(
            f"Cannot write {error.filename or out}: {error.strerror}."
        ) from None
