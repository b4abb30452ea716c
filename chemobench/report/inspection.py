"""A first look at a data set: its spectra or its variables, and a PCA with the outlying rows named."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from chemobench.data.dataset import Dataset
from chemobench.data.labels import sample_names
from chemobench.report import style
from chemobench.report.blocks import PAGE, Figure
from chemobench.report.plots import axis_title, is_wavenumber
from chemobench.stats.outliers import LEVEL, Outliers

_MOST_CLASSES, _MOST_LINES, _MOST_NAMED, _MOST_TICKS = 12, 600, 8, 60


def _classes(data: Dataset) -> tuple[list[str], np.ndarray]:
    """What to colour by: the labels, and each row's (n,) code. Many numbers are cut into quarters."""
    if data.y is None:
        return [], np.zeros(len(data.X), int)
    numbers = data.numeric_target()
    labels, codes = np.unique(data.y if numbers is None else numbers, return_inverse=True)
    if len(labels) <= _MOST_CLASSES:
        return [str(label) if numbers is None else f"{label:g}" for label in labels], codes
    if numbers is None:
        return [], np.zeros(len(data.X), int)
    edges = np.unique(np.quantile(numbers, np.linspace(0, 1, 5)))
    ranges = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)]
    return ranges, np.searchsorted(edges[1:-1], numbers)


def _finish(canvas: Canvas, data: Dataset, labels: list[str]) -> None:
    simulated = " (simulated)" if data.simulated and "simulated" not in data.name else ""
    colours = f", coloured by {style.shorten(data.target, 40)}" if labels else ""
    canvas.suptitle(style.shorten(data.name, 60) + simulated + colours, x=0.01, ha="left")
    if labels:
        style.legend(canvas, [Line2D([], [], ls="", **style.class_style(k)) for k in range(len(labels))], labels)


def spectra(data: Dataset) -> Figure:
    """Every row as a line: along the axis, or across a table's autoscaled variables."""
    labels, codes = _classes(data)
    rows = np.random.default_rng(0).permutation(len(data.X))[:_MOST_LINES]  # so that no class hides another
    Y, x = data.X[rows], np.arange(data.X.shape[1]) if data.axis is None else data.axis
    if data.axis is None:
        known = np.ma.masked_invalid(data.X)
        Y = ((known[rows] - known.mean(axis=0)) / np.where(known.std(axis=0) > 0, known.std(axis=0), 1)).filled(np.nan)
    order = np.argsort(x, kind="stable")
    x, Y = x[order], Y[:, order]
    if len(x) > 2:  # no line across a range that was left out
        breaks = np.flatnonzero(np.diff(x) > 10 * np.median(np.diff(x))) + 1
        x, Y = np.insert(x, breaks, x[breaks]), np.insert(Y, breaks, np.nan, axis=1)

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        colours = [style.class_style(code)["color"] for code in codes[rows]]
        lines = list(np.stack(np.broadcast_arrays(x, Y), axis=-1))
        axes.add_collection(LineCollection(lines, colors=colours, lw=0.5, alpha=0.9 if len(Y) < 10 else 0.55))
        axes.autoscale_view()
        axes.margins(x=0.01)
        if data.axis is not None:
            axes.set(xlabel=axis_title(data.axis_unit), ylabel=data.signal_unit.capitalize() or "Signal")
            axes.xaxis.set_inverted(is_wavenumber(data.axis_unit))
        elif len(x) <= _MOST_TICKS:
            axes.set_xticks(x, style.short_labels(data.variables, 18), rotation=90)
            axes.set(ylabel="Standard deviations from the mean")
        else:
            axes.set(xlabel="Variable", ylabel="Standard deviations from the mean")
        _finish(canvas, data, labels)

    name = "variables" if data.axis is None else "spectra"
    return Figure(name, name.capitalize(), f"{len(rows)} of {len(data.X)} rows.", draw, (PAGE, 3.4))


def _name_points(axes: Axes, points: np.ndarray, names: list[str]) -> None:
    """Label points (k, 2), most important first, skipping any that would print over another."""
    placed: list[np.ndarray] = []
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim()])
    for point, name in zip(points, names, strict=True):
        spot = (point - low) / (high - low)
        if all((np.abs(spot - other) > (0.16, 0.045)).any() for other in placed):
            side = -1 if spot[0] > 0.7 else 1
            ha = "left" if side > 0 else "right"
            axes.annotate(name, point, (4 * side, 0), textcoords="offset points", ha=ha, va="center", size=6)
            placed.append(spot)


def outliers(data: Dataset, found: Outliers) -> Figure:
    labels, codes = _classes(data)
    worst = [row for row in np.argsort(-found.excess)[:_MOST_NAMED] if found.excess[row] > 1]
    names = [style.shorten(name, 18) for name in sample_names(data)[worst]]

    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2)
        for axes, points in ((left, found.scores), (right, np.column_stack([found.t2, found.q]))):
            for code in np.unique(codes):
                axes.scatter(*points[codes == code].T, s=13, lw=0, alpha=0.8, **style.class_style(code))
            if axes is right:
                axes.axvline(found.t2_limit, color=style.GREY, ls="--", lw=0.7)
                axes.axhline(found.q_limit, color=style.GREY, ls="--", lw=0.7)
                _name_points(axes, points[worst], names)
        first, second = (f"PC{k + 1} ({share:.1%})" for k, share in enumerate(found.explained))
        left.set(xlabel=first, ylabel=second, title=f"PCA, {'autoscaled' if data.axis is None else 'centred'}")
        model = f"{found.components}-component model, with {LEVEL:.0%} limits"
        right.set(xlabel="Hotelling's T²", ylabel="Q (squared residual)", title=model)
        _finish(canvas, data, labels)

    return Figure("outliers", "Outliers", "The rows furthest beyond a limit are named.", draw, (PAGE, 3.4))
