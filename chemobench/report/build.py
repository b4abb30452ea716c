"""From results to the report's files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from chemobench.data.export import csv_bytes
from chemobench.evaluation.result import CellResult, SweepRecord
from chemobench.report import bibliography, latex, methods, style
from chemobench.report.blocks import Block, Caution, Figure, Heading, Paragraph, Table
from chemobench.report.experiment import experiment_yaml
from chemobench.report.files import write_files
from chemobench.report.findings import Findings, cell_names, comparisons, find
from chemobench.report.outputs import study_blocks
from chemobench.report.page import Section, Verdict, page
from chemobench.report.sections import contest_section, league_section, remarks_section
from chemobench.report.tables import flat_frame, workbook
from chemobench.report.verdict import league_verdict, verdict
from chemobench.report.wording import count, listing
from chemobench.stats.contests import data_set
from chemobench.stats.ranks import League, leagues

FORMATS = ("svg", "pdf", "png")


def report_files(
    cells: Sequence[CellResult], sweeps: Sequence[SweepRecord] = (), metric: str | None = None, exports: bool = True
) -> dict[str, bytes]:
    """The page, comparisons.csv and experiment.yaml by path; with `exports`, a manuscript's files too."""
    cells = list({cell.info.id: cell for cell in cells}.values())
    findings = find(cells, metric)
    across = leagues([found.contest for found in findings])
    general, sections = _across(across, findings)
    each = [verdict(found) for found in findings]
    # That the data sets are too few is no news to open with.
    verdicts = each + general if all(league.test.too_few for league in across) else general + each
    verdicts += _unfinished(cells, findings)
    # The more contests there are, the fewer cells of each get a closer look.
    leaders = 3 if len(findings) == 1 else 2 if len(findings) == 2 else 1
    sections += [contest_section(found, leaders) for found in findings]
    studies = _studies(cells, sweeps)
    verdicts += [item for section in studies for item in _study_cautions(section)]
    sections += studies + remarks_section(cells, findings)
    prose = methods.methods(findings, across) if findings else []
    references = sorted(map(bibliography.reference, methods.cited(prose)))
    if prose:
        closing: list[Block] = [Paragraph(methods.plain(prose)), Heading("References"), *map(Paragraph, references)]
        sections.append(Section("Methods", closing))

    sections, numbers = _numbered(sections)
    items = [(s.title, block) for s in sections for block in s.blocks if isinstance(block, Table | Figure)]
    formats = FORMATS if exports else ("svg",)
    drawn = {block.name: style.render(block, formats) for _, block in items if isinstance(block, Figure)}
    title = listing(list(dict.fromkeys(s.name for s in sweeps if s.name != "chemobench")), 3) or "Method comparison"
    pictures = {name: saved["svg"] for name, saved in drawn.items()}
    files = {
        "report.html": page(title, _subtitle(cells, sweeps), verdicts, sections, numbers, pictures).encode(),
        "comparisons.csv": csv_bytes(comparisons(findings)),
        "experiment.yaml": experiment_yaml(cells, sweeps),
    }
    if exports:
        files |= {f"figures/{name}.{kind}": saved[kind] for name, saved in drawn.items() for kind in saved}
        # Away from the page, a table has no heading above it to name its data set.
        named = {found.title for found in findings}
        alone = [replace(b, title=f"{b.title} ({where})") if where in named else b for where, b in items]
        credits = dict.fromkeys(f"Data set {c.info.dataset}: {c.info.credit}" for c in cells if c.info.credit)
        files |= _manuscript(alone, numbers, prose, [*references, *credits])
    return files


def write_report(files: Mapping[str, bytes], out: Path) -> None:
    """Write the files, and remove the tables and figures that only an earlier report in `out` had."""
    document = out / "report.tex"
    earlier = latex.included(document.read_bytes()) if "report.tex" in files and document.is_file() else []
    write_files(files, out)
    for path in {f"{stem}.{kind}" for stem in earlier for kind in ("csv", "tex", *FORMATS)} - files.keys():
        (out / path).unlink(missing_ok=True)


def _manuscript(
    blocks: Sequence[Table | Figure], numbers: Mapping[str, str], prose: methods.Prose, references: Sequence[str]
) -> dict[str, bytes]:
    tables = [block for block in blocks if isinstance(block, Table)]
    texts = {
        "methods.txt": "\n\n".join([methods.plain(prose), *references]) + "\n",
        "methods.tex": methods.tex(prose) + "\n",
        "references.bib": bibliography.bibtex(methods.cited(prose)),
        "report.tex": latex.manuscript(blocks),
        **{f"tables/{table.name}.tex": latex.table_tex(table) for table in tables},
    }
    return {
        **{path: text.encode() for path, text in texts.items()},
        **{f"tables/{table.name}.csv": csv_bytes(flat_frame(table)) for table in tables},
        "tables.xlsx": workbook({numbers[table.name]: table for table in tables}),
    }


def _across(across: Sequence[League], findings: Sequence[Findings]) -> tuple[list[Verdict], list[Section]]:
    titles = {found.contest: found.title for found in findings}
    verdicts, sections = [], []
    for league in across:
        info = league.contests[0].info
        title = "Across data sets"
        if len(across) > 1:
            title += f", {info.task.replace('_', ' ')}, {info.axes['validation']}"
        # As one data set, so that the names spell out all that tells the pipelines apart.
        names = cell_names([replace(c.info, dataset="", target="") for c in (*league.pipelines, *league.left_out)])
        verdicts.append(league_verdict(league, title, names))
        sections.append(league_section(league, title, names, [titles[contest] for contest in league.contests]))
    return verdicts, sections


def _unfinished(cells: Sequence[CellResult], findings: Sequence[Findings]) -> list[Verdict]:
    failed = sum(cell.status == "failed" for cell in cells)
    if findings and not failed:
        return []
    headline = f"{count(failed, 'cell')} failed, and took no part." if findings else "No cell has a score to compare."
    return [Verdict("Skipped cells and notes", headline, ["The reasons are listed below."])]


def _studies(cells: Sequence[CellResult], sweeps: Sequence[SweepRecord]) -> list[Section]:
    """Each study, unless a later run of it has all its cells; then the audit and checks of the other cells."""
    ids = {cell.info.id for cell in cells}
    shown: list[SweepRecord] = []
    for sweep in reversed(sweeps):
        later = {name for other in shown if other.outputs == sweep.outputs for name in other.cells}
        if sweep.outputs and ids.intersection(sweep.cells) - later:
            shown.insert(0, sweep)
    ids -= {name for sweep in shown for name in sweep.cells}
    rest = SweepRecord("", [cell.info.id for cell in cells if cell.info.id in ids])
    sections = [Section(f"Study: {sweep.name}", study_blocks(sweep, cells)) for sweep in shown]
    return [s for s in (*sections, Section("Checks", study_blocks(rest, cells))) if s.blocks]


def _study_cautions(section: Section) -> list[Verdict]:
    """A confounded batch belongs with the verdict too."""
    cautions = list(dict.fromkeys(block.text for block in section.blocks if isinstance(block, Caution)))
    return [Verdict(section.title, "", (), cautions)] if cautions else []


def _subtitle(cells: Sequence[CellResult], sweeps: Sequence[SweepRecord]) -> list[str]:
    statuses = Counter(cell.status for cell in cells)
    aside = "".join(f", {statuses[status]} {status}" for status in ("skipped", "failed") if statuses[status])
    sets = len({data_set(cell.info) for cell in cells})
    descriptions = dict.fromkeys(sweep.description for sweep in sweeps if sweep.description)
    return [*descriptions, f"{count(len(cells), 'cell')} on {count(sets, 'data set')}{aside}."]


def _numbered(sections: Sequence[Section]) -> tuple[list[Section], dict[str, str]]:
    """Give each table and figure a number, and a file name of its own that is safe everywhere."""
    seen: Counter[str] = Counter()
    numbers: dict[str, str] = {}

    def number(block: Block, section: str) -> Block:
        if not isinstance(block, Table | Figure):
            return block
        kind = type(block).__name__
        seen[kind] += 1
        stem = "-".join(filter(None, [_slug(section)[:40], _slug(block.name)[:60]])) or "untitled"
        name = stem if stem not in numbers else f"{stem}-{kind.lower()}{seen[kind]}"
        numbers[name] = f"{kind} {seen[kind]}"
        return replace(block, name=name)

    return [replace(s, blocks=[number(block, s.title) for block in s.blocks]) for s in sections], numbers


def _slug(text: str) -> str:
    return "_".join(
        re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())
    )
