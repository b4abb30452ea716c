"""Shapes that the outputs' figures share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from chemobench.report import plots, style
from chemobench.report.blocks import COLUMN, PAGE, Figure

MOST_PANELS = 12
_ELLIPSE = -2 * np.log(0.05)  # the 95% point of χ² on two degrees of freedom
_SHAPES = ("o", "^", "s", "*", "D", "v", "P", "X", "<", ">")

Key = dict[str, Line2D]  # a legend


def panels(
    words: tuple[str, str, str],
    titles: Sequence[str],
    draw: Callable[[Axes, int], object],
    key: Key | None = None,
    tall: float = 2.5,
) -> Figure:
    """A grid of titled panels above one legend. `words` are the figure's name, title and caption."""
    name, title, caption = words
    shown = style.short_labels(titles[:MOST_PANELS], 34)
    across = 1 if len(shown) == 1 else 2 if len(shown) in (2, 4) else 3
    down, width = -(-len(shown) // across), COLUMN if across == 1 else PAGE
    if len(titles) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} of {len(titles)}."

    def fill(canvas: Canvas) -> None:
        for place, label in enumerate(shown):
            axes = canvas.add_subplot(down, across, place + 1, title=label)
            axes.locator_params(nbins=5)
            draw(axes, place)
        if key:
            style.legend(canvas, list(key.values()), key)

    return Figure(name, title, caption, fill, (width, down * tall + style.legend_height(key or (), width)))


def swatch(**look: Any) -> Line2D:
    """A legend's entry: a marker, unless `ls` gives it a line."""
    return Line2D([], [], **{"ls": "", **look})


def label_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def class_key(classes: Sequence[object]) -> Key:
    return {label_text(name): swatch(**style.class_style(index)) for index, name in enumerate(classes)}


def shape_key(values: pd.Series, column: str) -> Key:
    levels = sorted(set(values))
    if len(levels) > len(_SHAPES):
        return {}
    return {
        f"{style.shorten(column, 16)} {label_text(level)}": swatch(color=style.GREY, marker=shape, mew=0, ms=4.5)
        for level, shape in zip(levels, _SHAPES, strict=False)
    }


def dots(axes: Axes, xy: np.ndarray, total: int, **look: Any) -> None:
    """(m, 2) points, sized for a plot of `total`."""
    size = 4.0 if total < 80 else 3.0
    axes.plot(*xy.T, ls="", ms=size, mew=0, alpha=0.8, rasterized=total > 2000, **look)


def by_class(axes: Axes, xy: np.ndarray, labels: np.ndarray, classes: Sequence[object]) -> None:
    """(n, 2) points, with the 95% ellipse of each class that has three."""
    turn = np.linspace(0, 2 * np.pi, 80)
    for index, name in enumerate(classes):
        own, look = xy[labels == name], style.class_style(index)
        dots(axes, own, len(xy), **look)
        if len(own) > 2:
            values, vectors = np.linalg.eigh(np.cov(own.T))
            outline = vectors * np.sqrt(_ELLIPSE * values.clip(0)) @ [np.cos(turn), np.sin(turn)]
            axes.fill(*(outline.T + own.mean(axis=0)).T, fc=(look["color"], 0.07), ec=look["color"], lw=0.6)


def densities(axes: Axes, x: np.ndarray, labels: np.ndarray, classes: Sequence[object]) -> None:
    """A Gaussian kernel density of each class, with Scott's bandwidth, above its samples."""
    span = np.ptp(x) or 1.0
    grid = np.linspace(x.min() - span / 4, x.max() + span / 4, 240)
    for index, name in enumerate(classes):
        own, look = x[labels == name], style.class_style(index)
        width = max(own.std(ddof=1) * len(own) ** -0.2, span / 100)
        height = np.exp(-(((grid[:, None] - own) / width) ** 2) / 2).mean(axis=1) / (width * np.sqrt(2 * np.pi))
        axes.fill_between(grid, height, fc=(look["color"], 0.15), ec=look["color"], lw=0.8)
        rug = np.column_stack([own, np.full(len(own), 0.025 + 0.035 * index)])
        dots(axes, rug, len(x), transform=axes.get_xaxis_transform(), **look)
    axes.set(ylabel="Density", ylim=(0, None), xmargin=0)


def arrows(axes: Axes, tips: np.ndarray, names: Sequence[str], colour: str) -> None:
    """From the origin to (m, 2) tips. The axes grow to hold them and their labels."""
    look = {"arrowstyle": "-|>", "color": colour, "lw": 0.6, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 5}
    for tip, name in zip(tips, style.short_labels(names, 16), strict=True):
        axes.annotate("", tip, (0, 0), arrowprops=look, annotation_clip=False)
        axes.annotate(name, tip, (0, 0), textcoords="offset points", color=colour, fontsize=6, gid="tip")
    axes.update_datalim(np.vstack([1.22 * tips, [0, 0]]))
    axes.autoscale_view()


def spread_labels(axes: Axes, size: tuple[float, float]) -> None:
    """Move each arrow's label to the free place nearest its tip, on axes of about this size in inches."""
    scale = 72 * np.array(size) / [np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())]
    turns = np.radians([0, 35, -35, 70, -70, 110, -110])
    taken = np.empty((0, 4))
    for label in (text for text in axes.texts if text.get_gid() == "tip"):
        tip = scale * label.xy  # type: ignore[attr-defined]
        half = np.array([31 * style.text_width([label.get_text()]) + 0.5, 3.2])
        angles = np.arctan2(tip[1], tip[0]) + turns
        ways = np.column_stack([np.cos(angles), np.sin(angles)])
        offsets = np.vstack([ways * (half + gap) for gap in (1.5, 5, 10)])
        overlap = (half + taken[:, 2:] - abs(tip + offsets[:, None] - taken[:, :2])).clip(0)
        offset = offsets[overlap.prod(axis=2).sum(axis=1).argmin()]
        label.set(position=tuple(offset), ha="center", va="center")
        taken = np.vstack([taken, [*(tip + offset), *half]])


def cross(axes: Axes) -> None:
    for line in (axes.axhline, axes.axvline):
        line(0, color=style.PALE, lw=0.5, zorder=0)


def along_axis(axes: Axes, unit: str) -> None:
    axes.set(xlabel=plots.axis_title(unit), xmargin=0)
    if plots.is_wavenumber(unit):
        axes.invert_xaxis()


def spectrum(axes: Axes, positions: pd.Series, values: pd.Series, **look: Any) -> None:
    """A line that breaks at a cut-out range, where nothing was measured."""
    x, y = np.array([positions, values], dtype=float)[:, np.argsort(positions.to_numpy())]
    steps = np.diff(x)
    gaps = np.flatnonzero(steps > 10 * np.median(steps if len(steps) else 0)) + 1
    axes.plot(np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), lw=0.7, **look)
