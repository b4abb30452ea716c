"""Reducers against each other, under the same models and on the same splits."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chemobench.errors import NotApplicable
from chemobench.evaluation.result import MAIN_METRIC, CellResult
from chemobench.report import style
from chemobench.report.blocks import Block, Table
from chemobench.report.outputs import drawing
from chemobench.report.outputs.views import View
from chemobench.report.wording import capital, listing, metric_name, precision
from chemobench.stats import paired
from chemobench.stats.contests import Contest

_SCORES = {
    f"{capital(metric)} for {stage}": prefix + metric
    for (stage, prefix), metric in product((("calibration", "calibration/"), ("validation", "")), ("accuracy", "kappa"))
}
_ARROWS = {1: "↑", -1: "↓", 0: "↔"}


def _crossed(view: View) -> dict[tuple[str, str], CellResult]:
    """The first cell of each model and reducer, under the first validation."""
    found: dict[tuple[str, str], CellResult] = {}
    for cell in view.by_splits()[0].cells:
        found.setdefault((cell.info.axes["model"], cell.info.axes["reducer"]), cell)
    return found


def _scores(cells: dict[tuple[str, str], CellResult], models: Sequence[str], reducer: str, key: str) -> np.ndarray:
    return np.array([cells[m, reducer].metrics[key] if (m, reducer) in cells else np.nan for m in models])


def figure(view: View) -> Iterator[Block]:
    cells = _crossed(view)
    models, reducers = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    looks: list[dict[str, Any]] = [style.class_style(k) | {"ls": style.DASHES[k % 4]} for k in range(len(reducers))]
    values = np.array([[_scores(cells, models, one, key) for one in reducers] for key in _SCORES.values()])
    margin = 0.05 * (np.nanmax(values) - np.nanmin(values)) + 0.005

    def draw(axes: Axes, place: int) -> None:
        for line, look in zip(values[place], looks, strict=True):
            axes.plot(line, lw=0.8, **look)
        turned: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, models)) > 36 else {}
        axes.set_xticks(range(len(models)), [style.shorten(model, 16).upper() for model in models], **turned)
        axes.set(ylim=(np.nanmin(values) - margin, np.nanmax(values) + margin), xlim=(-0.4, len(models) - 0.6))
        axes.set_ylabel(list(_SCORES)[place].split()[0])

    key = {name.upper(): drawing.swatch(**look) for name, look in zip(reducers, looks, strict=True)}
    caption = f"Calibration is on the training rows and validation on held-out ones ({view.by_splits()[0].validation})."
    words = ("reducers", "Accuracy and kappa by reducer and classifier", caption)
    yield drawing.panels(words, list(_SCORES), draw, key, tall=1.9)


def tables(views: Sequence[View], *, first: str = "pca", second: str = "rda") -> Iterator[Block]:
    """A row per classifier, and a group of columns per data set."""
    crossed = [_crossed(view) for view in views]
    models = list(dict.fromkeys(m for cells in crossed for m, r in cells if r == first and (m, second) in cells))
    if not models:
        raise NotApplicable(f"No classifier ran after both {first} and {second}.")
    shared, groups = _told_apart([view.title for view in views])
    caption = (
        f"In percent ({views[0].by_splits()[0].validation}). Dif is ↑ where {second.upper()} scores above "
        f"{first.upper()}, ↓ where below, and ↔ where they are equal. It is a direction, and no test."
    )
    for title, key in _SCORES.items():
        columns: dict[tuple[str, str], object] = {("", "Classifier"): [model.upper() for model in models]}
        for group, cells in zip(groups, crossed, strict=True):
            a, b = (100 * _scores(cells, models, reducer, key) for reducer in (first, second))
            arrows = [_ARROWS.get(sign, "") for sign in np.sign(paired.difference(b, a))]
            columns |= {(group, first.upper()): a, (group, second.upper()): b, (group, "Dif"): arrows}
        formats = dict.fromkeys([first.upper(), second.upper()], ".1f")
        yield Table(f"{title} {shared}", f"{title}: {shared}", caption, pd.DataFrame(columns), formats)


def _agreed(lists: Sequence[Sequence[str]]) -> int:
    """How many items the lists start with in common."""
    return [*(len(set(items)) == 1 for items in zip(*lists, strict=False)), False].index(False)


def _told_apart(titles: Sequence[str]) -> tuple[str, list[str]]:
    """What the titles share, and the words in which each differs."""
    words = [title.replace(", ", " , ").split(" ") for title in titles]
    head, tail = _agreed(words), _agreed([one[::-1] for one in words])
    if any(head + tail >= len(one) for one in words) or not head:
        return listing(titles, 2), list(titles)
    joined = [words[0][:head] + words[0][len(words[0]) - tail :], *(w[head : len(w) - tail] for w in words)]
    shared, *own = (" ".join(parts).replace(" ,", ",").strip(", ") for parts in joined)
    return shared, own


def rivals(view: View, *, against: str = "rda") -> Iterator[Block]:
    """Each cell less the first whose reducer is `against`."""
    same = min(view.by_splits(), key=lambda one: one.info.scheme != "repeated")
    base = next((k for k, cell in enumerate(same.cells) if cell.info.axes["reducer"] == against), None)
    if base is None or len(same.cells) < 2:
        raise NotApplicable(f"It needs a cell with the reducer {against}, and another.")
    order = [base, *(k for k in range(len(same.cells)) if k != base)]
    metric, names = MAIN_METRIC[view.info.task], np.array(same.names)[order]
    scores = paired.split_scores(Contest([same.cells[k] for k in order], metric))
    error, df = paired.uncertainty(paired.difference(scores.by_split[1:], scores.by_split[0]), scores.ratio)
    tests = paired.t_tests(paired.difference(scores.headline[1:], scores.headline[0]), error, df)
    titles = {"difference": "Difference", "ci_low": "CI low", "ci_high": "CI high", "p_holm": "Holm p"}
    tests = tests[list(titles)].rename(columns=titles).dropna(axis=1, how="all").set_axis(range(1, len(order)))
    score = capital(metric_name(metric))
    frame = pd.DataFrame({"Pipeline": names, score: scores.headline}).join(tests)
    caption = f"Each pipeline's {metric_name(metric)} less that of {names[0]} ({same.validation})."
    if "Holm p" in frame:
        caption += " The 95% interval and p are from the corrected t-test; Holm p allows for this table's rows."
    formats = dict.fromkeys([score, *titles.values()], precision(scores.headline[0] or 1)) | {"Holm p": "p"}
    yield Table("rivals", f"Rivals of {against.upper()}", caption, frame, formats, [0])
