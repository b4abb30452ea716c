"""A model is the pipeline of the folds, fitted to all rows, and it reads new samples as they come."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import chemobench as cb
from chemobench.evaluation import splits
from tests import synthetic

QUICK = {"validation": "kfold", "overrides": ["validation.folds=2", "validation.repeats=1"]}


def fitted(data, *overrides, **config):
    return synthetic.sweep(data, **QUICK | {"overrides": [*QUICK["overrides"], *overrides]} | config).fit()


@pytest.fixture(scope="module")
def wine():
    data = cb.load("wine")
    frame = pd.DataFrame(data.X, columns=data.variables)
    frame.insert(0, "sample", [f"w{999 - k}" for k in range(len(frame))])
    return fitted(data, classifier="lda"), frame.assign(cultivar=data.y)


def test_it_equals_scikit_learn_on_all_rows():
    data, new = synthetic.dataset("tall"), synthetic.dataset("tall", seed=1).X
    peer = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(data.X, data.y.astype(str))
    found = fitted(data, "classifier.priors=equal", classifier="lda").predict(new)
    assert found["predicted"].tolist() == peer.predict(new).tolist()


@pytest.mark.parametrize("gaps_in_training", [False, True])
def test_gaps_take_the_training_median(gaps_in_training):
    random = np.random.default_rng(0)
    X, new = random.normal(size=(40, 4)), random.normal(size=(5, 4))
    y = X @ [1, 2, 3, 4] + random.normal(size=40)
    X[:3, 1], new[:4, 2] = np.nan if gaps_in_training else X[:3, 1], np.nan
    found = fitted(cb.Dataset(X, y), regressor="ols").predict(new)
    peer = make_pipeline(SimpleImputer(strategy="median"), LinearRegression()).fit(X, y)
    np.testing.assert_allclose(found["predicted"], peer.predict(new))
    assert found["filled"].tolist() == [1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    "overrides",
    [
        ["preprocess=snv+msc", "selector=anova", "classifier=plsda"],
        ["reducer=pca", "classifier=knn"],
        ["preprocess=snv", "classifier=ddsimca"],
        ["selector=anova", "classifier=svm"],
    ],
    ids=" ".join,
)
def test_it_predicts_a_test_set_as_the_validation_does(overrides):
    both = synthetic.dataset("wide", sizes=(16, 15, 17), signal=0.5, axis=np.arange(60.0))
    both = replace(both, held_out=np.arange(48) >= 36)
    validated = synthetic.cell(both, validation="external", overrides=overrides)
    model = fitted(replace(both.take(~both.held_out), held_out=None), *overrides)
    found, expected = model.predict(both.take(both.held_out)), validated.tables["predictions"]
    assert found["sample"].tolist() == expected["sample"].tolist()
    assert found["predicted"].tolist() == expected["predicted"].tolist()
    np.testing.assert_allclose(found.filter(like="score/"), synthetic.scores(validated), atol=1e-8)


def test_tuning_equals_a_grid_search_on_all_rows():
    data, new = synthetic.dataset("tall", signal=0.5), synthetic.dataset("tall", seed=1).X
    model = fitted(data, "tune.classifier.C=0.01,0.1,1,100", classifier=SVC(), scale="none")
    inner = splits.inner(np.ones(len(data.y), bool), np.arange(len(data.y)), 5, seed=42)
    folds = [(np.flatnonzero(train), np.flatnonzero(~train)) for train in inner.train]
    peer = GridSearchCV(SVC(), {"C": [0.01, 0.1, 1, 100]}, scoring="balanced_accuracy", cv=folds)
    peer.fit(data.X, data.y.astype(str))
    assert model.about["chosen"] == {"classifier.C": peer.best_params_["C"]} != {"classifier.C": 0.01}
    np.testing.assert_allclose(model.predict(new)["score/1"], peer.decision_function(new))


def test_a_censored_value_is_half_the_smallest_in_training(wine, tmp_path):
    model, frame = wine
    half = frame[:1].assign(proline=frame["proline"].min() / 2)
    frame[:1].assign(proline="<LOD").to_csv(tmp_path / "new.csv", index=False)
    found, expected = model.predict(tmp_path / "new.csv"), model.predict(half)
    pd.testing.assert_frame_equal(found, expected.assign(filled=1))


@pytest.mark.parametrize("rows", [[5], [170, 3], list(range(177, 0, -7))], ids=len)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_rows_keep_their_order_whatever_the_columns(wine, tmp_path, rows, suffix):
    model, frame = wine
    new = frame.iloc[rows].drop(columns="cultivar").assign(extra=1.5, remark="fine").iloc[:, ::-1]
    path = tmp_path / f"new.{suffix}"
    (new.to_csv if suffix == "csv" else new.to_excel)(path, index=False)
    pd.testing.assert_frame_equal(model.predict(path), model.predict(frame).iloc[rows].reset_index(drop=True))


def test_unnamed_rows_keep_their_numbers(wine):
    model, frame = wine
    new = frame.drop(columns="sample").iloc[[0, 1, 100]].copy()
    assert model.predict(new[:1])["sample"].tolist() == ["1"]
    new.iloc[1, :-1] = np.nan
    assert model.predict(new)["sample"].tolist() == ["1", "3"]


def test_spectra_are_matched_by_position(tmp_path):
    data = cb.load("tecator")
    model = fitted(data, regressor="pls", preprocess="snv")
    expected = model.predict(data.X[:1])["predicted"]
    pd.DataFrame(data.X[:1, ::-1], columns=[f"{x:.2f} nm" for x in data.axis[::-1]]).to_csv(
        tmp_path / "one.csv", index=False
    )
    np.testing.assert_allclose(model.predict(tmp_path / "one.csv")["predicted"], expected)
    fine = np.linspace(data.axis[0] - 1, data.axis[-1] + 1, 777)
    other = cb.Dataset(np.interp(fine, data.axis, data.X[0])[None], axis=fine[:], variables=fine.round(3))
    coarse = other.take_variables(np.r_[0:777:3, 776])
    with pytest.raises(cb.InputError, match="--interpolate"):
        model.predict(coarse)
    np.testing.assert_allclose(model.predict(coarse, interpolate=True)["predicted"], expected, atol=0.5)
    with pytest.raises(cb.InputError, match="does not cover"):
        model.predict(other.take_variables(np.arange(300)), interpolate=True)
    with pytest.raises(cb.InputError, match="Units are never converted"):
        replace(model, signal_unit="absorbance").predict(replace(data, signal_unit="transmittance"))


def test_a_mismatch_is_refused(wine):
    model, frame = wine
    with pytest.raises(cb.InputError, match=r"lacks 1 variable: proline. Did you mean 'prolin'"):
        model.predict(frame.rename(columns={"proline": "prolin"}))
    with pytest.raises(cb.InputError, match="3 columns, but the model has 13"):
        model.predict(np.ones((2, 3)))
    with pytest.raises(cb.InputError, match="for training"):
        model.predict(frame, per="cultivar")


def test_a_cell_is_named_or_the_best():
    results = synthetic.sweep("wine", classifier=["knn", "lda"], preprocess=["none", "snv"], **QUICK)
    table = results.table
    assert results.fit().about["cell"] == table["cell"][table["balanced_accuracy"].idxmax()]
    assert results.fit(table["cell"][0][:8]).about["axes"]["model"] == "knn"
    with pytest.raises(cb.InputError, match=r"was skipped.*needs a spectrum"):
        results.fit(table["cell"][3])
    with pytest.raises(cb.InputError, match="0 cells have the id"):
        results.fit("xyz")
