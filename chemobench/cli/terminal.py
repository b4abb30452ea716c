"""What a sweep prints: notices, a progress bar and the leaderboard. Users' text is never read as markup."""

import math
import shlex
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column, Table

from chemobench.data.names import counted
from chemobench.evaluation.result import CellResult
from chemobench.report.cautions import catch_all
from chemobench.stats.contests import Contest, contests
from chemobench.stats.leaders import indistinguishable

if TYPE_CHECKING:
    from chemobench.api import Results
    from chemobench.sweep.plan import Sweep

_ROWS = 20
_COLUMNS = {
    "classification": {"balanced_accuracy": "Bal. acc.", "accuracy": "Acc.", "kappa": "Kappa"},
    "regression": {"rmse": "RMSEP", "r2": "R²", "rpd": "RPD"},
    "class_modelling": {"efficiency": "Efficiency", "sensitivity": "Sens.", "specificity": "Spec."},
}


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)


def _say(*lines: str, whole: bool = False) -> None:
    """On a terminal, lines break between words, unless they hold a path or command to copy `whole`."""
    for line in lines:
        console().print(line, soft_wrap=whole or not sys.stdout.isatty())


def print_notices(sweep: "Sweep") -> None:
    _say(*(notice if name in notice else f"{name}: {notice}" for name, notice in sweep.notices))


def print_cells(sweep: "Sweep") -> None:
    table, names = Table("Cell", "Data set", "Target", "Method", "Validation", "", box=None), sweep.labels
    for cell in sweep.cells:
        info, skipped = cell.info, f"skipped: {cell.work}" if isinstance(cell.work, str) else ""
        table.add_row(info.id, info.dataset, info.target, names[info.id], info.axes["validation"], skipped)
    console().print(table)
    _say(f"{counted(len(sweep.cells), 'cell')}. Nothing was run.")


@contextmanager
def progress_bar(cells: int) -> Iterator[Callable[[float, int], None]]:
    """A bar on a terminal. A log gets a line at each tenth of the work, once the sweep has proved slow."""
    errors = Console(stderr=True, highlight=False)
    columns = (BarColumn(), TextColumn("{task.description}"), TimeRemainingColumn(compact=True), TextColumn("left"))
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        number = bar.add_task(f"0/{cells} cells", total=1)
        task = bar.tasks[0]

        def update(share: float, finished: int) -> None:
            new_tenth = int(10 * share) > int(10 * task.completed)
            bar.update(number, completed=share, description=f"{finished}/{cells} cells")
            if bar.disable and new_tenth and share < 1 and (task.elapsed or 0) > 3 and task.time_remaining:
                errors.print(f"{share:.0%} done, {task.description}, about {task.time_remaining:.0f} s left")

        yield update


def print_results(results: "Results", names: Mapping[str, str]) -> None:
    tied = indistinguishable(results.cells)
    for contest in contests(results.cells):
        info = contest.info
        simulated = " (simulated)" if info.simulated and "simulated" not in info.dataset else ""
        _say("", f"{info.dataset}{simulated}: {info.target}, {info.n_samples} samples, {info.axes['validation']}")
        console().print(_leaderboard(contest, names, tied, console().width))
        if len(contest.cells) > _ROWS:
            _say(f"… and {len(contest.cells) - _ROWS} more.")
        _say(*catch_all(contest.best))
    legend = ["* cannot be told from the best (corrected t-test, Holm-adjusted)."] * bool(tied)
    legend += ["p is the permutation test's."] * any(cell.metrics.get("permutations") for cell in results.cells)
    if lines := [*legend, *_remarks(results.cells, names)]:
        _say("", *lines)


def _number(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.3f}" if 0.01 <= abs(value) < 100 or not value else f"{value:.3g}"


def _leaderboard(contest: Contest, names: Mapping[str, str], tied: set[str], width: int) -> Table:
    columns, main = _COLUMNS[contest.info.task], contest.metric
    shown = contest.cells[:_ROWS]
    texts = {title: [_number(cell.metrics[name]) for cell in shown] for name, title in columns.items()}
    if f"{main}_ci_low" in contest.best.metrics:
        first = columns[main]
        ends = [[_number(cell.metrics[f"{main}_ci_{end}"]) for end in ("low", "high")] for cell in shown]
        texts = {first: texts[first], "95% CI": ["–".join(pair) for pair in ends]} | texts
    texts["p"] = [_p_value(cell) for cell in shown]
    texts["Important"] = [_important(cell) for cell in shown]
    texts = {title: values for title, values in texts.items() if any(values)}
    methods = [names[cell.info.id] for cell in shown]
    # In a narrow terminal, the least needed columns give way to the methods' names.
    for spare in ("Acc.", "Kappa", "RPD"):
        needed = sum(max(map(len, [title, *values])) + 2 for title, values in texts.items())
        if 2 + max(map(len, methods)) + needed > width:
            texts.pop(spare, None)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("  Method", overflow="fold")
    for title in texts:
        table.add_column(title, justify="left" if title == "Important" else "right", no_wrap=title != "Important")
    for cell, method, *row in zip(shown, methods, *texts.values(), strict=True):
        marked = Table.grid(Column(width=2), Column(overflow="fold"))
        marked.add_row("*" if cell.info.id in tied else "", method)
        table.add_row(marked, *row)
    return table


def _p_value(cell: CellResult) -> str:
    if cell.metrics.get("permutations"):
        p = cell.metrics["permutation_p"]
        return f"{p:.3f}" if p >= 0.001 else "<0.001"
    return "" if cell.info.settings["permutations"] == 0 or cell.info.task == "class_modelling" else "not run"


def _important(cell: CellResult) -> str:
    """The two variables, or spectral bands, whose permutation costs most."""
    if "importance" not in cell.tables:
        return ""
    table = cell.tables["importance"]
    found = []
    ranked = table[table["mean"] > 0].sort_values(["median", "mean"], ascending=False)
    for band in ranked["band"].unique()[:2]:
        members = table[table["band"] == band]
        ends = members["variable"] if members["axis"].isna().all() else members["axis"].map("{:.4g}".format)
        found.append(ends.iloc[0] if len(members) == 1 else f"{ends.iloc[0]}–{ends.iloc[-1]}")
    return ", ".join(found) or "–"


def _remarks(cells: Sequence[CellResult], names: Mapping[str, str]) -> list[str]:
    """Each reason and note once, with the cells that it is about."""
    about: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        said = [(cell.status.capitalize(), cell.reason)] if cell.reason else [("Note", note) for note in cell.notes]
        for key in said:
            about[key][cell.info.dataset].append(names[cell.info.id])
    lines = []
    for (kind, text), sets in sorted(about.items(), key=lambda entry: ("Note", "Skipped", "Failed").index(entry[0][0])):
        where = [f"{found[0] if len(found) == 1 else f'{len(found)} cells'} on {name}" for name, found in sets.items()]
        count = sum(map(len, sets.values()))
        lines.append(f"{kind} ({'; '.join(where) if len(where) < 3 else f'{count} cells'}): {text}")
    return lines


def print_closing(results: "Results", store: str | None, out: Path | None) -> None:
    counts = {status: sum(cell.status == status for cell in results.cells) for status in ("ok", "skipped", "failed")}
    summary = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    _say("", f"{counted(len(results.cells), 'cell')}: {summary}; {results.reused} reused from the store.")
    if counts["failed"]:
        _say("A failed cell's traceback is among its run's artifacts.")
    if out:
        _say(f"Tables: {out / 'results.csv'} and predictions.csv", whole=True)
    if results.stored_report:
        _say(f"Report: {results.stored_report}", whole=True)
    _say(f"Compare the runs: chemobench ui{f' --store {shlex.quote(store)}' if store else ''}", whole=True)
