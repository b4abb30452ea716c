"""Hydra's override grammar, and YAML, as plain keys with lists of values to sweep."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, IntervalSweep, QuotedString
from hydra.errors import HydraException

from chemobench.data.options import ReadOptions
from chemobench.errors import InputError

Grid = dict[str, list[Any]]

_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?$")
_SWEEP_CALL = re.compile(r"(range|choice|interval|tag|glob|sort|int|float)\(.*\)$")


@dataclass(frozen=True)
class Interval:
    """A continuous range, which only a random search can use."""

    low: float
    high: float
    log: bool
    whole: bool

    def draw(self, random: np.random.Generator) -> float:
        ends = np.array([self.low, self.high + self.whole])
        value = np.exp(random.uniform(*np.log(ends))) if self.log else random.uniform(*ends)
        return int(value) if self.whole else float(f"{value:.4g}")

    def __str__(self) -> str:
        plain = f"interval({self.low},{self.high})"
        plain = f"int({plain})" if self.whole else plain
        return f"tag(log,{plain})" if self.log else plain


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(part) for part in value]
    if isinstance(value, dict):
        return {key: _unquoted(part) for key, part in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _parsed(key: str, text: str) -> list[Any]:
    try:
        override = _parser().parse_override(f"key={text}")
    except HydraException as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot read {key}={text}: {cause}. Text with special characters needs 'quotes'.") from None
    value: Any = override._value if override.is_sweep_override() else override.value()
    if isinstance(value, Glob):
        return [value]
    if isinstance(value, IntervalSweep):
        low, high = value.start or 0, value.end or 0
        if "log" in value.tags and low <= 0:
            raise InputError(f"{key}={text}: a log interval must start above 0.")
        return [Interval(low, high, "log" in value.tags, isinstance(value.start, int))]
    found = list(override.sweep_iterator()) if override.is_sweep_override() else [value]
    if not found:
        raise InputError(f"{key}={text} has no values. A range stops before its end.")
    return _unquoted(found)


def parse(overrides: Iterable[str]) -> Grid:
    """`key=value` arguments. A later one overrules an earlier one."""
    grid: Grid = {}
    for override in overrides:
        key, equals, text = override.lstrip("+").partition("=")
        if not equals or not key or not text:
            raise InputError(f"'{override}' is not KEY=VALUE. A data file is named with --data FILE.")
        grid[key] = _raw(key, text) if _is_text(key) and text[0] not in "'\"[{" else _parsed(key, text)
    return grid


def _is_text(key: str) -> bool:
    """Names and paths, which Hydra would turn into numbers or choke on."""
    named = ("experiment", "name", "scheduler", "validation.column", "validation.test", "classifier.target_class")
    return key.startswith("dataset.") or key in named


def _raw(key: str, text: str) -> list[Any]:
    default = getattr(ReadOptions, key.removeprefix("dataset."), None)
    whole = key in ("name", "experiment") or not text.strip(",") or (default == () and key != "dataset.target")
    return [text] if whole else list(text.split(","))


def normalized(mapping: Mapping[str, Any]) -> Grid:
    """From YAML or keywords, where a list sweeps and so does a text such as `range(1,8)`."""

    def values(key: str, value: Any) -> list[Any]:
        if isinstance(value, str) and _SWEEP_CALL.match(value) and not _is_text(key):
            return _parsed(key, value)
        if isinstance(value, range | np.ndarray):
            return np.asarray(value).tolist()
        found = list(value) if isinstance(value, list | tuple) else [value]
        found = [one.item() if isinstance(one, np.generic) else one for one in found]
        parameter = "." in key and not _is_text(key)  # the YAML reader leaves 1.50 as text, for a column's sake
        return [float(one) if parameter and isinstance(one, str) and _DECIMAL.match(one) else one for one in found]

    grid = {str(key): values(str(key), value) for key, value in mapping.items()}
    if empty := [key for key, found in grid.items() if not found]:
        raise InputError(f"{empty[0]} is an empty list, so there is nothing to run.")
    return grid


class _Loader(yaml.SafeLoader):
    """YAML in which `NO`, `010` and `1100.50` stay text, as labels and column names must."""

    yaml_implicit_resolvers: dict = {}  # noqa: RUF012


for _tag, _pattern in {
    "null": r"null|~|",
    "bool": r"true|false|True|False",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?([eE][-+]?\d+)?|-?0\.\d+",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except (yaml.YAMLError, OSError) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines.")
    return content
