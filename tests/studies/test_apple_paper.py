"""The printed tables of the apple paper, and what its study must find where the truth is known."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import chemobench as cb
from chemobench.data.simulated import APPLE_COUNTRY_MARKERS, APPLE_MARKERS
from chemobench.report.blocks import Caution, Paragraph, Table
from chemobench.report.outputs import study_blocks
from chemobench.report.wording import number
from tests import synthetic
from tests.reference import expected

PRINTED = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "detection_prevalence": "Detection prevalence",
    "balanced_accuracy": "Balanced accuracy",
}


class FirstColumn(ClassifierMixin, BaseEstimator):
    """Predicts what the first variable says, so that a known confusion table can pass through a sweep."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, 0].astype(int)


def table_from(counts, levels):
    """The report's table for predictions with these predicted-by-true counts."""
    predicted, true = np.repeat(np.indices(np.shape(counts)).reshape(2, -1), np.ravel(counts), axis=1)
    data = cb.Dataset(np.column_stack([predicted, np.arange(28)]), np.array([f"{k} {levels[k]}" for k in true]))
    results = synthetic.sweep(data, scale="none", classifier=FirstColumn(), outputs="class_metrics")
    return study_blocks(results.record, results.cells)[1].frame


@pytest.mark.parametrize("model", ["LDA", "LDAsub"])
def test_table_1_follows_from_its_confusion_table(model):
    known = expected("paper_a_tables")["table1"][model]
    found = table_from(known["caret"]["table_pred_by_true"], ["CZ", "PL"]).set_index("Metric").iloc[:, 0]
    for key, title in {**PRINTED, "kappa": "Kappa"}.items():
        assert round(found[title], 3) == known["printed"][key]
    assert found["p-value"] == known["printed"]["p"]


@pytest.mark.parametrize("model", ["LDA", "LDAsub"])
def test_table_3_follows_from_each_possible_confusion_table(model):
    tables = expected("paper_a_tables")["table3"]
    printed = {key: np.array(value) for key, value in tables[model]["printed"].items()}
    if model == "LDA":
        printed["balanced_accuracy"][0] = 0.779  # it is 0.77949, and the paper prints 0.780
    for counts in tables[model]["all_tables"]:
        found = table_from(counts, tables["levels"])
        for key, title in PRINTED.items():
            assert found[title].round(3).tolist() == printed[key].tolist()
        assert round(found["Kappa"][0], 3) == printed["kappa"]
        assert number(found["p-value"][0], "p") == str(printed["p"])


def test_selection_on_noise_scores_near_chance_and_the_audit_shows_the_gap():
    random, y = np.random.default_rng(0), np.arange(28) % 2
    noise = [cb.Dataset(random.normal(size=(28, 19)), y, name=f"noise {k}") for k in range(40)]
    table = synthetic.sweep(noise, selector="anova", classifier="lda", audit=True, overrides=["selector.k=3"]).table
    assert table["balanced_accuracy"].mean() == pytest.approx(0.5, abs=0.06)
    assert table["audit/all_rows/gap"].mean() > 0.12


def tables(results, name):
    found = study_blocks(results.record, results.cells)
    return [block.frame for block in found if isinstance(block, Table) and block.name.startswith(name)]


def test_the_planted_markers_rank_first():
    results = cb.benchmark(experiment="origin", validation="loo", permutations=0, jobs=1, track=False)
    planted = (set(APPLE_COUNTRY_MARKERS), set(APPLE_MARKERS))
    for markers, screening, importance in zip(
        planted, tables(results, "screening"), tables(results, "importance"), strict=True
    ):
        for ranking in (screening[""], importance["LDA, PI"], importance["PLS-DA, VIP"]):
            assert set(ranking["Variable"][: len(markers)]) == markers


@pytest.mark.external
@pytest.mark.slow
def test_the_slovenian_apples_tell_the_year_better_than_the_origin(shared):
    path = shared / "data" / "external" / "slovenia_apple_elements.csv"
    data = cb.load(path, target="origin", relabel="Test SLO=Authentic SLO", batch="year")
    results = cb.benchmark(data, experiment="origin", permutations=99, jobs=1, track=False)
    table = results.table[results.table["validation"] == "holdout"]
    assert table["status"].tolist() == ["ok"] * 4
    assert (table["batch/predicted/balanced_accuracy"] > table["balanced_accuracy"]).all()
    found = study_blocks(results.record, results.cells)
    assert any("tell year better than origin" in block.text for block in found if isinstance(block, Caution))
    said = " ".join(block.text for block in found if isinstance(block, Paragraph))
    assert "at or below zero: 18O and 13C" in said
    assert "Not shown" not in said
