"""A closer look at one cell."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas

from chemobench.evaluation.result import CellResult
from chemobench.report import style
from chemobench.report.blocks import COLUMN, Figure, Table
from chemobench.report.cell_figures import figures_of
from chemobench.report.wording import capital, metric_name
from chemobench.stats.paired import loss

SAMPLES = 10
_PER_CLASS = ("sensitivity", "specificity", "efficiency", "precision", "f1", "balanced_accuracy", "prevalence")


def cell_blocks(cell: CellResult) -> list[Table | Figure]:
    figures = figures_of(cell)
    if cell.info.task == "regression":
        return [*figures, _largest_errors(cell)]
    if cell.info.task == "classification":
        figures[1:1] = _roc(cell)
    return [*figures, _per_class(cell), *_misclassified(cell)]


def _per_class(cell: CellResult) -> Table:
    classes = [name for name in cell.info.classes if f"sensitivity/{name}" in cell.metrics]
    columns = {
        capital(metric_name(metric)): [cell.metrics.get(f"{metric}/{name}", np.nan) for name in classes]
        for metric in _PER_CLASS
        if any(f"{metric}/{name}" in cell.metrics for name in classes)
    }
    caption = "Each class against the rest, on held-out samples."
    return Table("classes", "Results by class", caption, pd.DataFrame({"Class": classes, **columns}))


def roc_points(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates as the threshold falls through each distinct score."""
    _, level = np.unique(-score, return_inverse=True)
    false, true = (np.bincount(level, side).cumsum() / side.sum() for side in (~positive, positive))
    return np.r_[0, false], np.r_[0, true]


def _roc(cell: CellResult) -> list[Figure]:
    table = cell.tables["predictions"]
    curves = {}
    for name in cell.info.classes:
        positive = (table["true"] == name).to_numpy()
        if f"score/{name}" in table and 0 < positive.sum() < len(table) and table[f"score/{name}"].notna().any():
            curves[name] = roc_points(positive, table[f"score/{name}"].to_numpy(float))
    if not curves:
        return []
    foot = style.legend_height(curves, limit=22)

    def draw(canvas: Canvas) -> None:
        axes = style.panel(canvas, left=0.75, right=0.55, bottom=0.42 + foot)
        axes.plot([0, 1], [0, 1], color=style.PALE, lw=0.6)
        handles = [
            axes.plot(*points, color=style.class_style(index)["color"], ls=style.DASHES[index % 4], lw=1)[0]
            for index, points in enumerate(curves.values())
        ]
        axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        style.legend(canvas, handles, curves, 22)

    caption = "Each class against the rest, from the held-out scores of all splits together."
    return [Figure("roc", "ROC curves", caption, draw, (COLUMN, 2.72 + foot), constrained=False)]


def _misclassified(cell: CellResult) -> list[Table]:
    table = cell.tables["predictions"]
    wrong = table[loss(cell, table) > 0]
    if wrong.empty:
        return []
    times, held_out = wrong["row"].value_counts(), table["row"].value_counts()
    counts = pd.DataFrame({"share": times / held_out[times.index], "times": times}).sort_index()
    worst = counts.sort_values(["share", "times"], ascending=False, kind="stable").head(SAMPLES)
    rows = []
    for row in worst.index:
        own = wrong[wrong["row"] == row]
        sample = (str(own["sample"].iloc[0]), own["true"].iloc[0], own["predicted"].mode().iloc[0])
        rows.append((*sample, len(own), held_out[row], len(own) / held_out[row]))
    columns = ["Sample", "True class", "Mostly called", "Times wrong", "Times held out", "Share wrong"]
    frame = pd.DataFrame(rows, columns=columns)
    caption = f"{len(times)} of {len(held_out)} samples were misclassified at least once."
    caption += f" The worst {SAMPLES} are listed." if len(times) > SAMPLES else ""
    return [Table("misclassified", "Samples most often misclassified", caption, frame, {"Share wrong": ".0%"})]


def _largest_errors(cell: CellResult) -> Table:
    table = cell.tables["predictions"]
    samples = table.groupby("row").agg(
        Sample=("sample", "first"), Measured=("true", "first"), Predicted=("predicted", "mean")
    )
    samples["Error"] = samples["Predicted"] - samples["Measured"]
    worst = samples.sort_values("Error", key=abs, ascending=False).head(SAMPLES).astype({"Sample": str})
    caption = "A sample's prediction is its mean over the splits that held it out."
    return Table("largest_errors", "Samples with the largest errors", caption, worst)
