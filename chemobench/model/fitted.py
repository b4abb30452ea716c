"""A fitted model, and its predictions for new samples."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chemobench.data.dataset import Dataset
from chemobench.data.export import replace_file
from chemobench.data.load import Source, load
from chemobench.data.match import match_variables, require_units
from chemobench.data.names import counted, listed
from chemobench.data.options import ReadOptions
from chemobench.errors import InputError
from chemobench.evaluation.predictions import accepted_as
from chemobench.evaluation.refit import Chain
from chemobench.model import saving
from chemobench.stats.outliers import Domain

_FOR_TRAINING = ("test", "per", "remainder_of", "max_censored")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """These fields are the saved format: a new one needs a default."""

    target: str
    classes: tuple[str, ...]  # empty in regression
    modelled: tuple[int, ...]  # in class modelling, the class of each chain
    variables: tuple[str, ...]
    axis: np.ndarray | None
    axis_unit: str
    signal_unit: str
    chains: tuple[Chain, ...]
    preprocessing: Chain  # which leads to the domain's variables
    domain: Domain | None
    about: Mapping[str, Any]  # plain values: where it came from, what tuning chose, notes
    witness: tuple[np.ndarray, ...] = ()  # a (1, p) mean sample, and the outputs that it had when fitted

    def __repr__(self) -> str:
        return f"<Model {self.about['label']}: {self.target} from {counted(len(self.variables), 'variable')}>"

    def read(self, source: Source | np.ndarray, **options: Any) -> Dataset:
        """New samples on the model's variables, in the order given. An array's columns go by position."""
        asked = ReadOptions.parse(options)
        if wrong := [name for name in _FOR_TRAINING if name in asked.given()]:
            raise InputError(f"The option '{wrong[0]}' is for training, and has no meaning for new samples.")
        options = {"metadata": [*asked.target, *asked.metadata]} | {
            name: value for name, value in asked.given().items() if name not in ("target", "metadata")
        }
        if isinstance(source, pd.DataFrame) and source.columns.equals(pd.RangeIndex(len(self.variables))):
            source = source.to_numpy()
        if not isinstance(source, str | os.PathLike | pd.DataFrame | Dataset):
            source = Dataset(source)
            if source.X.shape[1] != len(self.variables):
                raise InputError(f"X has {source.X.shape[1]} columns, but the model has {len(self.variables)}.")
            source = replace(source, variables=self.variables, axis=self.axis)
        if isinstance(source, Dataset):
            source = replace(source, held_out=None)
        data = load(source, numbered=True, **options)
        if data.aside.get(self.target) == "sample" and not asked.sample:  # in a few rows, labels look like names
            data = load(source, numbered=True, **options | {"batch": self.target})
        require_units(data, self.axis_unit, self.signal_unit, "the model")
        return match_variables(data, self.variables, self.axis, asked.interpolate)

    def predict(self, source: Source | np.ndarray, **options: Any) -> pd.DataFrame:
        """A row per sample. `source` and the options are those of `load`; an array will do too."""
        return self.table(self.read(source, **options))

    def table(self, data: Dataset) -> pd.DataFrame:
        """The predictions for samples that `read` has returned."""
        values = data.X if data.censored is None else np.where(data.censored, -np.inf, data.X)
        gaps = ~np.isfinite(values)
        if (empty := np.isnan(values).all(axis=1)).any():
            raise InputError(f"No variable of the model has a value in: {listed(data.samples[empty])}.")
        try:
            value, scores, ratios = self.outputs(values)
        except ValueError as error:
            failing = [name for name, row in zip(data.samples, values, strict=True) if self._fails(row)]
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Cannot predict {listed(failing or [data.name])}: {cause}") from None
        names = self.classes
        if self.modelled:
            value, names = accepted_as(scores, self.modelled, names)
        columns = {"sample": data.samples, "predicted": np.array(names)[value] if names else value}
        scored = [self.classes[code] for code in self.modelled] or self.classes
        columns |= {f"score/{name}": column for name, column in zip(scored, scores.T, strict=True)}
        unlike = pd.array(~(ratios <= 1).all(axis=0) if self.domain else [None] * len(values), "boolean")
        columns |= {"t2_ratio": ratios[0], "q_ratio": ratios[1], "outlier": unlike, "filled": gaps.sum(axis=1)}
        return pd.DataFrame(columns)

    def outputs(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of (m, p) rows: (m,) codes or values, (m, g) scores, and (2, m) T² and Q over their limits."""
        values = np.ascontiguousarray(values)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # NaN is refused below
            found = [chain.predict(values) for chain in self.chains]
            X = self.preprocessing.transform(values).item(0, 0)
        m, value = len(values), found[0].value[0, 0]
        scores = np.hstack([np.zeros((m, 0)) if one.scores is None else one.scores[0, 0].T for one in found])
        if np.isnan(scores).any() or not np.isfinite(value).all():
            raise ValueError("the model gives no number.")
        return value, scores, self.domain.ratios(X) if self.domain else np.full((2, m), np.nan)

    def _fails(self, row: np.ndarray) -> bool:
        try:
            self.outputs(row[None])
        except ValueError:
            return True
        return False

    def save(self, path: str | Path) -> None:
        replace_file(Path(path), saving.dumps(self, _is_intact))


def load_model(path: str | Path, trust: saving.Trust = ()) -> Model:
    """The model in a file. `trust` names your own classes in it, or gives them."""
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    model = saving.loads(content, path.name, [trust] if isinstance(trust, str | type) else trust)
    if not isinstance(model, Model):
        raise InputError(f"{path.name} holds no model.")
    if not _is_intact(model):
        made_with = ", ".join(f"{name} {version}" for name, version in model.about["versions"].items())
        raise InputError(
            f"{path.name} no longer predicts what it did when it was saved, with {made_with}. "
            "Its code or a library has changed: install those, or fit it again."
        )
    return model


def _is_intact(model: Model) -> bool:
    """Whether the code that is installed now reads the fitted state as the code that wrote it did."""
    sample, *then = model.witness
    try:
        now = model.outputs(sample)
        return all(np.allclose(a, b, 1e-6, 1e-9, equal_nan=True) for a, b in zip(now, then, strict=True))
    except Exception:  # another version of a library may fail in any way
        return False
