"""Permutation importance: the models stay as fitted, and one variable or band is taken from other samples."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chemobench.evaluation.seeds import stream
from chemobench.evaluation.stages import Gathering, Inputs, Link
from chemobench.evaluation.tallies import tally
from chemobench.kernels.matrix import Matrix, item
from chemobench.methods.base import LinearModel, Projection
from chemobench.methods.scaling import Scaling
from chemobench.methods.selectors import Selection

_VALUES_AT_ONCE = 1_000_000

Predict = Callable[[np.ndarray], np.ndarray]  # (F, 1, rows, k) values to (F, rows) predictions


def permuted_tallies(links: list[Link], inputs: Inputs, repeats: int) -> np.ndarray:
    """(F, 1, repeats, bands, 2, g) tallies of the held-out rows, with each band permuted in turn."""
    folds, n_bands = links[-1].stage.folds, inputs.bands.max() + 1
    donors = stream(inputs.seed, "importance").random((repeats, len(inputs.y))).argsort(axis=1)
    links = _after_preprocessing(links)
    swap, width, predict = _linear_front(links, inputs) or _whole_rows(links, inputs)
    true = inputs.y[folds.test][:, None]
    # A pair is one repeat of one band.
    step = max(1, _VALUES_AT_ONCE // (folds.test.size * width))
    found = []
    for start in range(0, repeats * n_bands, step):
        repeat, band = np.divmod(np.arange(start, min(start + step, repeats * n_bands)), n_bands)
        values = swap(band[:, None], donors[repeat[:, None], folds.test[:, None]])
        predicted = predict(values.reshape(len(true), 1, -1, width)).reshape(values.shape[:3])
        found.append(tally(predicted, true, folds.valid, inputs.n_classes))
    return np.concatenate(found, axis=1).reshape(len(true), 1, repeats, n_bands, 2, -1)


def _after_preprocessing(links: list[Link]) -> list[Link]:
    """A band from another sample would put steps into a raw spectrum, which SNV or a derivative spreads."""
    while links[0].step.axis in ("impute", "preprocess") and links[1].stage.columns is not None:
        links = links[1:]
    return links


def _through(maps: tuple, model: Link, X: Matrix) -> np.ndarray:
    for fit in maps:
        X = fit(X)
    return model.fit.predict(X, scores=False).value


def _whole_rows(links: list[Link], inputs: Inputs) -> tuple[Callable, int, Predict]:
    """For any pipeline: build the altered rows, and send them through every step."""
    start, model = links[0].stage, links[-1]
    X, owners = start.rows.X, inputs.bands[start.columns]

    def swap(band: np.ndarray, donors: np.ndarray) -> np.ndarray:
        values = np.repeat(start.held_out.values, len(band), axis=1)
        for fold, altered in enumerate(values):
            pair, column = np.nonzero(item(owners, fold, 0) == band)
            altered[pair, :, column] = item(X.values, fold, 0)[donors[fold, pair], column[:, None]]
        return values

    def predict(values: np.ndarray) -> np.ndarray:
        return _through(model.stage.maps[len(start.maps) :], model, replace(X, values=values))

    return swap, X.shape[-1], predict


def _linear_front(links: list[Link], inputs: Inputs) -> tuple[Callable, int, Predict] | None:
    """Where the pipeline starts with a linear map, a band adds its own term to the map's few outputs."""
    model = links[-1]
    maps = (*model.stage.maps[len(links[0].stage.maps) :], model.fit)
    at = next(k for k, fit in enumerate(maps) if not isinstance(fit, Scaling | Selection | Gathering))
    front = maps[at]
    if not isinstance(front, Projection | LinearModel):
        return None
    stage = next(link.stage for link in links if link.fit is front)
    X, test, n_bands = stage.rows.X, stage.folds.test, inputs.bands.max() + 1
    folds = np.arange(len(test))[:, None, None]
    coef = front.linear.coef * X.weight
    owner = inputs.bands[stage.columns]
    terms = np.zeros((len(test), n_bands, X.shape[2], coef.shape[2]))
    for band in np.unique(owner):
        columns = np.flatnonzero((owner == band).any(axis=(0, 1, 2)))
        own_coef = coef[..., columns] * (owner[..., columns] == band)
        terms[:, band] = ((X.values[..., columns] - X.center[..., columns]) @ own_coef.swapaxes(-1, -2))[:, 0]
    base = front.linear(stage.held_out).swapaxes(-1, -2)

    def swap(band: np.ndarray, donors: np.ndarray) -> np.ndarray:
        return base + (terms[folds, band, donors] - terms[folds, band, test[:, None]])

    def predict(values: np.ndarray) -> np.ndarray:
        if isinstance(front, LinearModel):
            return front.decide(values.swapaxes(-1, -2), scores=False).value
        return _through(maps[at + 1 : -1], model, front.finish(values.swapaxes(-1, -2)))

    return swap, coef.shape[2], predict
