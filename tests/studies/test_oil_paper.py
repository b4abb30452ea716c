"""What RDA can and cannot add to PCA, and regression against R."""

from dataclasses import replace

import numpy as np
import pytest

import chemobench as cb
from chemobench.report.blocks import Caution, Paragraph
from chemobench.report.outputs import study_blocks
from tests import synthetic
from tests.reference import expected, inputs


def tecator(target, rows=slice(None)):
    """With R's split. The target is named apart from `ref_fat`, which so stays in the block, as it does in R."""
    X, _, table = inputs("tecator")
    return cb.Dataset(
        X[rows],
        table[target].to_numpy(),
        reference=table[expected("rda")["y_columns"]],
        samples=[f"s{row:03}" for row in range(len(X))],
        held_out=np.isin(np.arange(len(X)), expected("rda")["test"]),
        duplicates="separate",
    )


@pytest.mark.parametrize("n_pcs", [3, 10])
@pytest.mark.parametrize(("reducer", "key"), [("pca", "pca"), ("rda", "rda_lc")])
def test_regression_matches_r(n_pcs, reducer, key):
    size = f"reducer.{'n_pcs' if reducer == 'rda' else 'n_components'}={n_pcs}"
    cell = synthetic.cell(tecator("ref_fat"), reducer=reducer, regressor="ols", validation="external", overrides=[size])
    known = expected("rda")[f"pcs{n_pcs}"]["split"]["models"][key]["lm"]
    predictions = cell.tables["predictions"]
    np.testing.assert_allclose(predictions["predicted"], known["pred"], 1e-6)
    errors = known["pred"] - predictions["true"]
    wanted = [known["R2"], known["RMSEP"], known["DRMSEP"], errors.mean(), predictions["true"].std() / known["RMSEP"]]
    assert [cell.metrics[name] for name in ("calibration/r2", "rmse", "drmsep", "bias", "rpd")] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("target", "model", "column"),
    [("class", {"classifier": "lda"}, "score/high"), ("ref_fat", {"regressor": "ols"}, "predicted")],
)
def test_three_rda_axes_from_three_pcs_predict_as_those_pcs_do(target, model, column):
    data = replace(tecator(target), held_out=None)
    overrides = ["reducer.n_pcs=3", "validation.repeats=10"]
    pca, rda = synthetic.sweep(data, reducer=["pca", "rda"], validation="holdout", overrides=overrides, **model).cells
    np.testing.assert_allclose(pca.tables["predictions"][column], rda.tables["predictions"][column], atol=1e-8)


def test_the_audit_exposes_reference_scores_when_the_spectra_are_shuffled():
    data = tecator("class", expected("rda_lc_vs_wa")["mismatch_order"])
    cell = synthetic.cell(data, reducer="rda", classifier="lda", validation="external", audit=True)
    known = expected("rda_lc_vs_wa")["three_refs_10pcs"]["models"]["rda_wa_mismatched_spectra"]["lda"]
    assert cell.metrics["balanced_accuracy"] < 0.62
    assert cell.metrics["audit/reference_scores/balanced_accuracy"] == known["test_accuracy"] == 1


def test_a_user_s_column_names_need_no_code():
    oils = cb.load("oils_simulated").take_variables(np.arange(500, 700, 4))
    names = {"adulterant": "Oil", "adulterant_pct": "Blend (%)"}
    own = cb.Dataset(oils.X, axis=oils.axis, reference=oils.reference, metadata=oils.metadata.rename(columns=names))
    overrides = ["dataset.target=Blend (%)", "dataset.roles=adulterant=Oil", "validation.repeats=2"]
    results = synthetic.sweep(
        own, experiment="adulteration", validation="holdout", classifier="lda", audit=False, overrides=overrides
    )
    assert results.table["status"].tolist() == ["ok"] * 30
    assert set(results.table["target"]) == {"100 - Blend (%)", "Oil", "Blend (%)"}
    found = study_blocks(results.record, results.cells)
    assert not [block for block in found if isinstance(block, Paragraph)]
    assert any("for each Oil, of its samples with the highest Blend (%)" in getattr(b, "caption", "") for b in found)


def blends(shared, **options):
    data = cb.load(shared / "data" / "external" / "evoo_blends.csv", **options)
    results = cb.benchmark(data, experiment="adulteration", permutations=0, jobs=1, track=False)
    return results, study_blocks(results.record, results.cells)


@pytest.mark.external
def test_on_the_real_blends_rda_beats_three_pcs_and_loses_to_its_fair_rivals(shared):
    results, found = blends(shared, where="adulterant_pct<=20")
    pca, rda, ten_pcs, shuffled, pls = (cell.metrics["rmse"] for cell in results.cells[:5])
    assert pls < ten_pcs < rda < pca < shuffled
    assert all(cell.status == "skipped" and "two independent" in cell.reason for cell in results.cells[5:])
    assert not [block for block in found if isinstance(block, Caution)]


@pytest.mark.external
def test_the_pure_adulterants_of_the_real_blends_carry_r2(shared):
    [caution] = [block for block in blends(shared)[1] if isinstance(block, Caution)]
    assert "without the 6 samples at 0" in caution.text
