"""What a report is made of. The page and every exporter consume these, and escape their text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

COLUMN = 3.5  # inches: one journal column, 89 mm
PAGE = 7.2  # two columns, 183 mm


@dataclass(frozen=True, eq=False)
class Table:
    """Keep numbers numeric: CSV and xlsx get every digit, and `formats` rounds them for reading.

    The index is not shown. Two-level columns give grouped headers; use "" as the group of a column
    that has none. A format is a format spec (".1%") or "p" for a p-value. Floats default to three
    decimals, or to three significant digits where they are small.
    """

    name: str  # of its files; the report makes it safe and unique
    title: str
    caption: str
    frame: pd.DataFrame
    formats: Mapping[Any, str] = field(default_factory=dict)  # by column, or by its lower level
    marked: Sequence[int] = ()  # positions of the rows to emphasise


@dataclass(frozen=True, eq=False)
class Figure:
    """`draw` fills an empty matplotlib figure. It is called by `style.render`, inside the house style."""

    name: str
    title: str
    caption: str
    draw: Callable[["Canvas"], object]
    size: tuple[float, float] = (COLUMN, 2.7)  # inches
    # Constrained layout doubles the time. Figures that set their margins with `style.panel` turn it off.
    constrained: bool = True


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    command: str = ""  # shown below it, to be copied


@dataclass(frozen=True)
class Caution:
    text: str


Block = Table | Figure | Heading | Paragraph | Caution
