"""The screening tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from chemobench.report.blocks import Block, Paragraph, Table
from chemobench.report.outputs.views import View, first_rows
from chemobench.report.wording import MISSING, count, listing, number

_COLUMNS = {
    "variable": ("", "Variable"),
    "n": ("", "n"),
    "raw_shapiro_p": ("As measured", "Shapiro-Wilk p"),
    "raw_levene_p": ("As measured", "Levene p"),
    "shapiro_p": ("On logs", "Shapiro-Wilk p"),
    "levene_p": ("On logs", "Levene p"),
    "r": ("Test", "r"),
    "t": ("Test", "t"),
    "F": ("Test", "F"),
    "p": ("Test", "p"),
    "p_bh": ("Adjusted p", "BH"),
    "p_holm": ("Adjusted p", "Holm"),
    "vif": ("Collinearity", "VIF"),
    "band": ("Collinearity", "Band"),
}
_FORMATS = dict.fromkeys(["Shapiro-Wilk p", "Levene p", "p", "BH", "Holm"], "p") | dict.fromkeys("rtF", ".2f")


def vif_band(vif: np.ndarray) -> np.ndarray:
    return np.select([vif < 2, vif <= 5, vif > 5], ["none", "low", "high"], "")


def screening(view: View, *, top: int = 60) -> Iterator[Block]:
    tests = view.tables["tests"]
    shown, cut = first_rows(tests.sort_values("p", kind="stable"), top)
    yield Paragraph(f"{view.title}: {' '.join(_findings(view, tests))}")
    yield _tests(view, shown, cut)
    if "means" in view.tables:
        yield _means(view, shown, cut)


def _findings(view: View, tests: pd.DataFrame) -> Iterator[str]:
    about = view.about

    def named(rows: pd.Series) -> str:
        return listing(tests["variable"][rows].tolist(), 12)

    below, adjusted = tests["p"] < about["alpha"], tests["p_bh"] < about["alpha"]
    strongest = listing(tests[adjusted].sort_values("p", kind="stable")["variable"].tolist(), 12)
    yield (
        f"p is below {about['alpha']:g} for {below.sum():,} of {count(len(tests), 'variable')}, and for "
        f"{adjusted.sum():,} after the Benjamini-Hochberg adjustment" + (f": {strongest}." if strongest else ".")
    )
    if about["log"] and not tests["logged"].all():
        yield f"Left unlogged, for values at or below zero: {named(~tests['logged'])}."
    if tests["censored"].any():
        yield f"Values below the detection limit count as half the smallest in {named(tests['censored'] > 0)}."
    if tests["p"].isna().any():
        yield f"Constant, or with too few values to test: {named(tests['p'].isna())}."
    if view.info.n_groups < view.info.n_samples:
        yield "Replicates were averaged, and count once."
    if about["mixed"]:
        yield "A group that has several targets counts once for each, so these p-values are approximate."
    if tests["vif"].isna().all():
        yield "VIF needs more independent samples than variables."


def _tests(view: View, tests: pd.DataFrame, cut: str) -> Table:
    absent = {"F"} if "t" in tests or "r" in tests else set()
    absent |= set() if view.tables["tests"]["logged"].any() else {"shapiro_p", "levene_p"}
    absent |= {"vif", "band"} if tests["vif"].isna().all() else set()
    tests = tests.assign(band=vif_band(tests["vif"].to_numpy()))
    keys = [key for key in _COLUMNS if key in tests and key not in absent]
    frame = tests[keys].set_axis(pd.MultiIndex.from_tuples(_COLUMNS[key] for key in keys), axis=1)
    test = (
        f"Student's t-test of {view.info.classes[0]} less {view.info.classes[1]}"
        if "t" in tests
        else "The correlation with the target"
        if "r" in tests
        else "One-way ANOVA"
    )
    caption = (
        f"{test}, on all samples{', on logs' * ('shapiro_p' in keys)}, by p. Shapiro-Wilk tests the residuals. "
        "BH is Benjamini and Hochberg's adjustment."
        + " Collinearity is none below a VIF of 2, low up to 5 and high above." * ("vif" in keys)
        + " No model uses this table: selectors are fitted inside each fold."
    )
    marked = np.flatnonzero(tests["p"] < view.about["alpha"]).tolist()
    return Table("screening", "Screening", caption + cut, frame, {**_FORMATS, "VIF": ".2f"}, marked)


def _means(view: View, tests: pd.DataFrame, cut: str) -> Table:
    means = view.tables["means"]
    means = means[means["column"].isin(tests.index)]
    # Two digits of each variable's narrowest interval.
    widths = (means["high"] - means["low"]).groupby(means["column"]).transform("min")
    sizes = widths.where(widths > 0, means["mean"].abs()).fillna(means["mean"].abs())

    def text(row: tuple, size: float) -> str:
        *values, letters = row
        spec = f".{max(0, 1 - int(np.floor(np.log10(size))))}f" if size > 0 else ""
        mean, low, high = (number(value, spec) for value in values)
        return mean if low == MISSING else f"{mean} ({low} to {high}) {letters}".strip()

    rows = means[["mean", "low", "high", "letters"]].itertuples(index=False)
    cells = means.assign(text=list(map(text, rows, sizes))).pivot(index="column", columns="code", values="text")
    frame = cells.loc[tests.index].set_axis(view.info.classes, axis=1)
    frame.insert(0, "Variable", tests["variable"], allow_duplicates=True)
    caption = (
        "Marginal means with 95% intervals from the pooled variance, back-transformed where the variable was "
        f"logged. Classes that share a letter do not differ by Tukey's test at {view.about['alpha']:g}."
    )
    return Table("means", "Means by class", caption + cut, frame)
