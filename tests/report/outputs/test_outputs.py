import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer
from typer.testing import CliRunner

import chemobench as cb
from chemobench.api import checked_plan
from chemobench.cli.main import app
from chemobench.errors import InputError
from chemobench.report import style
from chemobench.report.blocks import Caution, Figure, Heading, Paragraph, Table
from chemobench.report.outputs import study_blocks
from chemobench.report.outputs.kinds import KINDS
from chemobench.report.outputs.screening import vif_band
from chemobench.report.tables import columns
from tests import synthetic

REPEATED = {"validation": "holdout", "overrides": ["validation.repeats=6"]}


def blocks(data, only=object, **config):
    results = synthetic.sweep(data, **config)
    assert "failed" not in {cell.status for cell in results.cells}
    return [block for block in study_blocks(results.record, results.cells) if isinstance(block, only)]


def texts(found):
    return " ".join(block.text for block in found if isinstance(block, Paragraph | Caution))


def awkward():
    """Gaps, a censored variable, a constant one, replicates, and labels that look like markup."""
    data = synthetic.dataset("grouped")
    X, censored = np.column_stack([data.X, np.ones(len(data.X))]), np.zeros((len(data.X), 7), bool)
    X[:3, 0] = X[5:9, 1] = np.nan
    censored[5:9, 1] = True
    labels = np.array(["$a_1$", "_b", "Variable"])[data.y]
    return cb.Dataset(X, labels, groups=data.groups, reference=data.reference, censored=censored)


def spectra():
    data = synthetic.dataset("wide")
    level = np.arange(24) // 4 * 2.0
    return replace(data, X=data.X + 5 * level[:, None], y=level, axis=np.arange(60.0), axis_unit="cm-1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "config"),
    [
        (awkward, {"classifier": ["lda", "plsda"], "selector": "anova", **REPEATED}),
        (spectra, {"regressor": ["ols", "pls"], "preprocess": "savgol1", **REPEATED}),
        (lambda: synthetic.dataset("tall", p=4), {"classifier": "knn"}),
    ],
)
def test_every_kind_draws_or_says_why_not(data, config):
    found = blocks(data(), outputs=list(KINDS), reducer=["pca", "rda"], permutations=9, importance=2, **config)
    kinds = "".join("H" if isinstance(block, Heading) else "-" for block in found)
    assert re.fullmatch(f"(H-+){{{len(KINDS)}}}", kinds)
    assert "Error" not in texts(found)
    for block in found:
        if isinstance(block, Figure):
            assert style.render(block, dpi=40)["png"].startswith(b"\x89PNG")
        elif isinstance(block, Table):
            assert all(column.texts for column in columns(block))


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("screning", "Did you mean 'screening'"),
        ({"top": 3}, "needs a `kind`"),
        ({"kind": "rda", "color": "oil"}, "Did you mean 'colour'"),
        ({"kind": "screening", "alpha": 5}, "between 0 and 1"),
        ({"kind": "screening", "top": "all"}, "whole number"),
    ],
)
def test_a_mistake_in_an_output_stops_the_plan(output, message):
    with pytest.raises(InputError, match=message):
        checked_plan({"outputs": [output]})


def test_a_dry_run_checks_the_outputs():
    result = CliRunner().invoke(app, ["run", "outputs=screening,pca_bipot", "--dry-run"])
    assert "Did you mean 'pca_biplot'" in result.output + str(result.exception)


def test_the_command_line_replaces_a_study_s_outputs():
    def outputs(text):
        return checked_plan({}, ["experiment=origin", f"outputs={text}"]).experiment.outputs

    assert outputs("none") == []
    assert outputs("scores,{kind:screening,top:0}") == [{"kind": "scores"}, {"kind": "screening", "top": 0}]


def test_only_what_is_asked_for_is_computed_and_only_once():
    data = synthetic.dataset()
    assert not synthetic.sweep(data, outputs="scores").record.tables
    results = synthetic.sweep(data, classifier=["lda", "knn"], outputs=["pca_variance", "pca_biplot"])
    [(digest, tables)] = results.record.tables.items()
    assert digest == results.cells[0].info.data_digest
    assert len({name.split()[0] for name in tables}) == 1


def test_pca_follows_the_selected_cell_s_steps():
    data = synthetic.dataset()
    outputs = [{"kind": "pca_variance", "scale": scale} for scale in ("autoscale", "center")]
    found = blocks(data, Table, scale=["center", "autoscale"], outputs=outputs)
    for table, matrix in zip(found, (np.corrcoef(data.X.T), np.cov(data.X.T)), strict=True):
        np.testing.assert_allclose(table.frame["Eigenvalue"], np.linalg.eigvalsh(matrix)[::-1])


def test_an_output_that_cannot_be_made_says_why():
    outputs = ["rda", "spectra", "predicted", "pls_fit", {"kind": "scores", "part": "two"}]
    found = blocks(cb.load("wine"), Paragraph, classifier="lda", outputs=outputs)
    reasons = ["reference chemistry", "positions on an axis", "for regression", "PLS model", "part two"]
    assert all(reason in block.text for reason, block in zip(reasons, found, strict=True))


def test_a_step_that_fails_costs_only_the_outputs_that_need_it():
    broken = FunctionTransformer(lambda X: X["no such column"])
    results = synthetic.sweep(synthetic.dataset(), preprocess=[broken, "none"], outputs=["pca_variance", "scores"])
    found = study_blocks(results.record, results.cells)
    assert [type(block) for block in found] == [Heading, Paragraph, Heading, Figure]
    assert "IndexError" in texts(found)


def test_spectra_are_means_of_ranges_of_a_numeric_target():
    data = replace(spectra(), y=np.arange(24.0) ** 2)
    [tables] = synthetic.sweep(data, outputs="spectra").record.tables.values()
    measured = next(table for name, table in tables.items() if name.endswith("measured"))
    assert list(dict.fromkeys(measured["label"]))[:3] == ["0 to 16", "25 to 81", "100 to 169"]
    np.testing.assert_allclose(measured[measured["label"] == "25 to 81"]["value"], data.X[5:10].mean(axis=0))


def test_screening_names_what_it_treated_differently():
    data = awkward()
    found = blocks(replace(data, X=data.X * [1, 1, -1, 1, 1, 1, 1]), outputs="screening")
    for said in ("at or below zero: x3.", "half the smallest in x2.", "to test: x7.", "count once"):
        assert said in texts(found)
    tests = next(block for block in found if isinstance(block, Table)).frame
    assert len(tests) == 7
    assert tests["", "n"].max() == 27


def test_the_three_bands_of_vif():
    assert vif_band(np.array([1.9, 2.1, 4.9, 5.1, np.inf, np.nan])).tolist() == [
        *["none", "low", "low", "high", "high", ""]
    ]


def test_reducer_tables_give_each_difference_its_direction():
    sets = [replace(synthetic.dataset("grouped", seed), name=f"oil {seed}") for seed in (1, 2)]
    config = {"reducer": ["pca", "rda"], "classifier": ["lda", "knn"], "outputs": "reducer_tables", **REPEATED}
    table = blocks(sets, Table, **config)[3]
    kappa = synthetic.sweep(sets, **config).table.set_index(["dataset", "reducer", "model"])["kappa"]
    assert table.title == "Kappa for validation: oil, y"
    for seed in "12":
        pca, rda = (100 * kappa[f"oil {seed}"][reducer][["lda", "knn"]].to_numpy() for reducer in ("pca", "rda"))
        np.testing.assert_allclose(table.frame[seed][["PCA", "RDA"]].T, [pca, rda])
        assert table.frame[seed, "Dif"].tolist() == np.select([rda > pca, rda < pca], ["↑", "↓"], "↔").tolist()


def test_rivals_are_paired_with_the_named_reducer():
    config = {"reducer": ["pca", "rda"], "classifier": "lda", "outputs": "rivals", **REPEATED}
    [table] = blocks(synthetic.dataset("wide", signal=0.3), Table, **config)
    pca, rda = (c.tables["splits"] for c in synthetic.sweep(synthetic.dataset("wide", signal=0.3), **config).cells)
    gaps = pca["balanced_accuracy"] - rda["balanced_accuracy"]
    half = 2.5705818 * np.sqrt(gaps.var() * (1 / 6 + pca["n_test"].mean() / pca["n_train"].mean()))
    assert table.frame.loc[1, ["Difference", "CI high"]].tolist() == pytest.approx([gaps.mean(), gaps.mean() + half])


def test_the_audit_is_shown_unasked():
    config = {"selector": "anova", "classifier": "lda", "audit": True}
    [table] = blocks(synthetic.dataset("grouped", signal=0.2), Table, **config)
    metrics = synthetic.cell(synthetic.dataset("grouped", signal=0.2), **config).metrics
    assert table.frame["Fitted on all rows", "Gap"][0] == metrics["audit/all_rows/gap"]
    assert table.frame["Replicates apart", "Gap"][0] == metrics["audit/split_replicates/gap"]


def batched(class_effect, batch_effect):
    """Four years, each mostly of one class."""
    random, year = np.random.default_rng(0), np.repeat(np.arange(4), 25)
    y = (year % 2) ^ (np.arange(100) % 25 < 4)
    X = random.normal(size=(100, 5)) + batch_effect * np.eye(5)[year] + class_effect * np.outer(y, np.eye(5)[4])
    return cb.load(pd.DataFrame(X, columns=list("abcde")).assign(y=y, year=year), target="y", batch="year")


def test_a_confounding_batch_is_cautioned_against():
    found = blocks(batched(0, 6), classifier="lda")
    assert "Expect the second figure for a new year" in texts(found)
    assert "tell year better than y" in texts(found)
    counts = next(block for block in found if isinstance(block, Table)).frame["year"]
    assert counts.to_numpy().tolist() == [[21, 4, 21, 4], [4, 21, 4, 21]]


def test_a_harmless_batch_is_shown_without_caution():
    found = blocks(batched(6, 0), classifier="lda")
    assert [type(block) for block in found] == [Heading, Table, Table]


def test_extreme_levels_are_cautioned_against_unasked():
    random = np.random.default_rng(0)
    level = np.r_[np.tile([0.0, 1, 2, 4], 10), [100] * 4]
    data = cb.Dataset(level[:, None] + random.normal(0, 6, (44, 2)), level)
    assert "without the 4 samples at 100" in texts(blocks(data, regressor="ols"))
    assert not blocks(data.take(level < 100), regressor="ols")


def test_the_manual_lists_every_kind_and_option():
    rows = (Path(__file__).parents[3] / "docs" / "outputs.md").read_text(encoding="utf-8").splitlines()
    for name, kind in KINDS.items():
        [row] = [row for row in rows if row.startswith(f"| `{name}` |")]
        assert re.findall(r"`(\w+): ", row.split("|")[-2]) == list(kind.defaults)
