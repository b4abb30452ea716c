"""Figures that set cells side by side."""

import textwrap
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from chemobench.report import plots, style
from chemobench.report.blocks import COLUMN, PAGE, Figure
from chemobench.report.findings import Findings
from chemobench.report.wording import STEP_NAMES, capital, count
from chemobench.stats.contests import direction
from chemobench.stats.effects import parameter_curves
from chemobench.stats.paired import rope
from chemobench.stats.ranks import RankTest

ROWS = 20
SERIES = 8


def heat_maps(found: Findings) -> list[Figure]:
    """Model against reducer, and against any other step that was swept."""
    table = pd.DataFrame([cell.info.axes for cell in found.contest.cells]).assign(score=found.contest.scores)
    steps = [step for step in ("reducer", "preprocess", "selector", "scale") if table[step].nunique() > 1]
    if not steps and table["model"].nunique() > 1:
        steps = ["reducer"]
    return [_heat_map(found, table, step) for step in steps]


def _heat_map(found: Findings, table: pd.DataFrame, step: str) -> Figure:
    best = table.drop_duplicates(["model", step])
    values = best.pivot(index="model", columns=step, values="score")
    values = values.loc[best["model"].unique(), best[step].unique()]
    model = "Regressor" if found.contest.info.task == "regression" else "Classifier"
    titles = (model, capital(STEP_NAMES[step]))
    caption = f"{capital(found.metric)}; darker is better."
    if len(best) < len(table):
        caption += " Each square is the best of the cells that it covers, and so a little optimistic."
    if values.isna().any(axis=None):
        caption += " A dash was not run or did not apply."
    text = values.map(found.text)
    if values.shape[1] > max(values.shape[0], 5):
        values, text, titles = values.T, text.T, titles[::-1]
    limits = (best["score"].iloc[-1], best["score"].iloc[0])
    title = f"{capital(STEP_NAMES[step])} × {model.lower()}"
    return plots.matrix(f"heat_map_{step}", title, caption, values, text, titles, limits)


def _rows_figure(
    name: str, title: str, caption: str, names: Sequence[str], label: str, fill: Callable[[Axes], None]
) -> Figure:
    short = style.short_labels(names, 64)
    width = COLUMN if style.text_width(short) < 1.6 else PAGE

    def draw(canvas: Canvas) -> None:
        axes = plots.rows_panel(canvas, short)
        fill(axes)
        axes.locator_params(axis="x", nbins=5 if width == COLUMN else 7)
        axes.grid(axis="x")
        axes.set_xlabel(label)

    return Figure(name, title, caption, draw, (width, plots.rows_height(len(short), 0.16)), constrained=False)


def _colours(found: Findings, places: Sequence[int]) -> list[str]:
    return [style.BLUE if place in found.tied or not found.tied else style.GREY for place in places]


def _part(found: Findings) -> str:
    return f" The best {ROWS} of {len(found.names)}." if len(found.names) > ROWS else ""


def distributions(found: Findings) -> Figure:
    names, scores = found.names[:ROWS], found.scores
    rows = np.arange(len(names))

    def fill(axes: Axes) -> None:
        if found.contest.repeated:
            low, q1, q3, high = pd.DataFrame(scores.by_split[:ROWS].T).quantile([0, 0.25, 0.75, 1]).to_numpy()
            colours = _colours(found, list(rows))
            axes.hlines(rows, low, high, color=colours, lw=0.6, zorder=1)
            plots.bars(axes, q3, ["#a3cce3" if c == style.BLUE else style.PALE for c in colours], q1, 0.28)
        else:
            axes.hlines(rows, 0, 1, color=style.PALE, lw=0.4, transform=axes.get_yaxis_transform(), zorder=1)
        axes.plot(scores.headline[:ROWS], rows, "o", color=style.INK, ms=3)

    caption = "From the pooled held-out predictions."
    if found.contest.repeated:
        splits = count(scores.by_split.shape[1], "split")
        caption = f"The score (dot), and the middle half and the range of {splits}."
        caption += " Blue cannot be told from the best." if found.tied else ""
    title = "Score distributions" if found.contest.repeated else "Scores"
    return _rows_figure("scores", title, caption + _part(found), names, capital(found.metric), fill)


def differences(found: Findings) -> Figure:
    pairs = found.against_best.head(ROWS - 1)
    rows, half = np.arange(len(pairs)), rope(found.contest)

    def fill(axes: Axes) -> None:
        colours = _colours(found, pairs["b"])
        axes.axvspan(-half, half, color="#eef0f2", lw=0, zorder=0)
        axes.axvline(0, color=style.INK, lw=0.6)
        axes.hlines(rows, -pairs["ci_high"], -pairs["ci_low"], color=colours, lw=1)
        axes.scatter(-pairs["difference"], rows, s=12, c=colours, lw=0, zorder=3)

    side = "left" if direction(found.contest.metric) > 0 else "right"
    caption = (
        f"{capital(found.metric)} less that of {found.names[0]}; {side} is worse. Lines are corrected "
        "95% intervals for one pair at a time, and the band is the region of practical equivalence. "
        f"Blue cannot be told from the best once all pairs are allowed for.{_part(found)}"
    )
    names = [found.names[place] for place in pairs["b"]]
    return _rows_figure("differences", "Differences from the best", caption, names, "Difference", fill)


def curves(found: Findings) -> list[Figure]:
    return [_curve(found, key, series) for key, series in parameter_curves(found.contest).items()]


def _curve(found: Findings, key: str, series: Sequence[dict[float, int]]) -> Figure:
    shown, cells, metric = series[:SERIES], found.contest.cells, found.contest.metric
    names = [_without(found.names[min(points.values())], key) for points in shown]
    values = sorted({value for points in shown for value in points})
    width = COLUMN if style.text_width(style.short_labels(names, 64)) < 3 else PAGE
    foot = style.legend_height(names, width, 64)
    band = [[cells[i].metrics.get(f"{metric}_ci_{end}", np.nan) for i in shown[0].values()] for end in ("low", "high")]

    def draw(canvas: Canvas) -> None:
        axes = style.panel(canvas, left=0.56, bottom=0.42 + foot)
        axes.fill_between(list(shown[0]), band[0], band[1], color=style.BLUE, alpha=0.12, lw=0)
        handles = [
            axes.plot(list(points), found.scores.headline[list(points.values())], ms=3, **style.class_style(index))[0]
            for index, points in enumerate(shown)
        ]
        if values[0] > 0 and values[-1] >= 50 * values[0] and np.median(values) < 0.3 * values[-1]:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axes.xaxis.set_minor_locator(NullLocator())
        elif all(float(value).is_integer() for value in values):
            axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlabel=key, ylabel=capital(found.metric))
        axes.grid(axis="y")
        style.legend(canvas, handles, names, 64)

    caption = "The rest of each pipeline is held equal."
    caption += " The band is the best one's 95% interval." if np.isfinite(band).any() else ""
    caption += f" The best {SERIES} of {len(series)} series." if len(series) > SERIES else ""
    return Figure(f"curve_{key}", f"Score against {key}", caption, draw, (width, 2.4 + foot), constrained=False)


def _without(name: str, key: str) -> str:
    """A cell's name, less the parameter that runs along the x axis."""
    steps, _, details = name.removesuffix(")").partition(" (")
    kept, short = details.split(", "), key.split(".", 1)[-1] + "="
    if own := [place for place, detail in enumerate(kept) if detail.startswith(short)]:
        del kept[own[0] if key.startswith(("preprocess.", "selector.", "reducer.")) else own[-1]]
    return f"{steps} ({', '.join(kept)})" if any(kept) else steps


def critical_difference(test: RankTest, names: Sequence[str]) -> Figure:
    """Demšar's diagram."""
    ranks = test.mean_ranks[:ROWS]
    # Wrapped, since a cut would take the model out of the middle of a name.
    wrapped = [textwrap.wrap(name, 36, break_on_hyphens=False) for name in style.short_labels(names[:ROWS], 90)]
    short, pitch = ["\n".join(lines) for lines in wrapped], 0.04 + 0.12 * max(map(len, wrapped))
    half = (len(ranks) + 1) // 2
    reach = np.searchsorted(ranks, ranks + test.critical_difference, "right") - 1
    cliques = [(i, end) for i, end in enumerate(reach) if end > i and (i == 0 or end > reach[i - 1])]
    first, last = int(ranks[0]), int(np.ceil(max(ranks[-1], int(ranks[0]) + test.critical_difference)))
    depth = 0.14 + 0.07 * len(cliques)
    height, margin = depth + half * pitch, max(map(style.text_width, wrapped)) + 0.2
    width = COLUMN if margin < 0.95 else PAGE

    def draw(canvas: Canvas) -> None:
        axes = style.panel(canvas, margin, 0.02, margin, 0.62)
        axes.set(xlim=(first, last), ylim=(height, 0), yticks=[])
        axes.xaxis.tick_top()
        axes.xaxis.set_major_locator(MaxNLocator(10 if width == PAGE else 6, integer=True))
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        gap = 0.015 * (last - first)
        for place, (rank, name) in enumerate(zip(ranks, short, strict=True)):
            left = place < half
            y = depth + pitch * (0.35 + (place if left else len(ranks) - 1 - place))
            end = first - gap if left else last + gap
            axes.plot([rank, rank, end], [0, y, y], color=style.GREY, lw=0.6, clip_on=False)
            axes.text(end + (-gap if left else gap), y, name, ha="right" if left else "left", va="center")
        for level, (start, stop) in enumerate(cliques):
            axes.plot(ranks[[start, stop]], [0.1 + 0.07 * level] * 2, color=style.BLUE, lw=2.2, clip_on=False)
        ruler = [first, first + test.critical_difference]
        axes.plot(ruler, [-0.33] * 2, color=style.INK, lw=0.8, marker="|", clip_on=False)
        axes.text(first, -0.41, f"Critical difference: {test.critical_difference:.2f}")

    caption = (
        f"Mean rank over {test.n_sets} data sets; 1 is best. Bars join pipelines that Nemenyi's test "
        "cannot tell apart at the 5% level."
    )
    caption += f" The best {ROWS} of {len(names)}." if len(names) > ROWS else ""
    return Figure("critical_difference", "Critical-difference diagram", caption, draw, (width, height + 0.64), False)
