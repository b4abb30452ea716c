"""Cells to tasks, and the tasks' pieces back to results as soon as a cell is complete."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from chemobench.evaluation import audit, confounding, jobs
from chemobench.evaluation.assembly import assemble
from chemobench.evaluation.jobs import Job, Piece
from chemobench.evaluation.result import CellResult
from chemobench.evaluation.stages import Inputs
from chemobench.sweep import workers
from chemobench.sweep.cells import Cell, Work
from chemobench.sweep.experiment import Settings
from chemobench.sweep.workers import Task

_TASK_SECONDS = 0.2
# Cells that share work finish together, so this bounds what an interruption loses.
_FAMILY_SECONDS, _FAMILY_CELLS = 60.0, 64


@dataclass(eq=False)
class _Unit:
    """A cell's own work, or one twin's."""

    cell: Cell
    twin: str
    work: Work
    pieces: list[Piece] = field(default_factory=list)
    stopped: bool = False

    @property
    def source(self) -> Hashable:
        """What its Inputs depend on."""
        return (
            self.work.problem,
            tuple(step.key for step in self.work.trial.pipeline.rowwise),
            self.cell.info.settings["seed"],
        )

    @property
    def family(self) -> Hashable:
        """Equal for units that have work in common."""
        *before, model = self.work.trial.pipeline.steps
        shares = any(step.axis != "scale" and step.learns != "nothing" for step in before)
        return self.work.splits, "steps" if shares else "kernels" if model.batched else self


def run(cells: Sequence[Cell], settings: Settings, progress: Callable[[float], None]) -> Iterator[CellResult]:
    """Results in order of completion. `progress` gets the share of the estimated work that is done."""
    units = []
    for cell in cells:
        if isinstance(cell.work, str):
            yield CellResult(cell.info, "skipped", cell.work)
        else:
            units += [_Unit(cell, name, w) for name, w in {"": cell.work, **cell.twins}.items() if isinstance(w, Work)]
    families = list(_families(units))
    waiting = Counter(number for family in families for job in family for number in job.trials)
    unfinished = Counter(unit.cell for unit in units)
    done: dict[Cell, dict[str, CellResult]] = defaultdict(dict)
    total, spent = sum(job.seconds for family in families for job in family), 0.0
    for seconds, pieces in workers.execute(_tasks(families, units), total, settings):
        spent += seconds
        progress(spent / total)
        for number, piece in pieces:
            unit = units[number]
            if piece is not None:
                unit.pieces.append(piece)
                unit.stopped |= piece.fatal
            waiting[number] -= 1
            if waiting[number]:
                continue
            cell, work = unit.cell, unit.work
            info = replace(cell.info, classes=work.problem.classes)
            done[cell][unit.twin] = assemble(info, work.problem, work.splits, work.trial, unit.pieces)
            unit.pieces.clear()
            unfinished[cell] -= 1
            if not unfinished[cell]:
                yield _with_twins(cell, done.pop(cell))


def _families(units: Sequence[_Unit]) -> Iterator[list[Job]]:
    grouped: dict[Hashable, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, unit in enumerate(units):
        grouped[unit.source][unit.family].append(number)

    def planned(numbers: list[int]) -> Iterator[list[Job]]:
        unit = units[numbers[0]]
        trials = {number: units[number].work.trial for number in numbers}
        few = len(numbers) <= _FAMILY_CELLS
        found = jobs.plan(unit.work.problem, unit.work.splits, unit.cell.info.settings["seed"], trials) if few else []
        if few and (len(numbers) == 1 or sum(job.seconds for job in found) <= _FAMILY_SECONDS):
            yield found
        else:
            yield from planned(numbers[: len(numbers) // 2])
            yield from planned(numbers[len(numbers) // 2 :])

    for families in grouped.values():
        for numbers in families.values():
            yield from planned(numbers)


def _tasks(families: Sequence[Sequence[Job]], units: Sequence[_Unit]) -> Iterator[Task]:
    """Lazily, so that one preprocessed matrix is alive at a time and a stopped cell gets no more work."""
    source, inputs = None, None
    for family in families:
        unit = units[next(iter(family[0].trials))]
        if unit.source != source:
            source, inputs = unit.source, _inputs(unit)
        assert inputs is not None
        bundle: list[Job] = []
        for job, following in zip_longest(family, family[1:]):
            bundle.append(job)
            shares_folds = following and following.place == job.place and following.labels.start == 0
            if not following or (not shares_folds and sum(one.seconds for one in bundle) >= _TASK_SECONDS):
                stopped = {number for one in bundle for number in one.trials if units[number].stopped}
                yield Task(inputs, bundle, stopped)
                bundle = []


def _inputs(unit: _Unit) -> Inputs | Exception:
    try:
        return Inputs.of(unit.work.problem, unit.work.trial.pipeline.rowwise, unit.cell.info.settings["seed"])
    except Exception as error:  # the cells that share this preprocessing fail, and no others
        return error


def _with_twins(cell: Cell, found: dict[str, CellResult]) -> CellResult:
    assert isinstance(cell.work, Work)
    found |= {name: CellResult(cell.info, "skipped", why) for name, why in cell.twins.items() if isinstance(why, str)}
    result = found.pop("")
    if result.status == "ok":
        result = replace(result, notes=(*result.notes, *cell.notes))
    if "left_out" in found:
        result = confounding.with_batches(result, cell.work.problem, found.pop("left_out"), found.pop("predicted"))
    return audit.with_audit(result, found)
