"""Text and tables as LaTeX that any engine compiles, with booktabs and graphicx."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from chemobench.report.blocks import COLUMN, Figure, Table
from chemobench.report.tables import Column, columns, header_groups

LONG = 50  # rows on a page

_SIGNATURE = "% Written by chemobench, which replaces this file and those that it takes in."
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi".split()  # noqa: SIM905
_MATH = {
    **dict(zip("αβγδεζηθικλμνξ", _GREEK, strict=True)),
    **{letter: unicodedata.name(letter).split()[-1].lower() for letter in "πρστυφχψω"},
    **{letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"},
    **{"Λ": "Lambda", "µ": "mu", "→": "rightarrow", "←": "leftarrow", "↑": "uparrow", "↓": "downarrow"},
    **{"×": "times", "±": "pm", "≤": "leq", "≥": "geq", "≈": "approx", "·": "cdot", "∞": "infty"},
}
_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in _MATH.items()},
    **{character: rf"\ensuremath{{{character}}}" for character in "<>|"},
    **{character: f"{{{character}}}" for character in "[]*"},  # else arguments of the \\ before them
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{'"': r"\texttt{\char34}", "`": r"\textasciigrave{}", "−": r"\ensuremath{-}"},
    **{"⁻": r"\textsuperscript{\ensuremath{-}}"},
}
_BUILT_IN = frozenset("–—‘’“”…‰°ßæÆøØœŒłŁı§©®€£†")  # set up under every font encoding
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0323", "`'^~=u.\"rHvcd", strict=True)
)


def escape(text: str) -> str:
    line = " ".join(unicodedata.normalize("NFC", text).split())
    return re.sub("-(?=-)", "-{}", "".join(map(_character, line)))


@cache
def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if not character.isprintable():
        return ""
    if character.isascii() or character in _BUILT_IN:
        return character
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if script := re.match("<(super|sub)>", unicodedata.decomposition(character)):
        return rf"\text{script[1]}script{{{_character(base)}}}"
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    # XeLaTeX and LuaLaTeX take any script. pdfLaTeX would stop, so it shows the code point.
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def _caption(block: Table | Figure) -> str:
    return rf"\caption{{{escape(f'{block.title}. {block.caption}')}}}\label{{{block.name}}}"


def _alignment(column: Column) -> str:
    if column.numeric:
        return "r"
    return r"p{0.4\linewidth}" if max(map(len, column.texts), default=0) > 45 else "l"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def table_tex(table: Table) -> str:
    found = columns(table)
    head, groups, rules, start = [r"\toprule"], [], [], 1
    for group, span in header_groups(found):
        groups.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(group)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if group else "")
        start += span
    if groups:
        head += [_row(groups), "".join(rules)]
    head += [_row([escape(column.title) for column in found]), r"\midrule"]
    body = [
        _row([rf"\textbf{{{escape(text)}}}" if place in table.marked else escape(text) for text in texts])
        for place, texts in enumerate(zip(*(column.texts for column in found), strict=True))
    ]
    layout = "".join(map(_alignment, found))
    continued = rf"\addtocounter{{table}}{{-1}}\caption{{{escape(table.title)}, continued.}}"
    lines = []
    # In parts, since a longtable cannot be scaled to the width of the text.
    for first in range(0, max(len(body), 1), LONG):
        lines += [
            r"\clearpage" * bool(first) + r"\begin{table}[htbp]\centering\small",
            (continued if first else _caption(table)) + r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{layout}}}",
            *[*head, *body[first : first + LONG], r"\bottomrule"],
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def manuscript(blocks: Sequence[Table | Figure]) -> str:
    """A document that takes in the methods, every table and every figure."""
    lines = [
        _SIGNATURE,
        r"\documentclass{article}",
        r"\usepackage[a4paper,margin=18mm]{geometry}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage{lmodern,booktabs,graphicx}",
        r"\begin{document}",
        r"\section*{Methods}",
        r"\input{methods}",
        r"\bibliographystyle{unsrt}",
        r"\bibliography{references}",
    ]
    for place, block in enumerate(blocks):
        if place % 12 == 0:
            lines.append(r"\clearpage")  # LaTeX holds back only so many floats
        if isinstance(block, Table):
            lines.append(rf"\input{{tables/{block.name}}}")
        else:
            width = "89mm" if block.size[0] <= COLUMN else r"\linewidth"
            size = rf"width={width},height=0.85\textheight,keepaspectratio"
            lines.append(rf"\begin{{figure}}[htbp]\centering\includegraphics[{size}]{{figures/{block.name}.pdf}}")
            lines.append(_caption(block) + r"\end{figure}")
    return "\n".join([*lines, r"\end{document}", ""])


def included(document: bytes) -> list[str]:
    """The tables and figures, as paths without a suffix, of a document that `manuscript` wrote."""
    ours = document.startswith(_SIGNATURE.encode())
    return [stem.decode() for stem in re.findall(rb"\{((?:tables|figures)/[\w-]+)", document) if ours]
