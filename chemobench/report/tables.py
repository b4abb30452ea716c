"""A table block as text for reading, as a flat frame for CSV, and as a sheet of a workbook."""

import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from numbers import Integral, Real

import numpy as np
import pandas as pd

from chemobench.report.blocks import Table
from chemobench.report.wording import MISSING, number, precision


@dataclass(frozen=True)
class Column:
    group: str
    title: str
    numeric: bool
    values: list[object]
    texts: list[str]


def columns(table: Table) -> list[Column]:
    found = []
    for key, series in table.frame.items():
        *groups, title = key if isinstance(key, tuple) else (key,)
        group = " ".join(str(part) for part in groups if part != "")
        if title == "":
            group, title = "", group
        values = series.tolist()
        sizes = [abs(value) for value in values if _is_number(value)]
        numeric = bool(sizes) and not any(isinstance(value, str) and value for value in values)
        spec = table.formats.get(key) or table.formats.get(title) or _shared_precision(sizes)
        found.append(Column(group, str(title), numeric, values, [_text(value, spec) for value in values]))
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _shared_precision(sizes: list[float]) -> str:
    """One precision for a column, so that its points line up, unless its values are of unlike sizes."""
    largest = max(sizes, default=1)
    unlike = largest >= 10 and min(size for size in sizes if size) < largest / 100
    return "" if unlike else precision(largest)


def _text(value: object, spec: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if isinstance(value, Integral):
        return format(value, spec if spec.endswith("%") else "d").replace("-", "−")
    if isinstance(value, Real):
        return number(float(value), spec)
    return MISSING if value is None or value is pd.NA else str(value)


def header_groups(found: list[Column]) -> list[tuple[str, int]]:
    """The upper header as (title, columns spanned), or nothing if no column has a group."""
    groups = [(group, len(list(run))) for group, run in groupby(column.group for column in found)]
    return groups if any(group for group, _ in groups) else []


def flat_frame(table: Table) -> pd.DataFrame:
    keys = (key if isinstance(key, tuple) else (key,) for key in table.frame.columns)
    return table.frame.set_axis([": ".join(str(part) for part in key if part != "") for key in keys], axis=1)


def workbook(tables: Mapping[str, Table]) -> bytes:
    """A sheet for each table, by its number, after a list of them. Text is never a formula or a link."""
    import xlsxwriter

    out = io.BytesIO()
    book = xlsxwriter.Workbook(out, {"in_memory": True})
    bold, header = book.add_format({"bold": True}), book.add_format({"bold": True, "bottom": 1})
    contents = book.add_worksheet("Contents")
    contents.set_column(0, 0, 12)
    for place, (label, table) in enumerate(tables.items()):
        contents.write_string(place, 0, label, bold)
        contents.write_string(place, 1, table.title)
        sheet = book.add_worksheet(label)
        sheet.write_string(0, 0, table.title, bold)
        sheet.write_string(1, 0, table.caption)
        sheet.freeze_panes(4, 0)
        for x, (name, column) in enumerate(zip(flat_frame(table).columns, columns(table), strict=True)):
            sheet.write_string(3, x, name, header)
            sheet.set_column(x, x, min(60, 2 + max(map(len, [name, *column.texts]))))
            for y, (value, text) in enumerate(zip(column.values, column.texts, strict=True), 4):
                if _is_number(value):
                    sheet.write_number(y, x, value)
                elif text not in ("", MISSING):
                    sheet.write_string(y, x, text)
    book.close()
    return out.getvalue()
