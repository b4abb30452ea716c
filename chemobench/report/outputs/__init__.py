"""The tables and figures that a study asks for, and the checks that every report makes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from chemobench.errors import NotApplicable
from chemobench.evaluation.result import CellInfo, CellResult, SweepRecord
from chemobench.report.blocks import Block, Heading, Paragraph
from chemobench.report.outputs import checks
from chemobench.report.outputs.kinds import Output, parse
from chemobench.report.outputs.views import View, views
from chemobench.report.wording import listing
from chemobench.stats.contests import data_set
from chemobench.sweep.analyses import REASON, Request

__all__ = ["requests", "study_blocks"]


def requests(outputs: Sequence[Mapping[str, Any]], cells: Sequence[CellInfo]) -> list[Request]:
    """The analyses that these outputs need. Raises InputError for an unknown kind or option."""
    found = []
    for output in map(parse, outputs):
        # The first cell of each data set that has rows to work on.
        first = {data_set(c): c for c in reversed(cells) if output.selects(c) and c.splits_digest}
        if analysis := output.kind.analysis:
            found += [Request(output.key, c.id, analysis, output.options_of(analysis)) for c in first.values()]
    return found


def study_blocks(record: SweepRecord, cells: Sequence[CellResult]) -> list[Block]:
    """For those of `cells` that belong to the sweep: its outputs, then the audit and the cautions."""
    by_id = {cell.info.id: cell for cell in cells}
    own = [by_id[name] for name in record.cells if name in by_id]
    blocks: list[Block] = []
    for output in map(parse, record.outputs if own else ()):
        blocks += [Heading(output.heading), *_blocks(output, record, own)]
    return blocks + checks.always(views(own))


def _blocks(output: Output, record: SweepRecord, cells: Sequence[CellResult]) -> Iterator[Block]:
    chosen = views([cell for cell in cells if output.selects(cell.info)])
    if not chosen:
        asked = ", ".join(f"{key} {' or '.join(values)}" for key, values in output.filters.items())
        yield Paragraph(f"Not shown: no cell has {asked}.")
        return
    kind, ready = output.kind, []
    missing: dict[str, list[str]] = {}
    suited = [view for view in chosen if view.info.task in kind.tasks]
    if kind.analysis:  # the same data under two tasks, such as classification and class modelling
        suited = list({(view.title, view.info.data_digest): view for view in suited}.values())
    if not suited:
        yield Paragraph(f"Not shown: it is for {listing(kind.tasks).replace('_', ' ')}, and no such cell ran.")
    for view in suited:
        try:
            view = _with_tables(view, output, record) if kind.analysis else view.finished()
            ready.append(view)
            if not kind.across:
                yield from map(view.own, kind.make(view, **output.options_of(kind.make)))
        except NotApplicable as error:
            missing.setdefault(str(error), []).append(view.title)
    if kind.across and ready:
        try:
            yield from kind.make(ready, **output.options_of(kind.make))
        except NotApplicable as error:
            missing.setdefault(str(error), []).extend(view.title for view in ready)
    for reason, titles in missing.items():
        yield Paragraph(f"Not shown for {listing([f'“{title}”' for title in titles], 3)}: {reason}")


def _with_tables(view: View, output: Output, record: SweepRecord) -> View:
    source = next((cell for cell in view.cells if cell.info.splits_digest), None)
    if source is None:
        raise NotApplicable(view.cells[0].reason)
    stored = record.tables.get(source.info.data_digest, {})
    tables = {name.partition(" ")[2]: stored[name] for name in stored if name.startswith(f"{output.key} ")}
    if not tables:
        raise NotApplicable("The store lacks its tables. Run the sweep again.")
    if REASON in tables:
        raise NotApplicable(tables[REASON][REASON].iloc[0])
    return replace(view, cells=[source], tables=tables)
