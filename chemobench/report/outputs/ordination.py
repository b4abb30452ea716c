"""PCA and RDA of all samples."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from chemobench.errors import NotApplicable
from chemobench.report import style
from chemobench.report.blocks import PAGE, Block, Figure, Table
from chemobench.report.outputs import drawing
from chemobench.report.outputs.views import View, first_rows
from chemobench.report.wording import count

_ARROWS = 20
_MOST_COLOURS = 12
_SIZE = (PAGE * 0.75, 4.0)  # of a biplot, without its legend


def pca_variance(view: View, *, components: int = 10) -> Iterator[Block]:
    every, about = view.tables["variance"]["eigenvalue"].to_numpy(), view.about
    values = every[: components or None]
    numbers, shares = np.arange(1, len(values) + 1), values / every.sum()
    frame = pd.DataFrame(
        {"Component": numbers, "Eigenvalue": values, "Share": shares, "Cumulative": shares.cumsum()}
    ).assign(Kaiser=numbers <= about["kaiser"])
    rule = (
        f"Kaiser's rule keeps the {count(about['kaiser'], 'component')} with an eigenvalue above the "
        f"variables' mean variance, {about['threshold']:.3g}."
    )
    caption = f"PCA of all samples, {view.steps('preprocess', 'scale')}. {rule}"
    yield Table("pca variance", "Explained variance", caption, frame, {"Share": ".1%", "Cumulative": ".1%"})

    def draw(canvas: Canvas) -> None:
        axes = canvas.add_subplot(xlabel="Component", ylabel="Eigenvalue")
        axes.bar(numbers, values, color=np.where(frame["Kaiser"], style.BLUE, style.PALE).tolist())
        axes.axhline(about["threshold"], color=style.RED, lw=0.7, ls="--")
        axes.locator_params(axis="x", integer=True, nbins=12)
        axes.set_xlim(0.4, len(values) + 0.6)

    yield Figure("scree", "Scree plot", rule, draw, (style.COLUMN, 2.2))


def _first_two(view: View, table: str, prefix: str) -> np.ndarray:
    """(m, 2), with zeros for a second axis that does not exist."""
    return view.tables[table].reindex(columns=[f"{prefix}1", f"{prefix}2"], fill_value=0.0).to_numpy(float)


def _axis_titles(view: View, prefix: str, total: float) -> dict[str, str]:
    shares = [*view.tables["variance"]["eigenvalue"] / total, 0]
    return {f"{axis}label": f"{prefix}{k + 1} ({shares[k]:.1%})" for k, axis in enumerate("xy")}


def _colours(view: View) -> list[object]:
    """The classes to colour by; none for a number with many values, which gets a scale."""
    colour = view.tables["scores"]["colour"]
    if view.info.classes and view.about["colour"] == view.info.target:
        return list(view.info.classes)
    return [] if colour.dtype.kind in "fi" and colour.nunique() > _MOST_COLOURS else sorted(set(colour))


def _on_a_scale(axes: Axes, view: View, xy: np.ndarray) -> None:
    points = axes.scatter(xy[:, 0], xy[:, 1], c=view.tables["scores"]["colour"], cmap="viridis", s=10, lw=0)
    axes.figure.colorbar(points, ax=axes, label=style.shorten(view.about["colour"]), aspect=30)


def _with_legend(name: str, title: str, caption: str, draw: Callable[[Axes], None], key: drawing.Key) -> Figure:
    def fill(canvas: Canvas) -> None:
        axes = canvas.add_subplot()
        drawing.cross(axes)
        draw(axes)
        drawing.spread_labels(axes, (_SIZE[0] - 0.6, _SIZE[1] - 0.5))
        if key:
            style.legend(canvas, list(key.values()), key)

    return Figure(name, title, caption, fill, (_SIZE[0], _SIZE[1] + style.legend_height(key, _SIZE[0])))


def pca_biplot(view: View, *, threshold: float = 0.4, top: int = 60) -> Iterator[Block]:
    if "PC2" not in view.tables["scores"]:
        raise NotApplicable("The data have only one principal component.")
    xy, loadings = _first_two(view, "scores", "PC"), np.nan_to_num(_first_two(view, "correlations", "PC"))
    variables, classes = view.tables["correlations"], _colours(view)
    spectral = variables["axis"].notna().all()
    longest = np.argsort(-np.hypot(*loadings.T), kind="stable")[: 0 if spectral else _ARROWS]
    stretch = np.abs(xy).max()

    def draw(axes: Axes) -> None:
        if classes:
            drawing.by_class(axes, xy, view.tables["scores"]["colour"].to_numpy(), classes)
        else:
            _on_a_scale(axes, view, xy)
        drawing.arrows(axes, stretch * loadings[longest], variables["variable"][longest].tolist(), style.INK)
        axes.set(**_axis_titles(view, "PC", view.tables["variance"]["eigenvalue"].sum()))

    caption = f"All samples, {view.steps('preprocess', 'scale')}, by {view.about['colour']}"
    caption += ", with 95% ellipses." if classes else "."
    if not spectral:
        which = f"the {_ARROWS} best-represented" if len(loadings) > _ARROWS else "the"
        caption += f" Arrows are {which} variables' correlations with the components, times {stretch:.2g}."
    yield _with_legend(
        "pca biplot", "PCA scores" if spectral else "PCA biplot", caption, draw, drawing.class_key(classes)
    )
    yield _loading_lines(view) if spectral else _loading_table(view, threshold, top)


def _loading_lines(view: View) -> Figure:
    table = view.tables["eigenvectors"]

    def draw(axes: Axes, place: int) -> None:
        axes.axhline(0, color=style.PALE, lw=0.5)
        drawing.spectrum(axes, table["axis"], table[f"PC{place + 1}"])
        drawing.along_axis(axes, view.info.axis_unit)
        axes.set_ylabel("Loading")

    words = ("pca loadings", "PCA loadings", "The first two eigenvectors.")
    return drawing.panels(words, ["PC1", "PC2"], draw, tall=2.1)


def _loading_table(view: View, threshold: float, top: int) -> Table:
    columns = {("", "Variable"): view.tables["correlations"]["variable"]}
    for group, name in (("Correlation", "correlations"), ("Eigenvector", "eigenvectors")):
        table = view.tables[name][["PC1", "PC2"]]
        columns |= {(group, axis): table[axis] for axis in table}
        columns[group, f"Above {threshold:g}"] = table.abs().max(axis=1) > threshold
    order = np.argsort(-np.abs(_first_two(view, "correlations", "PC")).max(axis=1), kind="stable")
    frame, cut = first_rows(pd.DataFrame(columns).iloc[order], top)
    caption = "A loading is either a variable's correlation with a component, or its entry in the eigenvector."
    return Table("pca loadings", "PCA loadings", caption + cut, frame)


def rda(view: View) -> Iterator[Block]:
    about, values = view.about, view.tables["variance"]["eigenvalue"]
    frame = pd.DataFrame(
        {
            ("", "Axis"): [f"RDA{k + 1}" for k in range(len(values))],
            ("", "Eigenvalue"): values,
            ("Redundancy index, cumulative", "Of the total"): values.cumsum() / about["total"],
            ("Redundancy index, cumulative", "Of the constrained"): values.cumsum() / values.sum(),
        }
    )
    caption = (
        f"The standardised reference chemistry of all samples, on {count(about['n_pcs'], 'principal component')} "
        f"of the variables {view.steps('preprocess', 'scale')}. The share of the constrained variance always "
        "reaches 1, however poor the fit; the share of the total does not."
    )
    yield Table("rda axes", "RDA axes", caption, frame, {"Eigenvalue": ".4f"})
    titles = {"r2": "R²", "adjusted_r2": "Adjusted R²", "F": "Pseudo-F", "p": "p", "permutations": "Permutations"}
    test = view.tables["about"][list(titles)].rename(columns=titles)
    caption = f"Degrees of freedom and permutations count the {view.info.n_groups:,} independent samples."
    yield Table("rda test", "RDA fit and permutation test", caption, test, {"p": "p"})
    yield _triplot(view)


def _triplot(view: View) -> Figure:
    scores, classes, about = view.tables["scores"], _colours(view), view.about
    xy, responses, predictors = (_first_two(view, name, "RDA") for name in ("scores", "responses", "predictors"))
    shapes = drawing.shape_key(scores["marker"], about["marker"]) if classes and about["marker"] else {}
    # Each set of arrows is stretched to the samples' extent, as vegan does.
    reach = np.abs(xy).max()
    leading = np.argsort(-np.hypot(*predictors.T), kind="stable")[:5]
    names = [name.removeprefix("ref_") for name in view.tables["responses"]["variable"]]

    def draw(axes: Axes) -> None:
        if not classes:
            _on_a_scale(axes, view, xy)
        for index, name in enumerate(classes):
            own, look = (scores["colour"] == name).to_numpy(), style.class_style(index)
            if not shapes:
                drawing.dots(axes, xy[own], len(xy), **look)
                continue
            for level, shape in zip(sorted(set(scores["marker"])), shapes.values(), strict=True):
                rows = own & (scores["marker"] == level).to_numpy()
                drawing.dots(axes, xy[rows], len(xy), color=look["color"], marker=shape.get_marker())
        drawing.arrows(axes, responses * reach / np.abs(responses).max(), names, style.INK)
        pcs = view.tables["predictors"]["variable"][leading].tolist()
        drawing.arrows(axes, predictors[leading] * reach * 0.8, pcs, style.GREY)
        axes.set(**_axis_titles(view, "RDA", about["total"]))

    key = drawing.class_key(classes)
    for entry in key.values() if shapes else ():
        entry.set(marker="s", ms=6)
    caption = (
        f"Samples by {about['colour']}, placed by their variables alone (vegan's lc scores, scaling 2). Black "
        f"arrows are the reference chemistry, and grey ones the {len(leading)} principal components that weigh "
        "most; each set is stretched to the plot. Percentages are of the reference block's variance."
    )
    return _with_legend("rda triplot", "RDA triplot", caption, draw, key | shapes)
