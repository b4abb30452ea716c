"""A model's file, written by skops. Loading builds only the types that are listed here, and runs no code from it.

Our own fitted steps are stored as records: a class's bare name, and its constructor's arguments. So caches stay
out, a class may move or gain a field with a default, and the files that exist still load.
"""

import inspect
import pkgutil
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning

from chemobench.errors import InputError
from chemobench.sweep.folders import CONF

FORMAT = 1
_MARK = "chemobench.model"

# Where the classes of a fitted model are defined: all of two packages, and single modules.
_PACKAGES = ("kernels", "methods")
_MODULES = ("evaluation.refit", "evaluation.single", "evaluation.stages", "stats.outliers", "model.fitted")
# Parts of the library estimators that ship as options. The estimators themselves are named in conf/.
_PARTS = ("sklearn.tree._tree.Tree",)

Trust = Iterable[str | type]


def _path(kind: Any) -> str:
    return kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"


@cache
def own_classes() -> list[type]:
    names = [f"chemobench.{name}" for name in _MODULES]
    for package in (import_module(f"chemobench.{name}") for name in _PACKAGES):
        names += [module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    found = (pair for name in names for pair in inspect.getmembers(import_module(name), inspect.isclass))
    return list(dict.fromkeys(kind for _, kind in found if kind.__module__ in names))


def _untrusted(content: bytes, trust: Trust) -> tuple[list[str], list[str]]:
    """The types that skops does not trust by itself, and those of them that we do not either."""
    from skops.io import get_untrusted_types

    named = get_untrusted_types(data=content)
    left = set(named) - {*map(_path, own_classes()), *_PARTS, *map(_path, trust)}
    for file in CONF.glob("*/*.yaml") if left else ():
        for target in re.findall(r"_target_: *([\w.]+)", file.read_text(encoding="utf-8")):
            if any(name.rpartition(".")[2] == target.rpartition(".")[2] for name in left):
                left.discard(_path(pkgutil.resolve_name(target)))
    return named, sorted(left)


def needs_trust(content: bytes) -> list[str]:
    """The user's own types in a file."""
    return _untrusted(content, ())[1]


def _recorded(value: Any) -> Any:
    if inspect.ismethod(value) and type(value.__self__) in own_classes():  # a step that has learnt nothing
        return {_MARK: "method", "owner": value.__self__, "name": value.__name__}
    if isinstance(value, np.ndarray) and value.dtype == object:  # skops would unpack an ensemble in it
        return {_MARK: "objects", "items": _recorded(list(value.flat)), "shape": value.shape}
    if is_dataclass(value) and type(value) in own_classes():
        given = {field.name: _recorded(getattr(value, field.name)) for field in fields(value) if field.init}
        return {_MARK: type(value).__name__} | given
    return type(value)(map(_recorded, value)) if type(value) in (list, tuple) else value


def _method(owner: Any, name: str) -> Any:
    if getattr(owner, "learns", "") != "nothing" or type(owner) not in own_classes() or name.startswith("__"):
        raise TypeError(name)
    return getattr(owner, name)


def _objects(items: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(items, object).reshape(shape)


def _rebuilt(value: Any, kinds: dict[str, Any]) -> Any:
    if isinstance(value, dict) and _MARK in value:
        return kinds[value[_MARK]](**{key: _rebuilt(part, kinds) for key, part in value.items() if key != _MARK})
    return type(value)(_rebuilt(part, kinds) for part in value) if type(value) in (list, tuple) else value


def dumps(model: Any, is_intact: Callable[[Any], bool]) -> bytes:
    """A file that is known to load, and to pass that check."""
    from skops import io

    try:
        content = io.dumps({"format": FORMAT, _MARK: _recorded(model)}, compression=zipfile.ZIP_DEFLATED)
        if not is_intact(loads(content, "it", io.get_untrusted_types(data=content))):
            raise ValueError("it would predict otherwise from its file")
    except Exception as error:  # whatever a user's estimator holds
        raise InputError(
            f"This model cannot be saved: {_line(error)}. Its estimators may hold only data, and classes or "
            "functions that can be imported by name."
        ) from None
    return content


def loads(content: bytes, name: str, trust: Trust = ()) -> Any:
    from skops import io

    if content.startswith(b"\x80"):
        raise InputError(f"{name} is a pickle, which could run code. Only a file from `chemobench fit` is read.")
    try:
        named, untrusted = _untrusted(content, trust)
        if untrusted:
            flags = " ".join(f"--trust {one}" for one in untrusted)
            raise InputError(
                f"{name} holds types that are no part of chemobench, or are from a newer version of it. "
                f"If you trust them and the file, add: {_line(flags)}"
            )
        for one in named:
            _require(one, name)
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            stored = io.loads(content, named)  # the model's own check is stricter than that warning
        if stored["format"] > FORMAT:
            raise InputError(
                f"{name} is in format {stored['format']}, and this version reads up to {FORMAT}. Upgrade chemobench."
            )
        kinds = {kind.__name__: kind for kind in own_classes() if is_dataclass(kind)}
        return _rebuilt(stored[_MARK], kinds | {"method": _method, "objects": _objects})
    except InputError:
        raise
    except Exception:  # a damaged file can fail in any way
        raise InputError(f"{name} is damaged, or is no model that this version of chemobench reads.") from None


def _require(kind: str, name: str) -> None:
    try:
        pkgutil.resolve_name(kind)
    except (ImportError, AttributeError):
        raise InputError(f"{name} needs {kind}, which cannot be imported (see --config-dir).") from None


def _line(text: object) -> str:
    return "".join(filter(str.isprintable, " ".join(str(text).split())))[:500].rstrip(".")
