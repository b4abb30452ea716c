"""The one figure style: journal sizes, colour-blind-safe classes, and users' text left as text.

Mathtext is off, so write R² and δ¹³C in Unicode, and give a log axis a plain formatter.
"""

import io
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.rcsetup import cycler
from matplotlib.textpath import text_to_path

from chemobench.report.blocks import COLUMN, PAGE, Figure

__all__ = ["COLUMN", "PAGE"]

INK, GREY, PALE = "#1f2933", "#7b8794", "#cbd2d9"
BLUE, RED = "#0072b2", "#d55e00"
# Okabe and Ito's colours less their yellow, then three of Paul Tol's. Ten colours against seven
# markers give 70 distinct pairs, and the markers survive printing in grey.
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933", "#332288")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":")
FONT_SIZE = 7
LINE = 0.135  # inches that a line of text takes in a list of labels

_FALLBACKS = ("Noto Sans CJK JP", "Droid Sans Fallback", "Arial Unicode MS", "Microsoft YaHei")
_INSTALLED = {font.name for font in font_manager.fontManager.ttflist}
_FONTS = ["DejaVu Sans", *[name for name in _FALLBACKS if name in _INSTALLED][:1]]
_RC: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"},
    "font.family": _FONTS,
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    **{f"{axis}tick.color": INK for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "grid.color": "#e4e7eb",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "patch.linewidth": 0.6,
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "image.cmap": "Blues",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "chemobench",
}
_UNDATED: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
_LOCK = threading.Lock()  # rcParams are global


def render(figure: Figure, formats: Iterable[str] = ("png",), dpi: int = 300) -> dict[str, bytes]:
    """Draw once, and save as each of "png", "pdf" and "svg" that is asked for."""
    files = {}
    with _LOCK, mpl.rc_context(), warnings.catch_warnings():
        dict.update(mpl.rcParams, _validated())
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas = Canvas(figure.size, dpi=dpi, layout="constrained" if figure.constrained else None)
        FigureCanvasAgg(canvas)
        figure.draw(canvas)
        for kind in formats:
            out = io.BytesIO()
            canvas.savefig(out, format=kind, dpi=dpi, **_UNDATED[kind])
            canvas.set_layout_engine(None)  # the first pass has placed everything
            files[kind] = out.getvalue()
    return files


@cache
def _validated() -> dict[Any, Any]:
    return dict(dict.items(mpl.RcParams(_RC)))


def class_style(index: int) -> dict[str, Any]:
    """The colour and marker of the class at this position, as keywords for `plot` or `scatter`."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def shorten(text: object, limit: int = 28) -> str:
    """One line, cut in the middle: long names tend to differ at their ends."""
    line = " ".join(str(text).split())
    tail = (limit - 1) // 2
    return line if len(line) <= limit else f"{line[: limit - 1 - tail]}…{line[-tail:]}"


def short_labels(texts: Iterable[object], limit: int = 28) -> list[str]:
    """Shortened labels, numbered where cutting would make two the same."""
    texts = list(texts)
    short = [shorten(text, limit) for text in texts]
    uses = Counter(shorten(text, limit) for text in set(texts))
    return [
        label if uses[label] == 1 else f"{shorten(text, limit - 4)} [{number}]"
        for number, (text, label) in enumerate(zip(texts, short, strict=True), 1)
    ]


@cache
def _character_width(character: str) -> float:
    font = font_manager.FontProperties(family=_FONTS, size=FONT_SIZE)
    with warnings.catch_warnings(action="ignore"):
        framed, frame = (
            text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in (f"|{character}|", "||")
        )
    return (framed - frame) / 72


def text_width(texts: Iterable[str]) -> float:
    """Inches that the widest of these labels takes."""
    return max((sum(map(_character_width, text)) for text in texts), default=0.0)


def panel(canvas: Canvas, left: float = 0.52, bottom: float = 0.42, right: float = 0.14, top: float = 0.1) -> Axes:
    """Axes with these margins in inches, for a figure that does without a layout pass."""
    width, height = canvas.get_size_inches()
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    axes = canvas.add_axes(box)
    # Placing the axis labels by hand spares matplotlib measuring every tick label.
    axes.xaxis.set_label_coords(0.5, -0.24 / (height - bottom - top))
    axes.yaxis.set_label_coords(-0.37 / (width - left - right), 0.5)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    return axes


def _legend_columns(labels: Sequence[str], width: float) -> int:
    return max(1, min(len(labels), int((width - 0.1) / (text_width(labels) + 0.38))))


def legend_height(labels: Iterable[object], width: float = COLUMN, limit: int = 28) -> float:
    """Inches that `legend` needs at the foot of a figure this wide."""
    short = short_labels(labels, limit)
    return -(-len(short) // _legend_columns(short, width)) * 0.148 + 0.08 if short else 0.0


def legend(canvas: Canvas, handles: Sequence[Artist], labels: Iterable[object], limit: int = 28) -> None:
    """A legend at the foot of the figure, where it hides no data, in as many columns as fit."""
    short = short_labels(labels, limit)
    place: Any = "outside lower center" if canvas.get_layout_engine() else "lower center"
    columns = _legend_columns(short, canvas.get_figwidth())
    canvas.legend(handles, short, loc=place, ncols=columns, borderaxespad=0.2, handlelength=1.6)
