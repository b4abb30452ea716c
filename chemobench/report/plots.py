"""Shapes that several figures share. They measure their labels, and so need no layout pass."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure as Canvas

from chemobench.report import style
from chemobench.report.blocks import COLUMN, PAGE, Figure


def is_wavenumber(unit: str) -> bool:
    return "cm" in unit.lower()


def axis_title(unit: str) -> str:
    if is_wavenumber(unit):
        return "Wavenumber (cm⁻¹)"
    if unit in ("nm", "µm"):
        return f"Wavelength ({unit})"
    return f"Position ({style.shorten(unit)})" if unit else "Position on the axis"


def rows_height(rows: int, pitch: float = style.LINE) -> float:
    """Inches for a `rows_panel`."""
    return max(rows, 3) * pitch + 0.55


def rows_panel(canvas: Canvas, names: Sequence[str], bottom: float = 0.42) -> Axes:
    """Axes with a named row at y = 0, 1, … from the top."""
    axes = style.panel(canvas, left=style.text_width(names) + 0.14, bottom=bottom, right=0.2)
    axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    _row_names(axes, names)
    return axes


def _row_names(axes: Axes, names: Sequence[str]) -> None:
    # As plain text: a tick costs five artists.
    gap = 0.06 / (axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi)
    for row, name in enumerate(names):
        axes.text(-gap, row, name, ha="right", va="center_baseline", transform=axes.get_yaxis_transform())


def bars(
    axes: Axes, ends: np.ndarray, colour: str | Sequence[str], starts: np.ndarray | float = 0.0, half: float = 0.36
) -> None:
    """A horizontal bar in each row, as one artist."""
    rows, starts = np.arange(len(ends)), np.broadcast_to(starts, ends.shape)
    corners = [(starts, rows - half), (ends, rows - half), (ends, rows + half), (starts, rows + half)]
    axes.add_collection(PolyCollection(list(np.transpose(corners, (2, 0, 1))), facecolors=colour, lw=0))
    axes.autoscale_view(scaley=False)


def matrix(
    name: str,
    title: str,
    caption: str,
    values: pd.DataFrame,
    text: pd.DataFrame,
    titles: tuple[str, str],
    limits: tuple[float, float],
) -> Figure:
    """A heat map with `text` in its cells, shaded from the first limit (pale) to the second (dark)."""
    limit = 24 if values.shape[1] < 7 else 18
    rows, columns = style.short_labels(values.index, limit), style.short_labels(values.columns, limit)
    left = style.text_width(rows) + 0.32
    least = max(style.text_width(text.to_numpy().ravel()) + 0.03, 0.16)
    width = COLUMN if left + least * len(columns) + 0.1 <= COLUMN else PAGE
    wide = min((width - left - 0.1) / len(columns), 0.85)
    tall = float(np.clip(2.2 / len(rows), 0.16, min(max(wide, 0.16), 0.5)))
    upright = style.text_width(columns) + 0.04 > wide
    slanted = upright and wide > 0.2
    bottom = 0.3 + (style.text_width(columns) * (0.71 if slanted else 1) + 0.04 if upright else 0.1)
    spare = max(width - left - wide * len(columns), 0.1)

    def draw(canvas: Canvas) -> None:
        overhang = 0.71 * style.text_width(columns[:1]) - wide / 2 if slanted else 0
        start = max(left + (spare - 0.1) / 2, overhang + 0.08)
        axes = style.panel(canvas, start, bottom, max(width - start - wide * len(columns), 0.05), 0.08)
        axes.set_axis_off()
        span = limits[1] - limits[0]
        depth = (values.to_numpy(float) - limits[0]) / span if span else values.to_numpy(float) * 0 + 0.5
        shades = colormaps["Blues"].with_extremes(bad="#f0f0f0")(0.03 + 0.85 * depth.clip(0, 1))
        x, y = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
        axes.pcolormesh(x, y, shades, edgecolors="white", lw=0.6)
        axes.set_ylim(y[-1], y[0])
        if wide >= least:
            for (row, column), label in np.ndenumerate(text.to_numpy()):
                if label:
                    colour = "white" if depth[row, column] > 0.62 else style.INK
                    axes.text(column, row, label, ha="center", va="center_baseline", color=colour)
        _row_names(axes, rows)
        for column, label in enumerate(columns):
            axes.text(
                column,
                y[-1] + 0.05 / tall,
                label,
                rotation=45 if slanted else 90 if upright else 0,
                rotation_mode="anchor",
                ha="right" if upright else "center",
                va="center" if upright and not slanted else "top",
            )
        box = axes.get_position()
        canvas.text((start - left + 0.05) / width, (box.y0 + box.y1) / 2, titles[0], rotation=90, va="center")
        canvas.text((box.x0 + box.x1) / 2, 0.07 / canvas.get_figheight(), titles[1], ha="center")

    return Figure(name, title, caption, draw, (width, bottom + tall * len(rows) + 0.08), constrained=False)
