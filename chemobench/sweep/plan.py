"""From what the user asked for to the cells that will run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chemobench.evaluation.result import labels
from chemobench.sweep import grammar
from chemobench.sweep.catalog import Catalog
from chemobench.sweep.cells import Cell, expand
from chemobench.sweep.experiment import Experiment, resolve


@dataclass(frozen=True, eq=False)
class Sweep:
    experiment: Experiment
    cells: Sequence[Cell]

    @property
    def labels(self) -> dict[str, str]:
        return labels([cell.info for cell in self.cells])

    @property
    def notices(self) -> list[tuple[str, str]]:
        """Each data set's name with what was read and set aside, once."""
        return list(dict.fromkeys((cell.info.dataset, notice) for cell in self.cells for notice in cell.info.notices))


def plan(values: Mapping[str, Any], overrides: Iterable[str] = (), config_dirs: Iterable[str | Path] = ()) -> Sweep:
    """`values` are Python objects by key, and `overrides` are Hydra's `key=value` texts, which win."""
    catalog = Catalog(config_dirs)
    experiment = resolve(grammar.normalized(values) | grammar.parse(overrides), catalog)
    return Sweep(experiment, expand(experiment, catalog))
