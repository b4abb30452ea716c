"""What an output is given: the cells that it selects, one data set at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from chemobench.errors import NotApplicable
from chemobench.evaluation.result import CellInfo, CellResult
from chemobench.report.blocks import Block, Figure, Table
from chemobench.report.findings import cell_names, data_name
from chemobench.report.wording import listing
from chemobench.stats.contests import data_set


@dataclass(frozen=True, eq=False)
class View:
    cells: Sequence[CellResult]  # in the sweep's order
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # of the output's analysis

    @property
    def info(self) -> CellInfo:
        return self.cells[0].info

    @property
    def title(self) -> str:
        return f"{data_name(self.info)}, {self.info.target}"

    @property
    def about(self) -> pd.Series:
        """The single values that the analysis found."""
        return self.tables["about"].astype(object).iloc[0]

    @property
    def names(self) -> list[str]:
        return list(cell_names([cell.info for cell in self.cells]).values())

    @property
    def named(self) -> Iterator[tuple[str, CellResult]]:
        return zip(self.names, self.cells, strict=True)

    @property
    def validation(self) -> str:
        """As a phrase, for a view whose cells share their splits."""
        if self.info.scheme == "repeated":
            return f"{len(self.cells[0].tables['splits'])} splits"
        return "leave-one-out" if self.info.axes["validation"] == "loo" else self.info.axes["validation"]

    def steps(self, *axes: str) -> str:
        """What the first cell does on these axes, in words."""
        titles = [method["title"] for method in self.info.methods if method["axis"] in axes]
        return f"after {listing(titles)}" if titles else "as measured"

    def metric(self, name: str) -> list[float]:
        return [cell.metrics.get(name, np.nan) for cell in self.cells]

    def finished(self) -> "View":
        if not (cells := [cell for cell in self.cells if cell.status == "ok"]):
            raise NotApplicable(self.cells[0].reason)
        return replace(self, cells=cells)

    def having(self, table: str, reason: str, column: str = "") -> "View":
        """The cells that have a table, or a column of it, under the first validation that gives any."""
        cells = [c for c in self.cells if table in c.tables and (not column or column in c.tables[table])]
        if not cells:
            raise NotApplicable(reason)
        return replace(self, cells=cells).by_splits()[0]

    def by_splits(self) -> list["View"]:
        same: dict[str, list[CellResult]] = {}
        for cell in self.cells:
            same.setdefault(cell.info.splits_digest, []).append(cell)
        return [replace(self, cells=cells) for cells in same.values()]

    def own(self, block: Block) -> Block:
        """The block with the data set in its title and in its file's name."""
        if not isinstance(block, Table | Figure):
            return block
        return replace(block, name=f"{block.name} {self.title}", title=f"{block.title}: {self.title}")


def views(cells: Sequence[CellResult]) -> list[View]:
    same: dict[tuple[str, str, str], list[CellResult]] = {}
    for cell in cells:
        same.setdefault(data_set(cell.info), []).append(cell)
    return [View(members) for members in same.values()]


def span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def first_rows(frame: pd.DataFrame, top: int) -> tuple[pd.DataFrame, str]:
    """At most `top` variables, or all for 0, and a sentence for the caption if any is left out."""
    if not top or len(frame) <= top:
        return frame, ""
    return frame.head(top), f" The first {top} of {len(frame):,} variables; the option top: 0 lists them all."
