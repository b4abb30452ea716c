"""What a result depends on besides its config and data: code, and library versions."""

import dis
import inspect
import platform
import sys
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

import cloudpickle
import numpy as np

import chemobench
from chemobench.evaluation.problem import digest
from chemobench.sweep.sources import is_users, sources, version

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "chemotools", "pybaselines", "opencv-contrib-python-headless")
_COMPUTING = ("kernels", "methods", "evaluation", "sweep")
_WRAPPERS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    cached_property: ("func",),
    classmethod: ("__func__",),
    partial: ("func", "args", "keywords"),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
}


@cache
def versions() -> dict[str, str]:
    found = {"chemobench": chemobench.__version__, "python": platform.python_version()}
    return found | {name: metadata.version(name) for name in _LIBRARIES}


@cache
def code_digest() -> str:
    """Of the code that computes results, so that an edited checkout reuses nothing stale."""
    package = Path(chemobench.__file__).parent
    sources = [path.read_bytes() for name in _COMPUTING for path in sorted((package / name).rglob("*.py"))]
    return digest(np.frombuffer(b"".join(sources), dtype=np.uint8), versions())


def fingerprint(value: Any) -> Any:
    """Plain data that changes when an estimator's parameters or code do, and is the same in every process."""
    return _Walk().of(value)


class _Walk:
    """Installed code counts by its version. The user's counts as it is loaded, and as its files have it."""

    def __init__(self) -> None:
        self._open: set[int] = set()  # the values that are being described, as they may refer to themselves
        self._defined: dict[Any, Any] = {}
        self._modules: set[str] = {"__main__"}  # a script holds the grid too, so its text does not count

    def of(self, value: Any) -> Any:
        if value is None or isinstance(value, str | bytes | int | float | np.generic):
            return value
        if id(value) in self._open:
            return "..."
        self._open.add(id(value))
        try:
            return self._described(value)
        finally:
            self._open.remove(id(value))

    def _described(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self.of(value.tolist()) if value.dtype.hasobject else digest(value)
        if isinstance(value, dict):
            return sorted(((self.of(key), self.of(part)) for key, part in value.items()), key=repr)
        if isinstance(value, list | tuple):
            return [self.of(part) for part in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self.of, value), key=repr)
        if inspect.ismodule(value):
            return value.__name__, self._source(value.__name__)
        if inspect.isclass(value) or inspect.isfunction(value):
            if value not in self._defined:
                self._defined[value] = self._definition(value)
            return self._defined[value]
        if isinstance(value, CodeType):
            return self.of([value.co_code, value.co_consts, value.co_names, value.co_exceptiontable])
        if parts := next((names for kind, names in _WRAPPERS.items() if isinstance(value, kind)), None):
            return [self.of(getattr(value, name)) for name in parts]
        return self.of(type(value)), self._state(value)

    def _state(self, value: Any) -> Any:
        attributes = getattr(value, "__dict__", {})
        if "__wrapped__" in attributes:
            return self.of(value.__wrapped__)
        if hasattr(value, "get_params"):  # one that is kept fitted counts with what it has learnt
            fitted = {name: part for name, part in attributes.items() if name.endswith("_")}
            return self.of([value.get_params(deep=False), fitted])
        if attributes and is_users(sys.modules.get(type(value).__module__)):
            return self.of(attributes)
        try:
            return digest(cloudpickle.dumps(value))
        except Exception:  # a lock, an open file or a handle of compiled code
            return None

    def _source(self, module: str) -> str:
        loaded = sys.modules.get(module)
        if loaded is None or is_users(loaded):
            return digest(list(sources(module, self._modules)))
        package = module.partition(".")[0]
        return str(getattr(sys.modules.get(package), "__version__", "") or version(package))

    def _definition(self, value: Any) -> tuple[str, ...]:
        module = str(value.__module__)
        found = (f"{module}.{value.__qualname__}", self._source(module))
        if not is_users(sys.modules.get(module)):
            closure = getattr(value, "__closure__", None)  # what a library's factory was given
            return (*found, digest(self.of(inspect.getclosurevars(value).nonlocals))) if closure else found
        return *found, digest(self.of(_members(value)) if inspect.isclass(value) else self._function(value))

    def _function(self, function: FunctionType) -> Any:
        """Its code, and every value that it names."""
        names = sorted(_names(function.__code__))
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                used[name] = cell.cell_contents
        for module in [part for part in used.values() if inspect.ismodule(part) and is_users(part)]:
            used |= {f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)}
        imported = [list(sources(name, self._modules)) for name in _imported(function.__code__)]
        return self.of([function.__code__, function.__defaults__, function.__kwdefaults__, used]), imported


def _members(cls: type) -> list[Any]:
    """Without the notes that Python leaves on a class as it is used."""
    own = {name: part for name, part in vars(cls).items() if not name.startswith("__") or inspect.isfunction(part)}
    return [cls.__bases__, own]


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(one for part in code.co_consts if isinstance(part, CodeType) for one in _nested(part))]


def _names(code: CodeType) -> set[str]:
    return {name for one in _nested(code) for name in one.co_names}


def _imported(code: CodeType) -> list[str]:
    """The modules that a function imports when it is called."""
    steps = (step for one in _nested(code) for step in dis.get_instructions(one))
    return [step.argval for step in steps if step.opname == "IMPORT_NAME" and step.argval]
