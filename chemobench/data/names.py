"""Names as people type them: matching, listing, and reading positions on an axis out of headers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from chemobench.errors import InputError

_UNITS = {"nm": "nm", "cm1": "cm⁻¹", "1cm": "cm⁻¹", "μm": "µm", "um": "µm", "ppm": "ppm", "mz": "m/z"}
_POSITION = re.compile(
    r"(?P<prefix>cm-1[ _]|[^\d]*?)(?P<number>(?:^-|(?<=^x)\.)?\d+(?:[.,_]\d+)?(?:e[+-]?\d+)?)"
    r"[ _.(\[]*(?P<unit>nm|cm\W{0,3}1|1/cm|[μu]m|ppm|m/z|ev|min)?[.)\]}]*(?: \(\d+\))?"
)
_PREFIX = re.compile(
    r"x?(|[vwar]|nm|w[ln]|abs\w*|[nm]?ir|ftir|nmr|uv|spc|spec\w*|raman\w*|ppm|mz|band|cm1|λ|lambda|wave\w*)"
)
_MIN_POSITIONS = 5
_MIN_CHANNELS = 50  # fewer numbered columns than this are a plain table


@lru_cache(maxsize=2**16)
def fold(text: str) -> str:
    """A label, whatever its case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """The letters and digits of a name."""
    return re.sub(r"[\W_]+", "", fold(name))


def _without_unit(name: str) -> str:
    return key(re.sub(r"\s*[(\[].*[)\]]$", "", name))


class Finder:
    """Finds a name among `names`: as written, else whatever its case, its punctuation, or its unit."""

    _FORMS: tuple[Callable[[str], str], ...] = (str, fold, key, _without_unit)

    def __init__(self, names: Iterable[str], roles: Mapping[str, str] | None = None) -> None:
        self.names = [str(name) for name in names]
        self._roles = {key(role): column for role, column in (roles or {}).items()}
        self._indexes: dict[Callable[[str], str], dict[str, list[int]]] = {}

    def find(self, name: str) -> int | None:
        name = self._roles.get(key(name), name) if self._roles else name
        # Punctuation counts in a number: 110.5 is not 1105.
        for form in self._FORMS[:2] if _POSITION.fullmatch(name) and "." in name else self._FORMS:
            if form not in self._indexes:
                self._indexes[form] = {}
                for j, known in enumerate(self.names):
                    self._indexes[form].setdefault(form(known), []).append(j)
            # A unit may be left out, but Fe (µg/kg) is never Fe (mg/kg).
            wanted = key(name) if form is _without_unit else form(name)
            if wanted and (found := self._indexes[form].get(wanted)):
                if len(found) > 1:
                    raise InputError(f"'{name}' could mean any of {listed(self.names[j] for j in found)}.")
                return found[0]
        return None


def listed(names: Iterable[object], most: int = 8) -> str:
    """'a, b, c and 4 more', on one line."""
    shown = [" ".join(str(name).split()) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def number_text(value: float) -> str:
    """The shortest text that reads back as this number: 1, not 1.0. NaN is empty."""
    return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with (2), (3) after any that repeat."""
    taken: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for name in names:
        free = name
        while free in taken:
            seen[name] += 1
            free = f"{name} ({seen[name] + 1})"
        taken[free] = None
    return list(taken)


def unit_in(text: str) -> str:
    """The axis unit that a heading such as 'Wavelength (nm)' or 'Wavenumbers' states, if any."""
    name = key(text)
    stated = next((unit for ending, unit in _UNITS.items() if name.endswith(ending)), "")
    return stated or ("cm⁻¹" if re.search("wavenumber|ramanshift", name) else "")


@lru_cache(maxsize=2**16)
def _position(name: str) -> tuple[str, float, str] | None:
    """A header's prefix, number and unit."""
    if not (match := _POSITION.fullmatch(fold(name).replace("−", "-"))):
        return None
    number = match["number"].replace(",", ".").replace("_", ".")
    # R writes -0.5 as X.0.5.
    return match["prefix"], -float(number[1:]) if number[0] == "." else float(number), match["unit"] or ""


def positions(names: Sequence[str]) -> tuple[np.ndarray, str]:
    """(p,) the position that each header spells (1100, X1100.5, '4000 cm-1'), else NaN; and their unit."""
    found = np.full(len(names), np.nan)
    matches = {j: parts for j, name in enumerate(map(str, names)) if (parts := _position(name))}
    if not matches:
        return found, ""
    prefix = Counter(parts[0] for parts in matches.values()).most_common(1)[0][0]
    matches = {j: parts for j, parts in matches.items() if parts[0] == prefix}
    numbers = [parts[1] for parts in matches.values()]
    # C16 and PCB153 are compounds, so an unknown prefix needs a long, even run of numbers.
    steps = np.abs(np.diff(numbers))
    even = len(numbers) >= _MIN_CHANNELS and min(numbers) >= 100 and steps.max() <= 2 * steps.min()
    if even or _PREFIX.fullmatch(key(prefix)):
        found[list(matches)] = numbers
    return found, unit_in(next(iter(matches.values()))[2] or prefix)


def is_spectrum(found: np.ndarray) -> bool:
    """Whether enough of these positions are known to call them a spectrum. x1 to x19 is none."""
    known = found[~np.isnan(found)]
    numbered = len(known) > 0 and known.min() >= 0 and known.max() <= _MIN_CHANNELS and not (known % 1).any()
    return len(known) >= (_MIN_CHANNELS if numbered else _MIN_POSITIONS) and len(known) > len(found) / 2


def axis_of(names: Sequence[str]) -> tuple[np.ndarray | None, str]:
    """The axis and its unit, if every name is a position."""
    if not _position(str(names[0])):
        return None, ""
    found, unit = positions(names)
    numbered = not names[0][0].isdigit() and found[0] in (0, 1) and (np.diff(found) == 1).all()
    return (None, "") if np.isnan(found).any() or numbered or not is_spectrum(found) else (found, unit)
