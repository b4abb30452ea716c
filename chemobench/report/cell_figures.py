"""The figures of one cell, drawn from whichever tables it has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas

from chemobench.evaluation.result import MAIN_METRIC, CellResult
from chemobench.report import plots, style
from chemobench.report.blocks import COLUMN, Figure
from chemobench.report.wording import capital, count, metric_name, number, p_value

BARS = 20  # variables shown where the data are no spectra
PANELS = 12  # class models shown


def cell_figures(result: CellResult) -> dict[str, bytes]:
    """PNG files by their path in the cell's run."""
    return {f"figures/{f.name}.png": style.render(f, dpi=150)["png"] for f in figures_of(result)}


def figures_of(result: CellResult) -> list[Figure]:
    if result.status != "ok":
        return []
    makers = {
        "confusion": _confusion,
        "predictions": _predicted if result.info.task == "regression" else None,
        "acceptance": _acceptance,
        "null": _null,
        "importance": _importance,
        "vip": _vip,
        "selection": _selection,
    }
    return [make(result, result.tables[name]) for name, make in makers.items() if make and name in result.tables]


def confusion_counts(table: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """True × predicted, the classes first and then outcomes such as "(none)"."""
    counts = table.groupby(["true", "predicted"], observed=True)["count"].sum().unstack(fill_value=0)
    rows = list(dict.fromkeys([*(name for name in classes if name in counts.index), *counts.index]))
    known = [name for name in classes if name in counts.columns]
    columns = list(dict.fromkeys([*known, *counts.columns]))
    return counts.reindex(index=rows, columns=columns, fill_value=0)


def _confusion(result: CellResult, table: pd.DataFrame) -> Figure:
    counts = confusion_counts(table, result.info.classes)
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    if result.info.scheme == "repeated":
        text = shares.map(lambda share: f"{100 * share:.0f}" if share >= 0.01 else "<1" if share else "")
        caption = "Percent of each true class's held-out predictions, over all splits."
    else:
        text = counts.map(lambda n: str(n) if n else "")
        caption = "Held-out samples, shaded by their share of the true class."
    titles = ("True class", "Predicted class" + (" (% of row)" if result.info.scheme == "repeated" else ""))
    return plots.matrix("confusion", "Confusion matrix", caption, shares, text, titles, (0, 1))


def _null(result: CellResult, table: pd.DataFrame) -> Figure:
    metric = MAIN_METRIC[result.info.task]
    scores = table.sort_values("permutation")[metric].to_numpy(float)
    observed, null = scores[0], scores[1:][np.isfinite(scores[1:])]
    p = result.metrics.get("permutation_p", np.nan)

    def draw(canvas: Canvas) -> None:
        axes = style.panel(canvas, top=0.25)
        heights, edges = np.histogram(null, _bins(null))
        axes.stairs(heights, edges, fill=True, color="#aab4be")
        axes.axvline(observed, color=style.RED)
        label = f"Real data: {number(observed)}" + (f", {p_value(p)}" if np.isfinite(p) else "")
        right = observed > np.mean(axes.get_xlim())
        axes.text(float(right), 1.04, label, color=style.RED, ha="right" if right else "left", transform=axes.transAxes)
        axes.set(xlabel=capital(metric_name(metric)), ylabel="Permutations")

    caption = (
        f"Scores after {count(len(scores) - 1, 'permutation')} of the target (grey), "
        "and of the real data on the same folds (line)."
    )
    return Figure("null", "Permutation test", caption, draw, (COLUMN, 2.3), constrained=False)


def _bins(values: np.ndarray) -> np.ndarray | int:
    """Scores on few samples lie on a lattice, and bins that ignore it show false gaps."""
    levels = np.unique(values.round(9))
    if len(levels) < 2:
        return levels[0] + np.array([-0.005, 0.005]) if len(levels) else 1
    wanted = np.ptp(levels) / min(24, 1.3 * len(values) ** 0.5)
    step = max(np.diff(levels).min(), wanted / 50)
    width = step * max(1, round(wanted / step))
    return np.arange(levels[0] - step / 2, levels[-1] + width, width)


def _importance(result: CellResult, table: pd.DataFrame) -> Figure:
    label = "Rise in RMSEP" if result.info.task == "regression" else "Drop in " + _main(result)
    caption = "What permuting a variable, or a band of a spectrum, costs: median and interquartile range."
    return _by_variable(result, table, "median", ("importance", "Permutation importance", caption), label, 0)


def _main(result: CellResult) -> str:
    return metric_name(MAIN_METRIC[result.info.task])


def _vip(result: CellResult, table: pd.DataFrame) -> Figure:
    caption = "Median and interquartile range over the folds. The line marks the usual threshold of 1."
    return _by_variable(result, table, "median", ("vip", "Variable importance in projection", caption), "VIP", 1)


def _selection(result: CellResult, table: pd.DataFrame) -> Figure:
    words = ("selection", "Selection frequency", "The share of the folds in which each variable was kept.")
    return _by_variable(result, table, "frequency", words, "Share of folds", 0)


def _by_variable(
    result: CellResult, table: pd.DataFrame, column: str, words: tuple[str, str, str], label: str, rule: float
) -> Figure:
    name, title, caption = words
    if table["axis"].notna().all():
        ordered = table.sort_values("axis")

        def along(canvas: Canvas) -> None:
            axes = style.panel(canvas, left=0.62, right=0.2)
            axes.yaxis.set_label_coords(-0.175, 0.5)
            # A line across a cut-out range would show values that were never measured.
            steps = np.diff(ordered["axis"])
            gaps = np.flatnonzero(steps > 10 * np.median(steps if len(steps) else 0)) + 1

            def broken(key: str) -> np.ndarray:
                return np.insert(ordered[key].to_numpy(float), gaps, np.nan)

            if "q1" in ordered:
                axes.fill_between(broken("axis"), broken("q1"), broken("q3"), color=style.BLUE, alpha=0.25, lw=0)
            axes.plot(broken("axis"), broken(column), color=style.BLUE, lw=0.8)
            axes.axhline(rule, color=style.GREY, lw=0.6, ls="--")
            axes.set(xlabel=plots.axis_title(result.info.axis_unit), ylabel=label, xmargin=0)
            if plots.is_wavenumber(result.info.axis_unit):
                axes.invert_xaxis()

        return Figure(name, title, caption, along, (COLUMN, 2.3), constrained=False)

    top = table.sort_values(column, ascending=False, kind="stable").head(BARS)
    names = style.short_labels(top["variable"], 24)

    def bars(canvas: Canvas) -> None:
        axes = plots.rows_panel(canvas, names)
        rows = np.arange(len(top))
        plots.bars(axes, top[column].to_numpy(float), "#7fb8d8")
        if "q1" in top:
            axes.hlines(rows, top["q1"], top["q3"], color=style.INK, lw=0.7)
        axes.axvline(rule, color=style.GREY, lw=0.6, ls="--" if rule else "-")
        axes.set_xlabel(label)

    if len(table) > BARS:
        caption += f" The first {BARS} of {len(table):,} variables."
    return Figure(name, title, caption, bars, (COLUMN, plots.rows_height(len(top))), constrained=False)


def _predicted(result: CellResult, table: pd.DataFrame) -> Figure:
    samples = table.groupby("row").agg(true=("true", "first"), mean=("predicted", "mean"), sd=("predicted", "std"))
    target = style.shorten(result.info.target, 36)

    def draw(canvas: Canvas) -> None:
        axes = style.panel(canvas, left=0.62)
        axes.yaxis.set_label_coords(-0.175, 0.5)
        true, mean, sd = samples.to_numpy(float).T
        many = len(true) > 2000
        axes.vlines(true, mean - sd, mean + sd, color=style.BLUE, lw=0.5, alpha=0.4, rasterized=many)
        axes.plot(true, mean, "o", color=style.BLUE, alpha=0.6, ms=3, mew=0, rasterized=many)
        ends = (*axes.get_xlim(), *axes.get_ylim())
        limits = (min(ends), max(ends))
        axes.plot(limits, limits, color=style.GREY, lw=0.6, zorder=0)
        axes.set(xlim=limits, ylim=limits, xlabel=f"Measured {target}", ylabel=f"Predicted {target}")
        scores = [f"{metric_name(key)} = {number(result.metrics.get(key, np.nan))}" for key in ("rmse", "r2")]
        axes.text(0.04, 0.97, "\n".join(scores), va="top", transform=axes.transAxes)

    caption = "Held-out predictions, and the line of perfect agreement."
    if result.info.scheme == "repeated":
        caption += " Each sample's mean ± SD over the splits that held it out."
    return Figure("predicted", "Predicted against measured", caption, draw, (COLUMN, 3.26), constrained=False)


def _acceptance(result: CellResult, table: pd.DataFrame) -> Figure:
    models = list(dict.fromkeys(table["model"]))
    classes = list(dict.fromkeys([*result.info.classes, *table["true"]]))
    classes = [name for name in classes if name in set(table["true"])]
    shown = models[:PANELS]
    across = 1 if len(shown) == 1 else 2 if len(shown) in (2, 4) else 3
    down = -(-len(shown) // across)
    width, tall = (COLUMN, 2.9) if across == 1 else (style.PAGE, 2.7 if across == 2 else 2.2)
    foot = style.legend_height(classes, width)

    def draw(canvas: Canvas) -> None:
        wide = width / across
        for place, (model, title) in enumerate(zip(shown, style.short_labels(shown, 26), strict=True)):
            row, column = divmod(place, across)
            axes = style.panel(
                canvas,
                left=column * wide + 0.52,
                right=(across - 1 - column) * wide + 0.12,
                bottom=foot + (down - 1 - row) * tall + 0.42,
                top=row * tall + 0.26,
            )
            rows = table[table["model"] == model]
            t2, q = np.log1p(rows[["t2", "q"]].to_numpy(float).T)
            handles = [
                axes.plot(t2[own], q[own], ls="", ms=2.8, mew=0, alpha=0.75, **style.class_style(index))[0]
                for index, own in enumerate((rows["true"] == name).to_numpy() for name in classes)
            ]
            share = np.linspace(0, 1, 30)
            edge = (share, 1 - share) if rows["boundary"].iloc[0] == "sum" else ([0, 1, 1], [1, 1, 0])
            axes.plot(*np.log1p(edge), color=style.INK, lw=0.9)
            axes.set(xlabel="ln(1 + T² / limit)", ylabel="ln(1 + Q / limit)", xlim=(0, None), ylim=(0, None))
            axes.set_title(f"Model of {title}")
        style.legend(canvas, handles, classes)

    caption = "Score and residual distances from one fit on all samples. A model accepts those inside the line."
    if len(models) > PANELS:
        caption += f" The first {PANELS} of {len(models)} models."
    return Figure("acceptance", "Acceptance plot", caption, draw, (width, down * tall + foot), constrained=False)
