"""What can go wrong that is no bug, and so gets one message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's file, option or name is wrong. Exit status 2."""


class NotApplicable(InputError):
    """The data cannot support what was asked. In a sweep, the cell is skipped with this reason."""


class RunError(RuntimeError):
    """The machine let the run down: a full disk, a dead worker, a store out of reach. Exit status 1."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to end a message about an unknown name."""
    by_key = {option.casefold(): option for option in known}
    if close := get_close_matches(name.casefold(), by_key, n=1):
        return f"Did you mean '{by_key[close[0]]}'?"
    shown = list(by_key.values())
    return f"Choose from: {', '.join(shown[:20])}{', …' if len(shown) > 20 else ''}." if shown else ""
