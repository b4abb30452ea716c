"""What a cell means when it stands among measurements and is no plain number."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from chemobench.data.grid import Grid
from chemobench.data.names import fold

_MISSING = re.compile(
    r"|n\.?/?a\.?|<na>|nan|null|none|missing|n\.?m\.?|not (measured|analy[sz]ed|available|determined)"
    r"|[-–—.?/*]+|#[\w/ ]+[!?]|#n/?[av]"
)
_CENSORED = re.compile(
    r"(<=?|≤|below|b\.?) ?(l\.?o\.?[dqr]\.?|l?loq|[mi]?d\.?l\.?|[qr]l|l[dq]|(the )?(detection )?limit.*)"
    r"|<|lo[dq]|n\.? ?[dq]\.?|n/d|not detected|undetected|tr\.?|traces?"
)
_NAME = re.compile(r"[A-Za-z]+[-_]?\d")  # most text is a name like A06, which needs no closer look
_UNIT = r"%|‰|pp[mbt]|°\w+|(?:[mμunk]?g|[mμu]?mol)(?:/\w+)?"
_VALUE = re.compile(
    r"(?P<below>(?:<=?|≤) ?(?:lo[dq] ?\(?)?)?(?P<sign>[+-]?) ?(?P<digits>[\d.,][\d.,' ’]*?)"
    rf"(?P<power>e[+-]?\d+)?\)? ?(?P<unit>{_UNIT})?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<by>[.,' ’])\d{3}(?:(?P=by)\d{3})*(?:(?!(?P=by))[.,](?P<decimals>\d+))?")


class Kind(Enum):
    NUMBER = "number"
    HALVED = "below a stated limit"
    CENSORED = "below a limit that is not stated"
    MISSING = "missing"
    TEXT = "text"


@dataclass(frozen=True)
class Word:
    kind: Kind
    value: float = np.nan
    unit: str = ""
    foreign: bool = False  # has the other decimal mark
    doubtful: bool = False  # 1,234 where the decimal mark is a point: `value` takes it for 1.234


_TEXT = Word(Kind.TEXT)


@lru_cache(maxsize=2**16)
def meaning(text: str, decimal: str = ".") -> Word:
    if _NAME.match(text):
        return _TEXT
    text = fold(text).lstrip("'")
    if _MISSING.fullmatch(text):
        return Word(Kind.MISSING)
    if _CENSORED.fullmatch(text):
        return Word(Kind.CENSORED)
    if re.fullmatch(r"[+-]?(inf|infinity|∞)", text := re.sub("[−–]", "-", text)):
        return Word(Kind.NUMBER, np.inf)
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)  # negatives, as spreadsheets can show them
    if not (match := _VALUE.fullmatch(text)):
        return _TEXT
    digits, foreign, doubtful = match["digits"], False, False
    grouped = _GROUPED.fullmatch(digits)
    if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", digits):
        foreign = not digits.replace(decimal, "").isdigit()
        doubtful = foreign and bool(grouped)
    elif grouped:
        digits = digits.replace(grouped["by"], "")
    else:
        return _TEXT
    value = float(match["sign"] + digits.replace(",", ".") + (match["power"] or ""))
    kind, value = (Kind.HALVED, value / 2) if match["below"] else (Kind.NUMBER, value)
    return Word(kind, value, match["unit"] or "", foreign and not doubtful, doubtful)


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(rf"[(\[]?({_UNIT}|[mμunk]?g[ .·]\S+|ratio|a\.?u\.?)( \w+)?[)\]]?", fold(text)))


def words_in(column: Grid) -> dict[int, Word]:
    """By row, the meaning of each cell of one column that is no plain number."""
    rows = np.flatnonzero(column.words())
    texts = column[rows].text()
    return {row: meaning(text, column.decimal) for row, text in zip(rows.tolist(), texts, strict=True)}


def measured(cells: Grid) -> np.ndarray:
    """(r, c) which cells report a measurement, be it a number or 'not detected'."""
    found = ~np.isnan(cells.numbers)
    words = cells.words()
    texts = cells[words].text()
    reports = {t: meaning(t, cells.decimal).kind not in (Kind.TEXT, Kind.MISSING) for t in set(texts)}
    found[words] = [reports[text] for text in texts]
    return found


def numbers_in(texts: np.ndarray) -> np.ndarray:
    """(n,) text as floats; NaN where it is no number."""
    unique, which = np.unique(texts, return_inverse=True)
    words = map(meaning, unique.tolist())
    return np.array([w.value if w.kind is Kind.NUMBER and not w.doubtful else np.nan for w in words])[which]
