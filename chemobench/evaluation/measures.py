"""What the fold loop reads off a fitted pipeline."""

import numpy as np

from chemobench.evaluation.importance import permuted_tallies
from chemobench.evaluation.loop import Arrays, held_out_tally
from chemobench.evaluation.pipeline import Step
from chemobench.evaluation.stages import Inputs, Link
from chemobench.evaluation.tallies import tally
from chemobench.methods.selectors import Selection


def predictions(links: list[Link], all_rows: bool) -> Arrays:
    """`value` (F, 1, rows) and `scores` (F, 1, g, rows), for the held-out rows or for all."""
    stage = links[-1].stage
    value, scores = links[-1].fit.predict(stage.rows.X if all_rows else stage.held_out)
    return {"value": value} if scores is None else {"value": value, "scores": scores}


def _by_variable(link: Link, values: np.ndarray, inputs: Inputs) -> np.ndarray:
    """(F, B, p) from a link's (F, B, 1, k) columns, with zeros for the variables that it was not given."""
    values, columns = np.broadcast_arrays(values, np.asarray(link.stage.columns))
    spread = np.zeros((*values.shape[:-1], len(inputs.bands)), dtype=values.dtype)
    np.put_along_axis(spread, columns, values, axis=-1)
    return spread[:, :, 0]


def facts(links: list[Link], inputs: Inputs) -> Arrays:
    """Per fold: VIP, the variables that were selected, and how many components or neighbours there were."""
    found: Arrays = {}
    for link in links:
        estimator, axis = link.step.estimator, link.step.axis
        if link.stage.columns is not None and axis in ("reducer", "model") and link.step.offers("vip"):
            found["vip"] = _by_variable(link, estimator.vip(link.batch), inputs)
        if link.stage.columns is not None and axis == "selector" and isinstance(link.fit, Selection):
            found["selected"] = _by_variable(link, link.fit.mask & link.stage.rows.X.used, inputs)
            found["fell_back"] = found.get("fell_back", False) | link.fit.fell_back[:, :, 0, 0]
        for method, parameter in (("component_count", "n_components"), ("neighbour_count", "n_neighbors")):
            if link.step.offers(method):
                count, wanted = (getattr(estimator, method)(link.batch)[:, :, 0, 0], getattr(estimator, parameter))
                found[f"count/{axis}/{parameter}"] = count
                found[f"capped/{axis}/{parameter}"] = count < (wanted if isinstance(wanted, int) else 0)
    return found


def importance(links: list[Link], inputs: Inputs, repeats: int) -> Arrays:
    return held_out_tally(links) | {"permuted": permuted_tallies(links, inputs, repeats)}


def description(links: list[Link]) -> Arrays:
    model = links[-1]
    return {"description": model.step.estimator.describe(model.batch)} if model.step.offers("describe") else {}


def is_pls(model: Step) -> bool:
    return model.offers("r2y")


def explained(links: list[Link]) -> Arrays:
    model = links[-1]
    return {"r2y": model.step.estimator.r2y(model.batch).sum(axis=(2, 3))}


def null_scores(links: list[Link]) -> Arrays:
    """The tally and, for PLS, the held-out rows' squared error in Y."""
    model = links[-1]
    if not is_pls(model.step):
        return held_out_tally(links)
    folds, batch = model.stage.folds, model.batch
    value, scores = model.fit.predict(model.stage.held_out)
    errors = (value[:, :, None] if scores is None else scores) - np.moveaxis(batch.Y[0][..., folds.test], 2, 0)
    return {
        "tally": tally(value, batch.y[:, folds.test].swapaxes(0, 1), folds.valid, batch.n_classes),
        "press": np.einsum("fbgm,fbgm,fm->fb", errors, errors, folds.valid.astype(float)),
    }
