"""One HTML page that holds its own styles, script and pictures."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from chemobench.report.blocks import Block
from chemobench.report.tables import columns, header_groups

PIXELS_PER_INCH = 134  # two journal columns fill the page


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    subtitle: str = ""


@dataclass(frozen=True)
class Verdict:
    title: str
    headline: str
    sentences: Sequence[str] = ()
    cautions: Sequence[str] = ()


def page(
    title: str,
    subtitle: Sequence[str],
    verdicts: Sequence[Verdict],
    sections: Sequence[Section],
    numbers: Mapping[str, str],
    pictures: Mapping[str, bytes],
) -> str:
    """`numbers` ("Table 3") and `pictures` (SVG) go by block name."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        title=title,
        subtitle=subtitle,
        verdicts=verdicts,
        sections=sections,
        anchors={section.title: f"section-{place}" for place, section in enumerate(sections, 1)},
        numbers=numbers,
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        runs=lambda blocks: [(kind, list(run)) for kind, run in groupby(blocks, lambda b: type(b).__name__)],
        columns=columns,
        header_groups=header_groups,
        scale=PIXELS_PER_INCH,
    )
