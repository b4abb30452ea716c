"""What a result depends on besides its config and data: code, and library versions."""

import inspect
import platform
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

import chemobench
from chemobench.evaluation.problem import digest

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "chemotools", "opencv-contrib-python-headless")
_COMPUTING = ("kernels", "methods", "evaluation", "sweep")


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
    """Plain data that changes when an estimator's parameters or code do."""
    if value is None or isinstance(value, str | int | float | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return digest(value)
    if isinstance(value, Mapping):
        return sorted((repr(key), fingerprint(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return [fingerprint(part) for part in value]
    if inspect.isclass(value):
        return [
            _code(base)
            for base in value.__mro__
            if base is value or _is_users(sys.modules.get(base.__module__))
        ]
    if inspect.isfunction(value):
        return _code(value)
    if hasattr(value, "get_params"):
        return [fingerprint(type(value)), fingerprint(value.get_params(deep=False))]
    return [fingerprint(type(value)), digest(cloudpickle.dumps(value))]


def _code(definition: Any) -> tuple[str, ...]:
    name, module = (
        f"{definition.__module__}.{definition.__qualname__}",
        sys.modules.get(definition.__module__),
    )
    if module is not None and not _is_users(module):
        return name, _version(definition.__module__.partition(".")[0])
    sources = _sources(module, set()) if module else []
    if sources and "<" not in name:
        return name, digest(sources)
    # A notebook's class or a closure has no file that says all of it, but its pickle does.
    return name, digest(sources, cloudpickle.dumps(definition))


@cache
def _version(package: str) -> str:
    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    if package in sys.stdlib_module_names:
        return ""
    return " ".join(metadata.version(name) for name in metadata.packages_distributions().get(package, ()))


def _is_users(module: ModuleType | None) -> bool:
    """Whether a module is neither ours, nor Python's, nor installed from a package."""
    if module is None or module.__name__ == "__main__":
        return True
    file = getattr(module, "__file__", None)
    return bool(file) and module.__name__.partition(".")[0] != "chemobench" and not _is_installed(str(file))


@cache
def _is_installed(file: str) -> bool:
    path = Path(file)
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or path.is_relative_to(
        sysconfig.get_path("stdlib")
    )


def _sources(module: ModuleType, seen: set[str]) -> list[Any]:
    """The text of a user's module and of their modules that it uses, and the versions of the packages."""
    file = getattr(module, "__file__", None)
    if module.__name__ in seen or not file or not Path(file).is_file():
        return []
    seen.add(module.__name__)
    if not _is_users(module):
        return [_version(module.__name__.partition(".")[0])]
    used = [
        inspect.getmodule(value)
        for value in list(vars(module).values())
        if callable(value) or inspect.ismodule(value)
    ]
    return [Path(file).read_bytes(), *(part for other in used if other for part in _sources(other, seen))]
