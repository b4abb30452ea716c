"""The comparisons of --where. They are parsed, never evaluated as code."""

import csv
import operator
import re
from dataclasses import dataclass

import numpy as np

from chemobench.data.names import fold
from chemobench.data.words import Kind, meaning, numbers_in
from chemobench.errors import InputError

_CONDITION = re.compile(r"""\s*("[^"]+"|'[^']+'|`[^`]+`|.+?)\s*(==|!=|<=|>=|<|>|=)\s*(.*?)\s*""", re.DOTALL)
_MEMBERSHIP = re.compile(r"\s*([^=<>]+?)\s+(not in|in)\s+([^=]+?)\s*")
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    values: tuple[str, ...]

    def holds(self, cells: np.ndarray, stand_in: str | None = None) -> np.ndarray:
        """(n,) for a column of text (n,). Numbers compare as numbers, and labels whatever their case.

        `stand_in` is the user's column, where it plays the role of the one that is tested.
        """
        numbers, wanted = numbers_in(cells), numbers_in(np.array(self.values))
        if self.sign in _ORDER:
            for cell in cells[np.isnan(numbers)].tolist():
                if meaning(cell).kind is not Kind.MISSING:
                    raise InputError(
                        f"The column '{stand_in}' was given as {self.column}, which must be a number, "
                        f"but it holds '{cell}'."
                        if stand_in
                        else f"--where compares '{self.column}' with a number, but it holds '{cell}'."
                    )
            return _ORDER[self.sign](numbers, wanted[0])
        equal = np.isin([fold(cell) for cell in cells.tolist()], [fold(value) for value in self.values])
        coded = any(re.match(r"0\d", cell) for cell in cells.tolist())  # 010 is not 10
        equal |= np.isin(numbers, wanted) & (not coded)
        return ~equal if self.sign in ("!=", "not in") else equal


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def parse_condition(text: str) -> Condition:
    # In 'Fe in ash<3' the word belongs to the column's name.
    if (match := _MEMBERSHIP.fullmatch(text)) and not re.fullmatch(r"[^,<>]+[<>][\s\d.-]+", match[3]):
        items = re.sub(r"^\[(.*)]$|^\((.*)\)$", r"\1\2", match[3])
        values = next(csv.reader([items], skipinitialspace=True))
    elif match := _CONDITION.fullmatch(text):
        values = [match[3]]
    else:
        raise InputError(f"Cannot read --where '{text}'. Write COLUMN<=20, COLUMN!=VALUE or 'COLUMN in A,B'.")
    condition = Condition(_unquoted(match[1]), match[2], tuple(map(_unquoted, values)))
    if condition.sign in _ORDER and np.isnan(numbers_in(np.array(condition.values))[0]):
        raise InputError(f"--where '{text}' needs one number after {condition.sign}. Repeat --where for more.")
    return condition
