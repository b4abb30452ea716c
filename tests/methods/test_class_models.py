"""SIMCA and DD-SIMCA against mdatools, and class modelling from the sweep to the report."""

from dataclasses import replace

import numpy as np
import pytest

import chemobench as cb
from chemobench import methods
from chemobench.evaluation import splits
from tests import plain, reference, synthetic

WINE = cb.load("wine")
MODELS = {"jm": methods.SIMCA(), "ddmoments": methods.DDSIMCA(), "ddrobust": methods.DDSIMCA(estimates="robust")}
FEW = {"validation": "holdout", "validation.repeats": 4}


def check_against_mdatools(X, expected, limits):
    model = MODELS[limits].set_params(n_components=expected["ncomp"]).fit(X[expected["train"]])
    np.testing.assert_allclose(model.distances(X), [expected["T2"], expected["Q"]], rtol=1e-8)
    wanted = [expected[limits][name]["extreme"] for name in ("T2_limits", "Q_limits")]
    np.testing.assert_allclose([model.t2_limit_, model.q_limit_], wanted, rtol=1e-8)
    np.testing.assert_array_equal(model.predict(X) == 1, expected[limits]["accepted"])


@pytest.mark.parametrize("limits", MODELS)
def test_distances_limits_and_decisions_match_mdatools(limits):
    X, expected = reference.inputs("oil")[0], reference.expected("simca_mdatools")["oil"]
    check_against_mdatools(plain.autoscale(X[expected["train"]], X)[1], expected, limits)


@pytest.mark.external
@pytest.mark.parametrize("limits", MODELS)
def test_wide_data_match_mdatools(limits, shared):
    folder = shared / "reference"
    expected = reference.expected("simca_mdatools", folder)["mayonnaise"]
    X = reference.inputs("mayonnaise", folder)[0][:, -351:]
    check_against_mdatools(X, expected, limits)


def test_the_detector_learns_its_target_class_alone():
    own = WINE.y == WINE.y[0]
    named = methods.DDSIMCA(target_class=WINE.y[0]).fit(WINE.X, WINE.y)
    np.testing.assert_array_equal(named.score_samples(WINE.X), methods.DDSIMCA().fit(WINE.X[own]).score_samples(WINE.X))


def test_ddsimca_keeps_its_promise_on_normal_data():
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 10)) * [9, 5, 1, 1, 1, 1, 1, 1, 1, 1]
    assert (methods.DDSIMCA().fit(X[:2000]).predict(X[2000:]) == 1).mean() == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("name", ["simca", "ddsimca"])
def test_a_sweep_scales_and_fits_each_class_on_its_own_training_rows(name):
    data = synthetic.dataset("grouped", signal=2)
    result = synthetic.cell(data, classifier=name, **FEW)
    wanted = []
    for test in synthetic.held_out(result):
        train = ~np.isin(np.arange(len(data.y)), test)
        own = [plain.autoscale(data.X[train & (data.y == k)], data.X[test]) for k in range(3)]
        wanted.append(np.transpose([getattr(methods, name.upper())().fit(a).decision_function(b) for a, b in own]))
    np.testing.assert_allclose(synthetic.scores(result), np.concatenate(wanted), rtol=1e-7)
    table, accepts = result.tables["predictions"], (np.concatenate(wanted) >= 0).sum(axis=1)
    np.testing.assert_array_equal(table["predicted"] == "(none)", accepts == 0)
    np.testing.assert_array_equal(table["predicted"] == "(several)", accepts > 1)


def test_metrics_count_acceptances():
    result = synthetic.cell(WINE, classifier="ddsimca", **{"classifier.target_class": WINE.y[70]})
    table, own = result.tables["predictions"], str(WINE.y[70])
    accepted = table[f"score/{own}"] >= 0
    sensitivity = accepted[table["true"] == own].mean()
    assert result.metrics["sensitivity"] == pytest.approx(sensitivity)
    for other in set(table["true"]) - {own}:
        assert result.metrics[f"specificity/{own}/{other}"] == pytest.approx(
            1 - accepted[table["true"] == other].mean()
        )
    assert result.metrics["efficiency"] == pytest.approx(np.sqrt(sensitivity * result.metrics["specificity"]))
    assert result.metrics["permutations"] == 0
    plot = result.tables["acceptance"]
    np.testing.assert_array_equal(plot["accepted"], plot["t2"] + plot["q"] <= 1)


@pytest.mark.parametrize("name", ["simca", "ddsimca"])
@pytest.mark.parametrize("validation", [FEW, {}], ids=["splits", "loo"])
def test_foreign_rows_change_no_model_tuned_or_not(name, validation):
    data = synthetic.dataset("wide", sizes=(14, 6), axis=np.arange(60))
    X = np.where(data.y[:, None] == 0, data.X, data.X[:, ::-1] * 3)
    config = {"classifier": name, "classifier.target_class": "0", "classifier.n_components": [2, "auto"]}
    sweeps = [synthetic.sweep(one, preprocess="msc", **config, **validation) for one in (data, replace(data, X=X))]
    for before, after in zip(*(sweep.cells for sweep in sweeps), strict=True):
        own = before.tables["predictions"]["true"] == "0"
        np.testing.assert_allclose(synthetic.scores(after)[own], synthetic.scores(before)[own], rtol=1e-7)
        assert not np.allclose(synthetic.scores(after)[~own], synthetic.scores(before)[~own])
    assert before.tables["tuning"].equals(after.tables["tuning"])


def test_tuning_takes_the_most_complex_model_whose_sensitivity_is_closest():
    data = synthetic.dataset(sizes=(60, 20), p=14)
    result = synthetic.cell(data, classifier="ddsimca", **FEW, **{"classifier.n_components": "auto"})
    chosen = result.tables["tuning"].query("model == '0'")["classifier.n_components"]
    for test, count in zip(synthetic.held_out(result), chosen, strict=True):
        inner = splits.inner((data.y == 0) & ~np.isin(np.arange(80), test), np.arange(80), 5, 42)
        parts = [
            plain.autoscale(data.X[a], data.X[b[c]])
            for a, b, c in zip(inner.train, inner.test, inner.valid, strict=True)
        ]
        gaps = {
            k: abs(np.mean(np.concatenate([methods.DDSIMCA(k).fit(a).predict(b) for a, b in parts]) == 1) - 0.95)
            for k in range(10, 0, -1)
        }
        assert count == min(gaps, key=gaps.get)


@pytest.mark.parametrize("name", ["simca", "ddsimca"])
@pytest.mark.parametrize("components", [2, "auto"])
def test_a_class_of_two_rows_accepts_nothing_and_says_so(name, components, tmp_path):
    data = synthetic.dataset("unbalanced")
    results = synthetic.sweep(data, classifier=name, **FEW, **{"classifier.n_components": components})
    [result] = results.cells
    assert result.status == "ok", result.traceback or result.reason
    assert (result.metrics["sensitivity/3"], result.metrics["specificity/3"]) == (0, 1)
    assert result.metrics["sensitivity/0"] > 0
    assert not np.isnan(synthetic.scores(result)).any()
    assert any("accepted nothing" in note for note in result.notes)
    assert any("capped" in note for note in result.notes)
    if components == 2 and name == "ddsimca":
        assert "Acceptance plot" in results.report(tmp_path).read_text()


@pytest.mark.parametrize("scale", ["autoscale", "center", "none"])
def test_a_marker_that_the_class_never_shows_rejects_a_sample(scale):
    random, y = np.random.default_rng(0), np.arange(80) % 2
    data = cb.Dataset(np.column_stack([random.normal(size=(80, 5)), 20 * y]) / 1000, y)
    metrics = synthetic.cell(data, scale=scale, classifier="ddsimca", **FEW).metrics
    assert metrics["specificity"] == 1
    assert metrics["sensitivity"] > 0.7


def test_a_step_that_uses_labels_cannot_come_before_a_class_model():
    [result] = synthetic.sweep(WINE, selector="vip", classifier="ddsimca").cells
    assert result.status == "skipped"


@pytest.mark.external
def test_strawberry_purees(shared):
    data = cb.load(shared / "data/external/strawberry_puree_ftir.csv.gz", target="label")
    config = {"classifier.target_class": "Strawberry", "classifier.n_components": "auto"}
    metrics = synthetic.cell(data, classifier="ddsimca", **FEW, **config).metrics
    assert metrics["sensitivity"] == pytest.approx(0.95, abs=0.05)
    assert metrics["specificity"] > 0.5
