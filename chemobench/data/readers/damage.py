"""What a damaged file does to a parser, said in one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chemobench.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Each library fails in ways of its own, so any exception is put down to the file."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path.name} does not fit in the memory, or is damaged.") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path.name}: {error.strerror}.") from error
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"Cannot read {path.name}, which may be cut short or of another kind: {cause}") from error
