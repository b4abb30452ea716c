"""The config groups: which options each axis has, and what their YAML files say."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.utils import instantiate
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from yaml import YAMLError

from chemobench.errors import InputError, suggest
from chemobench.sweep.folders import CONF, EXPERIMENTS
from chemobench.sweep.grammar import Grid, normalized

STEP_AXES = ("preprocess", "scale", "selector", "reducer")
MODEL_AXES = ("classifier", "regressor")
METHOD_AXES = (*STEP_AXES, *MODEL_AXES, "validation")
_ABOUT = ("title", "cite", "learns", "needs", "slow")


@dataclass(frozen=True, eq=False)
class Option:
    """One method, as its YAML file or the user's object gives it."""

    name: str
    estimator: Any  # None for `none`
    spec: Any  # what names it in an experiment file
    about: Mapping[str, Any] = field(default_factory=dict)
    shown: tuple[str, ...] = ()  # the parameters that its file spells out
    tune: Grid = field(default_factory=dict)  # candidates that it is tuned over
    auto: Grid = field(default_factory=dict)  # candidates for a parameter that is set to `auto`

    @property
    def parameters(self) -> dict[str, Any]:
        if hasattr(self.estimator, "get_params"):
            return self.estimator.get_params()
        return (
            {f.name: getattr(self.estimator, f.name) for f in fields(self.estimator)}
            if is_dataclass(self.estimator)
            else {}
        )


class Catalog:
    """Our config groups, behind those in the user's folders."""

    def __init__(self, folders: Iterable[str | Path] = ()) -> None:
        self.user_folders = tuple(Path(folder).expanduser().resolve() for folder in folders)
        for folder in self.user_folders:
            if not folder.is_dir():
                raise InputError(f"The config folder {folder} does not exist.")
            if str(folder) not in sys.path:  # so that a `_target_` may name a module beside the YAML
                sys.path.append(str(folder))
        self._configs: dict[tuple[str, str], dict[str, Any]] = {}
        self._options: dict[tuple[str, Any], Option] = {}
        self._files: dict[str, dict[str, Path]] = {}

    def files(self, group: str) -> dict[str, Path]:
        if group not in self._files:
            names = ("experiment", "experiments") if group == "experiment" else (group,)
            folders = [EXPERIMENTS if group == "experiment" else CONF / group]
            folders += [folder / name for folder in reversed(self.user_folders) for name in names]
            self._files[group] = dict(sorted({f.stem: f for folder in folders for f in folder.glob("*.yaml")}.items()))
        return self._files[group]

    def path(self, group: str, name: str) -> Path:
        if name not in self.files(group):
            raise InputError(f"There is no {group} '{name}'. {suggest(name, self.files(group))}")
        return self.files(group)[name]

    def preload(self, wanted: Iterable[tuple[str, Any]]) -> None:
        """Composes many options in one call, since Hydra takes as long for one as for all."""
        names = {(group, name) for group, name in wanted if isinstance(name, str) and name in self.files(group)}
        if missing := tuple(sorted(names - set(self._configs))):
            edited = tuple(f.read_bytes() for folder in self.user_folders for f in sorted(folder.glob("*/*.yaml")))
            self._configs |= dict(zip(missing, _composed((*self.user_folders, CONF), missing, edited), strict=True))

    def option(self, group: str, given: Any) -> Option:
        """From a name, a class's dotted path, a mapping with `_target_`, or an estimator."""
        given = "none" if given is None else given
        key = (group, repr(given) if isinstance(given, str | Mapping) else id(given))
        if key not in self._options:
            found = self._option(group, given)
            # Two estimators of one class need two names.
            same = sum(g == group and o.name.partition("#")[0] == found.name for (g, _), o in self._options.items())
            self._options[key] = replace(found, name=f"{found.name}#{same + 1}") if same else found
        return self._options[key]

    def _option(self, group: str, given: Any) -> Option:
        if isinstance(given, Mapping):
            return _from_config(group, str(given.get("_target_")).rpartition(".")[2], given, dict(given))
        if isinstance(given, str) and "." in given and given not in self.files(group):
            return _from_config(group, given.rpartition(".")[2], {"_target_": given}, given)
        if isinstance(given, str | int | float):
            self.path(group, str(given))
            self.preload([(group, str(given))])
            return _from_config(group, str(given), self._configs[group, str(given)], given)
        _check_kind(group, repr(given), given)
        return Option(type(given).__name__, given, None)


@cache
def _composed(folders: tuple[Path, ...], wanted: tuple[tuple[str, str], ...], edited: tuple) -> list[dict[str, Any]]:
    """`edited` only keys the cache. The first folder wins, as Hydra searches it before the others."""
    behind = ",".join(f"'file://{folder.as_posix()}'" for folder in folders[1:])
    overrides = [f"+{group}@option{k}={name}" for k, (group, name) in enumerate(wanted)]
    callers = GlobalHydra.instance().hydra  # a program that is itself a Hydra app keeps its state
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(folders[0]), version_base="1.3"):
            config = compose(overrides=[f"hydra.searchpath=[{behind}]", *overrides])
        found: Any = OmegaConf.to_container(config, resolve=True)
        return [found.get(f"option{k}", {}) for k in range(len(wanted))]
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        raise InputError(f"Cannot read a method's YAML file: {' '.join(str(error).split())[:300]}") from None
    finally:
        GlobalHydra.instance().hydra = callers


def _from_config(group: str, name: str, config: Mapping[str, Any], spec: Any) -> Option:
    arguments = dict(config)
    about, tune, auto = (arguments.pop(key, None) or {} for key in ("_about_", "_tune_", "_auto_"))
    for key in about:
        if key not in _ABOUT:
            raise InputError(f"{group} {name}: _about_ has no key '{key}'. {suggest(key, _ABOUT)}")
    if name == "none" and not arguments and group in STEP_AXES:
        return Option(name, None, spec, about)
    if "_target_" not in arguments:
        raise InputError(f"{group} {name} needs a `_target_`: the dotted path of an estimator class.")
    try:
        estimator = instantiate(arguments, _convert_="all")
    except HydraException as error:
        raise InputError(f"{group} {name}: {str(error.__cause__ or error).partition(chr(10))[0]}") from None
    _check_kind(group, name, estimator)
    shown = tuple(key for key in arguments if not key.startswith("_"))
    return Option(name, estimator, spec, about, shown, normalized(tune), normalized(auto))


def _check_kind(group: str, name: str, estimator: Any) -> None:
    tagged = group in MODEL_AXES and isinstance(estimator, BaseEstimator) and not hasattr(estimator, "one_class")
    if tagged and (kind := get_tags(estimator).estimator_type) not in (group, None):
        hint = " For PLS-DA use plsda, and for one class simca." * (group == "classifier")
        raise InputError(f"{name} cannot be the {group}: scikit-learn knows it as a {kind}.{hint}")
    method = "split" if group == "validation" else "predict" if group in MODEL_AXES else "transform"
    right = is_dataclass(estimator) if group == "validation" else hasattr(estimator, "get_params")
    if isinstance(estimator, type) or not right or not hasattr(estimator, method):
        wanted = "one of its options" if group == "validation" else f"a scikit-learn estimator object with `{method}`"
        raise InputError(f"{name} cannot be the {group}, which must be {wanted}.")
