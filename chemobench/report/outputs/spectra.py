"""Mean spectra by class."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from chemobench.report import style
from chemobench.report.blocks import Block
from chemobench.report.outputs import drawing
from chemobench.report.outputs.views import View
from chemobench.report.wording import capital


def spectra(view: View) -> Iterator[Block]:
    about = view.about
    stages = ["measured", "preprocessed"][: 1 + (view.info.axes["preprocess"] != "none")]
    labels = list(dict.fromkeys(view.tables["measured"]["label"]))
    looks = [{"color": style.class_style(k)["color"], "ls": style.DASHES[k % 4]} for k in range(len(labels))]

    def draw(axes: Axes, place: int) -> None:
        table = view.tables[stages[place]]
        for label, look in zip(labels, looks, strict=True):
            rows = table[table["label"] == label]
            drawing.spectrum(axes, rows["axis"], rows["value"], **look)
        drawing.along_axis(axes, view.info.axis_unit)
        axes.set_ylabel("Preprocessed signal" if place else capital(about["signal"] or "signal"))

    caption = f"The mean spectrum for each {about['by']}"
    caption += f", of its samples with the highest {about['highest']}" if about["highest"] else ""
    caption += f": as measured, and {view.steps('preprocess')}." if len(stages) > 1 else "."
    key: drawing.Key = {
        drawing.label_text(label): drawing.swatch(**look) for label, look in zip(labels, looks, strict=True)
    }
    yield drawing.panels(("spectra", "Spectra", caption), list(map(capital, stages)), draw, key)
