"""What one axis, or one parameter, changes with the rest held equal."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from chemobench.evaluation.result import CellInfo
from chemobench.stats.contests import STEPS, Contest, as_key, direction, pipeline_key, step_of, step_parameters
from chemobench.stats.paired import SplitScores, difference, t_tests, uncertainty


@dataclass(frozen=True)
class Level:
    """An option of an axis, with the parameters that tell it from other uses of that option."""

    option: str
    parameters: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        details = ", ".join(f"{key.split('.', 1)[-1]}={value}" for key, value in self.parameters)
        return f"{self.option} ({details})" if details else self.option


def levels(infos: Sequence[CellInfo], step: str) -> list[Level]:
    """The level of each cell on this axis."""
    own = [step_parameters(info, step) for info in infos]
    values: dict[tuple[str, str], set[str]] = {}
    keys = {key for parameters in own for key in parameters}
    for info, parameters in zip(infos, own, strict=True):
        for key in keys:
            values.setdefault((info.axes[step], key), set()).add(as_key([parameters.get(key)]))
    return [
        Level(option, tuple((key, str(value)) for key, value in parameters.items() if len(values[option, key]) > 1))
        for option, parameters in zip((info.axes[step] for info in infos), own, strict=True)
    ]


def axis_effects(contest: Contest, scores: SplitScores, step: str) -> pd.DataFrame:
    """Level `a` less level `b`, averaged over the `pairs` of cells that differ in nothing else.

    `a` is the better on average, and `wins` counts the pairs in which it is. The splits' differences
    are averaged over the pairs before they are tested, since the pairs share their samples.
    """
    rows, series = [], []
    for (a, b), matched in _matches([cell.info for cell in contest.cells], step).items():
        first, second = np.transpose(matched)
        gains = direction(contest.metric) * difference(scores.headline[first], scores.headline[second])
        if gains.mean() < 0:
            a, b, first, second, gains = b, a, second, first, -gains
        rows.append((str(a), str(b), len(gains), (gains > 0).sum(), direction(contest.metric) * gains.mean()))
        series.append(difference(scores.by_split[first], scores.by_split[second]).mean(axis=0))
    table = pd.DataFrame(rows, columns=["a", "b", "pairs", "wins", "difference"])
    if not rows:
        return table
    return table.join(t_tests(table.pop("difference").to_numpy(), *uncertainty(np.array(series), scores.ratio)))


def _matches(infos: Sequence[CellInfo], step: str) -> dict[tuple[Level, Level], list[tuple[int, int]]]:
    """Positions of the cells that differ in this axis's option alone.

    A parameter that is swept for both options, such as the number of components, is held equal too.
    """
    places: dict[Level, dict[str, int]] = {}
    for place, (info, level) in enumerate(zip(infos, levels(infos, step), strict=True)):
        places.setdefault(level, {})[pipeline_key(info, without=step)] = place
    matches: dict[tuple[Level, Level], list[tuple[int, int]]] = {}
    for both in combinations(places, 2):
        a, b = sorted(both, key=lambda level: level.option)
        shared = set(a.parameters) & set(b.parameters)
        own_a, own_b = (Level(x.option, tuple(p for p in x.parameters if p not in shared)) for x in (a, b))
        if a.option != b.option and not dict(own_a.parameters).keys() & dict(own_b.parameters).keys():
            for rest in (rest for rest in places[a] if rest in places[b]):
                matches.setdefault((own_a, own_b), []).append((places[a][rest], places[b][rest]))
    return matches


def parameter_curves(contest: Contest) -> dict[str, list[dict[float, int]]]:
    """For each swept number, the series of cells that differ only in it, best first: position by value."""
    swept = {key for cell in contest.cells for key in cell.info.overrides if step_of(key) in STEPS}
    curves = {}
    for key in sorted(swept):
        series: dict[str, dict[float, int]] = {}
        for place, cell in enumerate(contest.cells):
            value = step_parameters(cell.info, step_of(key)).get(key)
            if isinstance(value, int | float) and not isinstance(value, bool):
                series.setdefault(pipeline_key(cell.info, without=key), {})[value] = place
        if found := [dict(sorted(points.items())) for points in series.values() if len(points) > 1]:
            curves[key] = found
    return curves
