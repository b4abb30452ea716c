"""Every kind of output, and the reading of an entry of `outputs`.

A kind's options are the keyword-only parameters of its functions, so they are written once.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from chemobench.errors import InputError, suggest
from chemobench.evaluation.problem import digest
from chemobench.evaluation.result import AXES, MAIN_METRIC, CellInfo
from chemobench.report.blocks import Block
from chemobench.report.outputs import classes, latent, ordination, reducers, regression, screening, spectra
from chemobench.stats.contests import as_key
from chemobench.sweep import analyses

FILTERS = ("part", "title", "dataset", "target", *AXES)
_CLASSES, _NUMBERS = ("classification",), ("regression",)


@dataclass(frozen=True)
class Kind:
    heading: str
    make: Callable[..., Iterable[Block]]  # of a View
    tasks: tuple[str, ...] = tuple(MAIN_METRIC)
    analysis: analyses.Analysis | None = None
    across: bool = False  # whether `make` takes the views of all data sets at once

    @property
    def defaults(self) -> dict[str, Any]:
        return _defaults(self.make) | _defaults(self.analysis)


def _defaults(function: Callable[..., Any] | None) -> dict[str, Any]:
    return dict(getattr(function, "__kwdefaults__", None) or {})


KINDS = {
    "screening": Kind("Screening", screening.screening, analysis=analyses.screening),
    "spectra": Kind("Spectra", spectra.spectra, analysis=analyses.spectra),
    "pca_variance": Kind("Principal components", ordination.pca_variance, analysis=analyses.pca),
    "pca_biplot": Kind("PCA scores and loadings", ordination.pca_biplot, analysis=analyses.pca),
    "rda": Kind("Redundancy analysis", ordination.rda, analysis=analyses.rda),
    "selection": Kind("Selected variables", classes.selection),
    "class_metrics": Kind("The models, class by class", classes.class_metrics, _CLASSES),
    "importance": Kind("Importance of the variables", classes.importance),
    "canonical_correlations": Kind("Canonical correlations", latent.canonical_correlations, _CLASSES),
    "pls_fit": Kind("Fit of the PLS models", latent.pls_fit),
    "scores": Kind("Score plots", latent.scores, _CLASSES),
    "permutation_plot": Kind("Permutation tests of R2Y and Q2", latent.permutation_plot),
    "regression_metrics": Kind("Regression", regression.metrics, _NUMBERS),
    "split_series": Kind("Calibration and validation, split by split", regression.split_series, _NUMBERS),
    "predicted": Kind("Predicted against measured", regression.predicted, _NUMBERS),
    "error_by_level": Kind("Error at each level", regression.error_by_level, _NUMBERS),
    "detection_limit": Kind("Detection limit", regression.detection_limit, _NUMBERS),
    "reducer_figure": Kind("Reducers under each classifier", reducers.figure, _CLASSES),
    "reducer_tables": Kind("Two reducers under each classifier", reducers.tables, _CLASSES, across=True),
    "rivals": Kind("A reducer against its rivals", reducers.rivals),
}


@dataclass(frozen=True, eq=False)
class Output:
    kind: Kind
    heading: str
    filters: Mapping[str, list[str]]
    options: Mapping[str, Any]  # with the defaults

    def selects(self, cell: CellInfo) -> bool:
        traits = {"part": cell.part, "title": cell.title, "dataset": cell.dataset, "target": cell.target}
        return all((traits | dict(cell.axes))[key] in values for key, values in self.filters.items())

    def options_of(self, function: Callable[..., Any] | None) -> dict[str, Any]:
        return {name: self.options[name] for name in _defaults(function)}

    @property
    def key(self) -> str:
        """Equal for outputs that can share an analysis."""
        analysis = self.kind.analysis
        name = analysis.__name__ if analysis else ""
        return f"{name}-{digest(as_key([self.filters, self.options_of(analysis)]))[:8]}"


def parse(entry: Mapping[str, Any]) -> Output:
    given = dict(entry)
    name = str(given.pop("kind", ""))
    if name not in KINDS:
        cause = f"There is no output '{name}'." if name else "Each output needs a `kind`."
        raise InputError(f"{cause} {suggest(name, KINDS)}")
    kind, filters = KINDS[name], {}
    heading = str(given.pop("heading", kind.heading))
    for key in (key for key in FILTERS if key in given):
        values = given.pop(key)
        filters[key] = [str(value) for value in (values if isinstance(values, list) else [values])]
    for key, value in given.items():
        if key not in kind.defaults:
            known = [*kind.defaults, *FILTERS, "heading"]
            raise InputError(f"The output {name} has no option '{key}'. {suggest(str(key), known)}")
        if wanted := _unmet(key, value, kind.defaults[key]):
            raise InputError(f"In the output {name}, {key} must be {wanted}, not {value!r}.")
    options = {key: type(default)(given.get(key, default)) for key, default in kind.defaults.items()}
    return Output(kind, heading, filters, options)


def _unmet(key: str, value: Any, default: Any) -> str:
    """What an option must be, if it is not."""
    number = type(value) in (int, float)
    wanted, holds = {
        bool: ("true or false", isinstance(value, bool)),
        int: ("a whole number from 0", type(value) is int and value >= 0),
        float: ("a number between 0 and 1", number and 0 < value < 1) if key == "alpha" else ("a number", number),
        str: ("one name", number or isinstance(value, str)),
    }[type(default)]
    return "" if holds else wanted
