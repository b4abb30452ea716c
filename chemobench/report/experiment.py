"""The experiment file that repeats a sweep."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from chemobench.evaluation.result import CellResult, SweepRecord
from chemobench.stats.contests import as_key

Grid = dict[str, Any]
_AXES = ("classifier", "regressor", "reducer", "selector", "scale", "preprocess", "validation", "dataset")


def experiment_yaml(cells: Sequence[CellResult], sweeps: Sequence[SweepRecord]) -> bytes:
    grids = list({as_key(cell.info.grid): dict(cell.info.grid) for cell in cells}.values())
    keys = list(dict.fromkeys(key for grid in grids for key in grid))
    for key in [*(key for key in keys if "." in key), *_AXES]:
        grids = _merged(grids, key)
    outputs = list({as_key(output): output for sweep in sweeps for output in sweep.outputs}.values())
    description = " ".join(dict.fromkeys(sweep.description for sweep in sweeps if sweep.description))
    content = {"description": description or "Repeats the cells of a report.", "grids": grids}
    # Through JSON, so that the file holds plain values and no anchors.
    content = json.loads(json.dumps({**content, "outputs": outputs} if outputs else content, default=str))
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)
    if any(not cell.info.grid.get("dataset") for cell in cells):
        text = "# An empty `dataset` was made in Python: pass it to `benchmark`, or name a file with --data.\n" + text
    return text.encode()


def _merged(grids: Sequence[Grid], key: str) -> list[Grid]:
    """Grids that differ only in `key` become one that sweeps it."""
    alike: dict[object, list[Grid]] = {}
    for place, grid in enumerate(grids):
        sweepable = (
            key in grid
            and not isinstance(grid[key], list | tuple)
            and (key == "dataset" or not isinstance(grid[key], Mapping))
        )
        alike.setdefault(as_key({**grid, key: None}) if sweepable else place, []).append(grid)
    return [same[0] if len(same) == 1 else {**same[0], key: [g[key] for g in same]} for same in alike.values()]
