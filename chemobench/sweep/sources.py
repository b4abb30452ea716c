"""Telling the user's code from installed packages, and finding all of it that a module imports."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is neither ours, nor Python's, nor installed from a package."""
    if module is None:
        return True
    name, file = vars(module).get("__name__", ""), vars(module).get("__file__")
    return name == "__main__" or (isinstance(file, str) and _is_users_file(name, file))


@cache
def _is_users_file(name: str, file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    foreign = installed or path.is_relative_to(sysconfig.get_path("stdlib")) or not path.is_file()
    return not foreign and name.partition(".")[0] != "chemobench"


@cache
def version(package: str) -> str:
    """Of an installed package, whether or not it has been imported."""
    if package in sys.stdlib_module_names or package == "chemobench":
        return ""
    known = {"sklearn": "scikit-learn"}.get(package, package)
    try:
        return metadata.version(known)
    except metadata.PackageNotFoundError:  # the slow way
        return " ".join(metadata.version(name) for name in _distributions().get(package, ()))


_distributions = cache(metadata.packages_distributions)


def sources(name: str, seen: set[str]) -> Iterator[bytes | str]:
    """The text of a user's module and of theirs that it imports, and the versions of the packages."""
    if name in seen or not (file := _file(name)):
        return
    seen.add(name)
    if not _is_users_file(name, file):
        yield version(name.partition(".")[0])
        return
    yield (text := Path(file).read_bytes())
    package = name if Path(file).stem == "__init__" else name.rpartition(".")[0]
    for imported in _imports(text, package) if file.endswith(".py") else ():
        yield from sources(imported, seen)


def _file(name: str) -> str | None:
    """A module's file, found without running anything. For a part of an installed package, the package's."""
    top, *rest = name.split(".")
    module = sys.modules.get(name)
    if module is not None and is_users(module):
        return vars(module).get("__file__")
    try:
        spec = find_spec(top)
    except ValueError:  # a module that was made in memory
        return None
    if spec and spec.origin and not _is_users_file(top, spec.origin):
        return spec.origin
    for part in rest:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    return spec.origin if spec else None


@lru_cache(maxsize=256)
def _imports(text: bytes, package: str) -> list[str]:
    """What may be a module among the names that a file imports, in its functions too, with their parents."""
    names = []
    try:
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{origin}.{alias.name}" for alias in node.names]
    except (SyntaxError, ImportError):  # it is being edited, and its text already differs
        pass
    return sorted({name.rsplit(".", k)[0] for name in names for k in range(name.count(".") + 1)})
