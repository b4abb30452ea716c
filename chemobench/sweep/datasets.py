"""The values of the `dataset` axis, each read once."""

import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from chemobench.data.dataset import Dataset
from chemobench.data.load import load_all
from chemobench.data.options import ReadOptions
from chemobench.errors import InputError, NotApplicable
from chemobench.sweep.catalog import Catalog
from chemobench.sweep.grammar import Grid, read_yaml

_CUMULATIVE = ("where", "omit", "relabel", "exclude", "metadata", "roles")


@dataclass(frozen=True)
class Unavailable:
    """A study's part that the data cannot support."""

    name: str
    target: str
    reason: str


class Datasets:
    def __init__(self, catalog: Catalog, folder: Path | None, users_options: Grid) -> None:
        self._catalog, self._folder, self._users_options = catalog, folder, users_options
        self._loaded: dict[str, list[Dataset]] = {}

    def read(self, value: Any, grid: Grid, metadata: list[str]) -> list[Dataset] | list[Unavailable]:
        """With the options of its own file, then the grid's, then the user's."""
        source, own = self._source(value)
        of_grid = {key: values for key, values in grid.items() if key.startswith("dataset.")}
        kept = {"dataset.metadata": metadata} if metadata else {}
        try:
            return self._sweep(source, own, of_grid, self._users_options, kept)
        except NotApplicable as error:
            if not of_grid:
                raise
            plain = self._sweep(source, own, self._users_options)[0]  # raises if the mistake is the user's
            return [Unavailable(plain.name, ", ".join(of_grid.get("dataset.target", [plain.target])), str(error))]

    def _source(self, value: Any) -> tuple[Any, dict[str, Any]]:
        folder = self._folder
        bare_word = isinstance(value, str) and value.isidentifier() and not os.path.exists(value)
        if bare_word or (isinstance(value, str) and value in self._catalog.files("dataset")):
            path = self._catalog.path("dataset", value)
            value, folder = {"name": value} | read_yaml(path), path.parent
        if not isinstance(value, Mapping):
            return value, {}
        options = dict(value)
        if "source" not in options:
            raise InputError("A data set needs a `source`: a file, a folder or a built-in name. One that was "
                             "given as an object in Python must be named again, with --data.")  # fmt: skip
        for key in ("source", "labels", "reference", "test"):
            if folder and isinstance(options.get(key), str) and _beside(folder, options[key]):
                options[key] = str(folder / options[key])
        return options.pop("source"), options

    def _sweep(self, source: Any, own: Mapping[str, Any], *layers: Grid) -> list[Dataset]:
        """An option that takes one value, given several, makes a data set of each."""
        options: Grid = {key: [value] for key, value in own.items()}
        for layer in layers:
            for key, values in layer.items():
                name = key.removeprefix("dataset.").replace("-", "_")
                if getattr(ReadOptions, name) == ():
                    earlier = _texts(name, options.get(name, [])) if name in _CUMULATIVE else []
                    values = [earlier + _texts(name, values)]
                options[name] = values
        found = []
        for combination in itertools.product(*options.values()):
            chosen = dict(zip(options, combination, strict=True))
            key = repr((source if isinstance(source, str | os.PathLike) else id(source), chosen))
            if key not in self._loaded:
                swept = ", ".join(f"{name}={value}" for name, value in chosen.items() if len(options[name]) > 1)
                loaded = [source] if isinstance(source, Dataset) and not chosen else load_all(source, **chosen)
                self._loaded[key] = [replace(d, name=f"{d.name} ({swept})") if swept else d for d in loaded]
            found += self._loaded[key]
        return found


def _beside(folder: Path, name: str) -> bool:
    return any((folder / candidate).exists() for candidate in (name, name.rpartition(":")[0] or name))


def _texts(name: str, values: list[Any]) -> list[str]:
    return [text for value in values for text in getattr(ReadOptions.parse({name: value}), name)]
