"""An experiment file and the user's overrides, merged into grids and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Glob

from chemobench.data.options import ReadOptions
from chemobench.errors import InputError, suggest
from chemobench.sweep.catalog import METHOD_AXES, MODEL_AXES, STEP_AXES, Catalog
from chemobench.sweep.folders import CONF
from chemobench.sweep.grammar import Grid, normalized, read_yaml

CELL_SETTINGS = ("seed", "permutations", "importance", "audit")
TUNING = ("tuning.folds", "tuning.rule", "tuning.samples")
_GRID_KEYS = ("dataset", *METHOD_AXES, *CELL_SETTINGS, *TUNING, "task", "part", "title")
_FILE_KEYS = ("description", "grids", "outputs", "target_role")


@dataclass(frozen=True)
class Settings:
    """What holds for a sweep as a whole. None of it changes a result."""

    name: str
    jobs: int
    figures: str
    report: bool | str
    backend: str
    scheduler: str | None


@dataclass(frozen=True)
class Experiment:
    grids: Sequence[Grid]
    settings: Settings
    data_options: Grid = field(default_factory=dict)  # the user's, which hold for every grid
    description: str = ""
    outputs: Sequence[Mapping[str, Any]] = ()
    folder: Path | None = None  # of the file: relative paths in it start here
    default_validation: bool = True  # whether nothing named one


_SETTINGS = tuple(setting.name for setting in fields(Settings))
_ALLOWED: dict[str, tuple[str, Any]] = {
    "seed": ("a whole number from 0", lambda v: type(v) is int and v >= 0),
    "importance": ("a number of repeats, or 0", lambda v: type(v) is int and v >= 0),
    "permutations": ("auto or a whole number from 0", lambda v: v == "auto" or (type(v) is int and v >= 0)),
    "audit": ("true or false", lambda v: isinstance(v, bool)),
    "report": ("auto, true or false", lambda v: v == "auto" or isinstance(v, bool)),
    "jobs": ("a number of workers, or -1 for all cores", lambda v: type(v) is int and v != 0),
    "figures": ("auto, all or none", lambda v: v in ("auto", "all", "none")),
    "backend": ("local or dask", lambda v: v in ("local", "dask")),
    "task": ("auto", lambda v: v == "auto"),
    "tuning.folds": ("a whole number from 2", lambda v: type(v) is int and v >= 2),
    "tuning.samples": ("a whole number from 2", lambda v: type(v) is int and v >= 2),
    "tuning.rule": ("best or one_se", lambda v: v in ("best", "one_se")),
}


def resolve(given: Grid, catalog: Catalog) -> Experiment:
    """`given` holds the user's overrides, `experiment` among them if there is one."""
    given = dict(given)
    chosen = given.pop("experiment", None)
    path = _locate(chosen, catalog) if chosen else None
    content = read_yaml(path) if path else {}
    extras = {key: content.pop(key) for key in _FILE_KEYS if key in content}
    parts = extras.get("grids") or [{}]
    outputs = _outputs(given.pop("outputs", extras.get("outputs") or []))
    if not all(isinstance(one, list) and all(isinstance(part, dict) for part in one) for one in (parts, outputs)):
        raise InputError(f"{path}: `grids` and `outputs` are lists of `key: value` blocks.")
    shared = normalized(content)
    for grid, extra in (
        (given, (*_SETTINGS, "outputs")),
        (shared, (*_SETTINGS, *_FILE_KEYS)),
        *((normalized(p), ()) for p in parts),
    ):
        _check(grid, extra)
    defaults = normalized(read_yaml(CONF / "config.yaml"))
    top: Grid = defaults | ({"name": [path.stem]} if path else {}) | shared | given
    if swept := [key for key in _SETTINGS if len(top[key]) > 1]:
        raise InputError(f"{swept[0]} holds for the whole sweep, and takes one value.")
    settings = Settings(str(top["name"][0]), *(top[key][0] for key in _SETTINGS[1:]))

    data_options = {key: given.pop(key) for key in list(given) if key.startswith("dataset.")}
    if "dataset.test" in data_options:
        given.setdefault("validation", ["external"])
    if "validation.column" in given:
        given.setdefault("validation", ["leave_value_out"])
    own = [_inlined(shared | normalized(part)) for part in parts]
    _apply_target_role(data_options, own, extras.get("target_role"))
    given = _inlined(given)
    grids = [_expanded(defaults | _overridden(grid, given, own), catalog) for grid in own]
    _check_parameters(grids, given, catalog)
    unnamed = not any("validation" in grid for grid in (given, *own))
    description = str(extras.get("description", ""))
    return Experiment(grids, settings, data_options, description, outputs, path.parent if path else None, unnamed)


def _outputs(entries: Any) -> Any:
    """A bare name stands for `kind: NAME`, and `none` for no output."""
    if not isinstance(entries, list):
        return entries
    entries = [one for entry in entries for one in (entry if isinstance(entry, list) else [entry])]
    return [{"kind": one} if isinstance(one, str) else one for one in entries if one != "none"]


def _locate(chosen: list[Any], catalog: Catalog) -> Path:
    name = str(chosen[0])
    if len(chosen) > 1:
        raise InputError("One experiment runs at a time.")
    return Path(name).expanduser().resolve() if name.endswith((".yaml", ".yml")) else catalog.path("experiment", name)


def _check(grid: Grid, extra: Sequence[str]) -> None:
    for key, values in grid.items():
        axis, dot, rest = key.removeprefix("tune.").partition(".")
        tuned = key.startswith("tune.")
        if axis == "dataset" and dot and not tuned:
            ReadOptions.parse({rest: None})
        elif not (dot and axis in (METHOD_AXES[:-1] if tuned else METHOD_AXES)) and key not in (*_GRID_KEYS, *extra):
            known = [*_GRID_KEYS, *extra, "experiment"]
            known += [f"{a}.{rest}" for a in METHOD_AXES] if dot else [f"dataset.{f.name}" for f in fields(ReadOptions)]
            raise InputError(f"There is no axis or setting '{key}'. {suggest(key, known)}")
        wanted, holds = _ALLOWED.get(key, ("", lambda value: True))
        if wrong := [value for value in values if not holds(value)]:
            raise InputError(f"{key} must be {wanted}, not {wrong[0]!r}.")


def _inlined(grid: Grid) -> Grid:
    """`classifier._target_=a.B` names the option itself."""
    targets = {key.removesuffix("._target_"): values for key, values in grid.items() if key.endswith("._target_")}
    return {key: values for key, values in grid.items() if not key.endswith("._target_")} | targets


def _apply_target_role(data_options: Grid, grids: Sequence[Grid], role: str | None) -> None:
    """In a study whose parts have targets of their own, --target names the column that plays its main role."""
    if role and "dataset.target" in data_options:
        own = {target for grid in grids for target in grid.get("dataset.target", [])}
        roles = [f"{role}={column}" for column in data_options.pop("dataset.target") if column not in own]
        if roles:
            data_options["dataset.roles"] = [*data_options.get("dataset.roles", []), *roles]


def _overridden(grid: Grid, given: Grid, grids: Sequence[Grid]) -> Grid:
    """A classifier replaces the classifiers of the grids that have some, and a regressor likewise."""
    grid, given = dict(grid), dict(given)
    for axis, other in (MODEL_AXES, MODEL_AXES[::-1]):
        if axis not in given:
            continue
        if other in grid and axis not in grid and any(axis in one for one in grids):
            del given[axis]
        elif other not in given:
            grid.pop(other, None)
        grid.pop("task", None)
    if any(grid.get(axis) != given[axis] for axis in (*STEP_AXES[2:], *MODEL_AXES) if axis in given):
        grid.pop("title", None)
    return grid | given


def chain(axis: str, value: Any) -> list[Any]:
    """The options in one value of an axis: `snv+savgol`, or a list."""
    parts = value.split("+") if isinstance(value, str) else list(value) if isinstance(value, list | tuple) else [value]
    if len(parts) != 1 and axis not in STEP_AXES:
        raise InputError(f"A {axis} cannot be chained. To sweep several, write {axis}=a,b without brackets.")
    return parts


def _expanded(grid: Grid, catalog: Catalog) -> Grid:
    """With globs spelt out, and default models where none is named."""
    grid = {key: values for key, values in grid.items() if key not in _SETTINGS}
    if not any(axis in grid for axis in MODEL_AXES):
        grid |= {"classifier": ["plsda"], "regressor": ["pls"], "task": ["auto"]}
    for axis in ("dataset", *METHOD_AXES):
        if axis in grid:
            names = list(catalog.files(axis))
            found = [value.filter(names) if isinstance(value, Glob) else [value] for value in grid[axis]]
            if not all(found):
                raise InputError(f"No {axis} matches that glob.")
            grid[axis] = [value for values in found for value in values]
    return grid


def _check_parameters(grids: Sequence[Grid], given: Grid, catalog: Catalog) -> None:
    """A parameter applies to the options that have it. One that none has is a mistake."""
    used = [(a, part) for grid in grids for a in METHOD_AXES for value in grid.get(a, ()) for part in chain(a, value)]
    catalog.preload(used)
    options = [(axis, catalog.option(axis, part)) for axis, part in used]
    for key in dict.fromkeys(key for grid in grids for key in grid):
        axis, dot, name = key.removeprefix("tune.").partition(".")
        outdated = key not in given and (axis in given or (axis in MODEL_AXES and set(given) & set(MODEL_AXES)))
        if not dot or axis not in METHOD_AXES or outdated:
            continue
        mine = [option for group, option in options if group == axis]
        known = list(dict.fromkeys(parameter for option in mine for parameter in option.parameters))
        if name not in known:
            names = ", ".join(dict.fromkeys(option.name for option in mine)) or "none is named"
            raise InputError(
                f"No {axis} in this sweep ({names}) has a parameter '{name}'. {suggest(name, known)}".strip()
            )
