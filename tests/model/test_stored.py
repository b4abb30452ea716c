"""What earlier versions stored still opens, reports and predicts. tests/fixtures/stored/make.py made it."""

import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import chemobench as cb
from chemobench.cli.report import report
from chemobench.tracking.store import Store

STORED = Path(__file__).parents[1] / "fixtures" / "stored"


def named(path):
    return f"{path.parent.name}/{path.name}"


def assert_predicts(model, file):
    found = model.predict(cb.load(model.about["dataset"]).X[::20] * 1.01)
    pd.testing.assert_frame_equal(found, pd.read_csv(file, dtype={"sample": str}), check_dtype=False, rtol=1e-6)


@pytest.mark.parametrize("file", sorted(STORED.glob("*/*.skops")), ids=named)
def test_a_model_predicts_what_it_did(file):
    assert_predicts(cb.load_model(file), file.with_suffix(".csv"))


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(STORED.glob("*/mlruns.zip")), ids=named)
def test_a_store_is_opened_reported_on_and_fitted_from(file, tmp_path):
    with zipfile.ZipFile(file) as archive:
        archive.extractall(tmp_path)
    cells = Store(tmp_path / "mlruns", create=False).load("stored")
    assert sorted((cell.info.task, cell.status) for cell in cells) == [
        ("class_modelling", "ok"),
        ("class_modelling", "skipped"),
        ("classification", "ok"),
        ("classification", "ok"),
        ("regression", "ok"),
    ]
    [pls] = [cell for cell in cells if cell.info.task == "regression"]
    errors = pls.tables["predictions"].eval("(true - predicted) ** 2").groupby(pls.tables["predictions"]["split"])
    assert pls.metrics["rmse"] == pytest.approx((errors.mean() ** 0.5).mean())
    report(store=str(tmp_path / "mlruns"), out=tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text()
    assert all(text in page for text in ("wine", "tecator", "needs a spectrum"))
    model = cb.fit(pls.run_id, tmp_path / "model.skops", store=tmp_path / "mlruns")
    assert_predicts(model, file.with_name("pls.csv"))


def test_the_fixtures_are_small_and_name_no_machine():
    archives = [*STORED.glob("*/*.zip"), *STORED.glob("*/*.skops")]
    assert len(archives) >= 4
    for file in archives:
        assert file.stat().st_size < 300_000
        with zipfile.ZipFile(file) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert not re.search(rb"/(home|Users|root|work)/|site-packages|/tmp/(?!fixture/)", content)
