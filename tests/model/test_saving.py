import io
import json
import pickle
import zipfile
from dataclasses import is_dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.preprocessing import FunctionTransformer

import chemobench as cb
from chemobench.model import saving
from chemobench.sweep.catalog import MODEL_AXES, STEP_AXES, Catalog
from tests import synthetic
from tests.model.test_fitted import QUICK, fitted

OPTIONS = [(axis, name) for axis in (*STEP_AXES, *MODEL_AXES) for name in Catalog().files(axis)]


@cache
def spectra(numeric=False):
    data = synthetic.dataset("tall", sizes=(30, 28, 32), p=16, axis=1100.0 + 2 * np.arange(16))
    data = replace(data, X=data.X + 200)
    return replace(data, y=data.X[:, 0] + data.X[:, 5]) if numeric else data


@pytest.fixture(scope="module")
def model():
    return fitted(spectra(), classifier="lda")


@pytest.mark.parametrize(("axis", "name"), OPTIONS)
def test_every_option_predicts_the_same_from_its_file(axis, name, tmp_path):
    data = spectra(axis == "regressor")
    results = synthetic.sweep(data, **{axis: name}, validation="holdout", overrides=["validation.repeats=1"])
    model, new = results.fit(results.cells[0].info.id), data.X[:9] * 1.001
    model.save(tmp_path / "model.skops")
    found = cb.load_model(tmp_path / "model.skops").predict(new)
    pd.testing.assert_frame_equal(found, model.predict(new), rtol=1e-12)
    # A sample's result does not depend on the others in its file.
    pd.testing.assert_frame_equal(model.predict(new[:1]), found[:1], rtol=1e-6)


def test_records_have_names_of_their_own():
    names = [kind.__name__ for kind in saving.own_classes() if is_dataclass(kind)]
    assert sorted(names) == sorted(set(names))


def test_a_linear_model_holds_no_training_rows():
    data = synthetic.dataset("wide", sizes=(150, 150), p=400)
    model = fitted(data, reducer="pca", selector="anova", classifier="plsda")
    assert len(saving.dumps(model, bool)) < data.X.nbytes / 10


class Bomb:
    """Notes that it was built."""

    built = False

    def __setstate__(self, state):
        Bomb.built = True


def test_a_foreign_type_is_never_built(model, tmp_path):
    bomb = Bomb()
    bomb.armed = True
    (tmp_path / "m").write_bytes(skops.io.dumps({"format": 1, "chemobench.model": bomb}))
    (tmp_path / "p").write_bytes(pickle.dumps(bomb))
    with pytest.raises(cb.InputError, match=r"--trust \S*test_saving.Bomb$"):
        cb.load_model(tmp_path / "m")
    with pytest.raises(cb.InputError, match="is a pickle"):
        cb.load_model(tmp_path / "p")
    assert not Bomb.built
    with pytest.raises(cb.InputError, match="holds no model"):
        cb.load_model(tmp_path / "m", trust=[Bomb])
    assert Bomb.built


def test_other_files_get_one_line(model, tmp_path):
    content, archive = saving.dumps(model, bool), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("schema.json", json.dumps([1]))
    for junk in (b"", b"a,b\n1,2\n", content[:999], archive.getvalue(), skops.io.dumps(np.eye(2))):
        (tmp_path / "m").write_bytes(junk)
        with pytest.raises(cb.InputError, match=r"^m is damaged, or is no model"):
            cb.load_model(tmp_path / "m")
    with pytest.raises(cb.InputError, match="Cannot read the model"):
        cb.load_model(tmp_path / "absent")


def test_a_newer_format_is_refused(model, tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(saving, "FORMAT", saving.FORMAT + 1)
        model.save(tmp_path / "m")
    with pytest.raises(cb.InputError, match="Upgrade chemobench"):
        cb.load_model(tmp_path / "m")


def test_code_that_reads_the_state_differently_is_noticed(model, tmp_path, monkeypatch):
    model.save(tmp_path / "m")
    monkeypatch.setattr("chemobench.methods.scaling.Scaling.__call__", lambda self, X: X)
    with pytest.raises(cb.InputError, match="no longer predicts what it did"):
        cb.load_model(tmp_path / "m")


def test_a_lambda_is_refused_when_saving_and_the_old_file_stays(tmp_path):
    (tmp_path / "m").write_text("old")
    model = synthetic.sweep(spectra(), preprocess=FunctionTransformer(lambda X: X**2), **QUICK).fit()
    with pytest.raises(cb.InputError, match="cannot be saved"):
        model.save(tmp_path / "m")
    assert (tmp_path / "m").read_text() == "old"
