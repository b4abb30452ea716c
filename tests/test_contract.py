"""What every option of every method axis must do. The options come from the catalog, so a new one needs no edit."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import chemobench as cb
from chemobench.methods.base import Batched
from chemobench.sweep.catalog import MODEL_AXES, STEP_AXES, Catalog
from chemobench.sweep.folders import CONF
from tests import synthetic

CATALOG = Catalog()
OPTIONS = [(axis, name) for axis in (*STEP_AXES, *MODEL_AXES) for name in CATALOG.files(axis)]
SHAPES = {"wide": (27, 40), "tall": (81, 12)}
PARTS = 9  # enough for folds to share a batch


@cache
def simulated(shape, task):
    """Positive spectra, whose rows are dealt into the folds that the column `part` names."""
    (n, p), random = SHAPES[shape], np.random.default_rng(0)
    y = np.arange(n) // PARTS % 3
    X = 10 + np.sin(np.arange(p) / 3) + 0.3 * (random.normal(size=(n, p)) + random.normal(size=(3, p))[y])
    return cb.Dataset(
        X,
        y if task == "classifier" else y + random.normal(0, 0.3, n),
        reference=X[:, :4] + random.normal(0, 0.2, (n, 4)),
        samples=[f"s{row:02d}" for row in range(n)],
        axis=1000 + 2 * np.arange(p),
        metadata=pd.DataFrame({"part": np.arange(n) % PARTS, "set": np.where(np.arange(n) % 4, "train", "test")}),
    )


def cases(axis):
    return [(task, simulated(shape, task)) for task in MODEL_AXES for shape in SHAPES if axis in (task, *STEP_AXES)]


def run(data, task, axis, option, **config):
    """On splits that no label or variable can move. PLS follows a step, since its scores show any change."""
    grid = {task: "plsda" if task == "classifier" else "pls", "scale": "none" if axis in STEP_AXES else "autoscale"}
    grid |= {"validation": "leave_value_out", "validation.column": "part", "tuning.folds": 2, "tuning.samples": 2}
    for name in CATALOG.option(axis, option).parameters:
        if name.endswith(("n_estimators", "n_intervals")):  # fewer take the same path, sooner
            grid[f"{axis}.{name}"] = 4
    [result] = synthetic.sweep(data, **grid | {axis: option} | config).cells
    assert result.status == "ok" or (result.status == "skipped" and result.reason), result.traceback
    return result


def outputs(result):
    """(rows, columns): the class scores or the predicted number, in the order of the data's rows."""
    table = result.tables["predictions"].sort_values("row")
    scores = table.filter(like="score/")
    return (table[["predicted"]] if scores.empty else scores).to_numpy(float)


def with_other_answers(data):
    """The first fold's held-out rows get wrong labels and reference values."""
    held = np.arange(len(data.y)) % PARTS == 0
    reference = np.where(held[:, None], -5 * data.reference, data.reference)
    return replace(data, y=np.where(held, (data.y + 1) % 3, data.y), reference=reference)


def with_other_neighbours(data):
    """The rows that are held out beside row 0 get very different variables."""
    X = data.X.copy()
    X[PARTS::PARTS] *= np.random.default_rng(1).lognormal(0, 2, X[PARTS::PARTS].shape)
    return replace(data, X=X)


def check_no_leak(axis, option):
    ran = 0
    for task, data in cases(axis):
        if (result := run(data, task, axis, option)).status == "skipped":
            continue
        ran += 1
        assert np.isfinite(outputs(result)).all()
        for change, rows in ((with_other_answers, slice(0, None, PARTS)), (with_other_neighbours, 0)):
            changed = outputs(run(change(data), task, axis, option))
            np.testing.assert_allclose(changed[rows], outputs(result)[rows], 1e-6, 1e-8, err_msg=change.__name__)
    assert ran, f"skipped on all data: {result.reason}"


@pytest.mark.parametrize(("axis", "name"), OPTIONS)
def test_runs_and_learns_nothing_from_held_out_rows(axis, name):
    check_no_leak(axis, name)


def test_the_check_catches_a_step_that_denies_learning():
    liar = {"_target_": "sklearn.preprocessing.MinMaxScaler", "_about_": {"learns": "nothing"}}
    with pytest.raises(AssertionError, match="with_other_neighbours"):
        check_no_leak("preprocess", liar)


def runs_alone_too(estimator):
    """Reference chemistry and class modelling reach a step through the batch only; their own tests cover them."""
    special = getattr(estimator, "needs", "") == "reference" or getattr(estimator, "one_class", False)
    return isinstance(estimator, Batched) and not special


CATALOG.preload(OPTIONS)


@pytest.mark.parametrize(("axis", "name"), [key for key in OPTIONS if runs_alone_too(CATALOG.option(*key).estimator)])
def test_a_batch_equals_one_fit_at_a_time(axis, name):
    estimator = CATALOG.option(axis, name).estimator
    permutations = 2 if estimator.learns == "labels" else 0
    for task, data in cases(axis):
        if (batched := run(data, task, axis, clone(estimator), permutations=permutations)).status == "skipped":
            continue
        # The fold loop sees no batched method inside a scikit-learn pipeline.
        alone = run(data, task, axis, make_pipeline(clone(estimator)), permutations=permutations)
        np.testing.assert_allclose(outputs(alone), outputs(batched), 1e-6, 1e-8)
        if permutations:
            null = alone.tables["null"]
            pd.testing.assert_frame_equal(null, batched.tables["null"][null.columns], rtol=1e-6)


@pytest.mark.parametrize(("axis", "name"), OPTIONS)
def test_has_a_title_and_known_citations(axis, name):
    about, known = CATALOG.option(axis, name).about, (CONF / "references.bib").read_text(encoding="utf-8")
    assert about["title"]
    assert [key for key in about.get("cite", []) if f"{{{key}," not in known] == []


@pytest.mark.parametrize("name", CATALOG.files("validation"))
@pytest.mark.parametrize("task", MODEL_AXES)
def test_every_validation_predicts_held_out_rows(name, task):
    for shape in SHAPES:
        data = simulated(shape, task)
        data = replace(data, held_out=data.column("set") == "test") if name == "external" else data
        column = {"validation.column": "set"} if "column" in CATALOG.option("validation", name).parameters else {}
        model = "plsda" if task == "classifier" else "pls"
        assert np.isfinite(outputs(synthetic.cell(data, validation=name, **{task: model}, **column))).all()
