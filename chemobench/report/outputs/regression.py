"""Regression models side by side."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd
from matplotlib.axes import Axes

from chemobench.report import style
from chemobench.report.blocks import Block, Table
from chemobench.report.outputs import drawing
from chemobench.report.outputs.views import View, span
from chemobench.report.wording import number, precision
from chemobench.stats import levels

_METRICS = {
    "calibration/r2": ("Calibration", "R²"),
    "calibration/rmse": ("Calibration", "RMSEC"),
    "r2": ("Validation", "R²"),
    "rmse": ("Validation", "RMSEP"),
    "drmsep": ("Validation", "DRMSEP"),
    "bias": ("Validation", "Bias"),
    "rpd": ("Validation", "RPD"),
    "permutation_p": ("", "Permutation p"),
}


def metrics(view: View) -> Iterator[Block]:
    for same in view.by_splits():
        frame = pd.DataFrame({("", "Model"): same.names} | {t: same.metric(key) for key, t in _METRICS.items()})
        caption = (
            "Calibration is on the training rows and validation on held-out ones. DRMSEP is RMSEP over the mean "
            "measured value, and RPD the measured values' standard deviation over RMSEP."
        )
        name, title = f"regression {same.info.axes['validation']}", f"Regression, {same.validation}"
        yield Table(name, title, caption, frame, {"Permutation p": "p", "RPD": ".2f"})


def split_series(view: View) -> Iterator[Block]:
    view = view.having("splits", "It needs repeated splits, such as validation=holdout.")
    keys = ("calibration/r2", "drmsep")
    looks = [{"color": style.class_style(k)["color"], "ls": style.DASHES[k % 4]} for k in range(len(view.cells))]

    def draw(axes: Axes, place: int) -> None:
        for row, (cell, look) in enumerate(zip(view.cells, looks, strict=True)):
            table = cell.tables["splits"].sort_values("split")
            axes.plot(table["split"] + 1, table[keys[place]], lw=0.8, **look)
            mean = f"mean {number(table[keys[place]].mean(), '.4f')}"
            axes.text(0.02 + row % 3 / 3, 0.03 + row // 3 * 0.07, mean, color=look["color"], transform=axes.transAxes)
        low, high = axes.get_ylim()
        axes.set(xlabel="Split", ylabel=_METRICS[keys[place]][1], xmargin=0, ylim=(low - (high - low) / 8, high))

    key = {name: drawing.swatch(**look) for name, look in zip(view.names, looks, strict=True)}
    words = ("splits", "R² and DRMSEP by split", f"Every model has the same {view.validation}.")
    yield drawing.panels(words, ["Calibration", "Validation"], draw, key)


def predicted(view: View) -> Iterator[Block]:
    view = view.by_splits()[0]
    points = [cell.tables["predictions"].groupby("row")[["true", "predicted"]].mean().to_numpy() for cell in view.cells]
    low, high = min(xy.min() for xy in points), max(xy.max() for xy in points)
    target = style.shorten(view.info.target, 24)

    def draw(axes: Axes, place: int) -> None:
        axes.plot([low, high], [low, high], color=style.GREY, lw=0.6)
        drawing.dots(axes, points[place], len(points[place]), color=(style.BLUE, 0.5), marker="o")
        rmse, r2 = (number(view.cells[place].metrics[key]) for key in ("rmse", "r2"))
        axes.text(0.04, 0.97, f"RMSEP = {rmse}\nR² = {r2}", va="top", transform=axes.transAxes)
        axes.set(xlabel=f"Measured {target}", ylabel="Predicted")

    caption = f"Each sample's mean held-out prediction ({view.validation}), and the line of perfect agreement."
    yield drawing.panels(("predicted", "Predicted against measured", caption), view.names, draw, tall=2.3)


def error_by_level(view: View) -> Iterator[Block]:
    view = view.by_splits()[0]
    tables = [levels.by_level(cell.tables["predictions"]) for cell in view.cells]
    ranges = tables[0][["low", "high"]].itertuples(index=False)
    columns = {("", "Level"): [span(low, high) for low, high in ranges], ("", "Samples"): tables[0]["samples"]}
    for name, table in zip(view.names, tables, strict=True):
        columns |= {(name, "Bias"): table["bias"], (name, "RMSEP"): table["rmse"]}
    caption = f"Held-out predictions ({view.validation}). Replicates count once; bias is predicted less measured."
    spec = precision(10 * max(table["rmse"].max() for table in tables))
    yield Table("levels", "Error at each level", caption, pd.DataFrame(columns), {"Bias": spec, "RMSEP": spec})


def detection_limit(view: View, *, blank: float = 0.0) -> Iterator[Block]:
    view = view.by_splits()[0]
    found = pd.DataFrame(asdict(levels.detection_limit(c.tables["predictions"], blank)) for c in view.cells)
    titles = {
        "sd": "SD of blanks",
        "slope": "Slope",
        "lod": "LOD",
        "loq": "LOQ",
        "false_alarms": "False alarms",
        "detected_from": "95% detected from",
    }
    frame = found[list(titles)].rename(columns=titles)
    frame.insert(0, "Model", view.names)
    caption = (
        f"Amounts are distances from the blank, {blank:g}, which {found['blanks'][0]} independent samples have. "
        "LOD and LOQ are 3.3 and 10 times the SD of their held-out predictions, over the slope of predicted on "
        "measured; they assume that blends scatter as blanks do. "
        "A sample is detected if it is predicted beyond the blanks' one-sided 95% limit; the last column "
        "is the lowest level from which that held for 95% of the predictions. A dash is a limit that was not reached."
    )
    formats = {"False alarms": ".1%", "95% detected from": ".4g", "LOD": ".3g", "LOQ": ".3g"}
    yield Table("detection limit", "Detection limit", caption, frame, formats)
