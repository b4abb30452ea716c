"""The axes of LDA and PLS models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chemobench.report import style
from chemobench.report.blocks import Block, Table
from chemobench.report.outputs import drawing
from chemobench.report.outputs.views import View
from chemobench.report.wording import number, p_value

_SERIES = {"r2y": ("R2Y", style.class_style(0)), "q2": ("Q2", style.class_style(1))}
_DODGE = 0.012  # few samples give few similarities, and one series would hide the other


def canonical_correlations(view: View) -> Iterator[Block]:
    view = view.having("components", "No cell is an LDA model.", "canonical_correlation")
    titles = {"component": "Axis", "canonical_correlation": "Canonical correlation", "proportion": "Share of trace"}
    frame = pd.concat(cell.tables["components"].assign(Model=name) for name, cell in view.named)
    caption = "From one fit on all samples, so they describe the fit and are no estimate of performance."
    frame = frame[["Model", *titles]].rename(columns=titles)
    yield Table("canonical correlations", "Canonical correlations", caption, frame, {"Share of trace": ".1%"})


def pls_fit(view: View) -> Iterator[Block]:
    view = view.having("components", "No cell is a PLS model.", "r2y")
    titles = {"r2x": "R2X", "r2y": "R2Y", "q2": "Q2", "r2y_p": "pR2Y", "q2_p": "pQ2"}
    frame = pd.DataFrame(
        {"Model": view.names, "Components": [len(cell.tables["components"]) for cell in view.cells]}
        | {title: view.metric(key) for key, title in titles.items()}
    )
    caption = (
        f"R2X and R2Y are from one fit on all samples. Q2 is 1 − PRESS/TSS from true refits ({view.validation}). "
        "The p-values are from permutations of the target, with every step refitted."
    )
    yield Table("pls fit", "R2X, R2Y and Q2", caption, frame, {"pR2Y": "p", "pQ2": "p"})


def scores(view: View) -> Iterator[Block]:
    view = view.having("scores", "No cell is an LDA or PLS model.")
    classes = view.info.classes

    def draw(axes: Axes, place: int) -> None:
        table, components = (view.cells[place].tables[name] for name in ("scores", "components"))
        names, labels = components["component"].tolist()[:2], table["true"].to_numpy()
        if len(names) == 2:
            drawing.cross(axes)
            drawing.by_class(axes, table[names].to_numpy(float), labels, classes)
        elif names:
            drawing.densities(axes, table[names[0]].to_numpy(float), labels, classes)
        column, of = ("proportion", "trace") if "proportion" in components else ("r2x", "X")
        for axis, name, share in zip("xy", names, components.get(column, [np.nan] * 2), strict=False):
            axes.set(**{f"{axis}label": name if np.isnan(share) else f"{name} ({share:.0%} of {of})"})

    caption = (
        "One fit on all samples, with 95% ellipses, or densities where a model has one axis. "
        "A fit separates its own samples better than it will new ones."
    )
    yield drawing.panels(("scores", "Score plots", caption), view.names, draw, drawing.class_key(classes))


def permutation_plot(view: View) -> Iterator[Block]:
    view = view.having("null", "No PLS model had a permutation test.", "q2")
    similarity = "Share of labels left in place" if view.info.classes else "Correlation with the real target"

    def draw(axes: Axes, place: int) -> None:
        cell = view.cells[place]
        table = cell.tables["null"].sort_values("permutation")
        axes.axhline(0, color=style.PALE, lw=0.5)
        for row, (key, (name, look)) in enumerate(_SERIES.items()):
            x, y = table["similarity"].to_numpy(), table[key].to_numpy()
            axes.plot(x[1:] + (row - 0.5) * _DODGE, y[1:], ls="", ms=2, mew=0, alpha=0.35, rasterized=True, **look)
            axes.plot(x[:1], y[:1], ms=5, **look)
            axes.axhline(y[0], color=look["color"], lw=0.5, ls="--")
            text = f"{name} = {number(y[0])}, {p_value(cell.metrics[f'{key}_p'])}"
            axes.text(0.98, 0.12 - 0.08 * row, text, color=look["color"], ha="right", transform=axes.transAxes)
        axes.set(xlabel=similarity, ylabel="R2Y and Q2")

    key = {name: drawing.swatch(**look) for name, look in _SERIES.values()}
    caption = (
        f"Small marks are {len(view.cells[0].tables['null']) - 1:,} refits with the target permuted; "
        "large marks and lines are the real target on the same folds."
    )
    yield drawing.panels(("permutation plot", "Permutation plot", caption), view.names, draw, key)
