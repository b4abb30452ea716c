"""The report on real sweeps."""

import numpy as np
import pandas as pd
import pytest
import typer
from scipy import stats
from typer.testing import CliRunner

import chemobench as cb
from chemobench.cli.report import report
from chemobench.errors import InputError
from chemobench.report.build import report_files
from chemobench.report.experiment import experiment_yaml
from chemobench.report.findings import find
from chemobench.report.verdict import verdict

QUICK = {"permutations": 0, "importance": 0, "jobs": 1, "figures": "none"}


def run_report(*arguments):
    app = typer.Typer()
    app.command()(report)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.slow
def test_sweeps_from_different_times_combine_from_the_store_alone(tmp_path):
    store, out = tmp_path / "mlruns", tmp_path / "out"
    common = {**QUICK, "store": store, "overrides": ["validation.repeats=10"]}
    first = cb.benchmark("wine", classifier="lda", name="monday", **common)
    second = cb.benchmark("wine", classifier=["knn", "lda"], name="friday", **common)
    run_report("monday", "friday", "--store", store, "--out", out, "--metric", "accuracy")

    (row,) = pd.read_csv(out / "comparisons.csv", dtype={"cell_a": str, "cell_b": str}).itertuples()
    predictions = pd.concat([first.predictions, second.predictions]).astype({"true": str, "predicted": str})
    accuracy = predictions.assign(right=predictions["true"] == predictions["predicted"])
    by_split = accuracy.groupby(["cell", "split"])["right"].mean()
    gains = by_split[row.cell_a] - by_split[row.cell_b]
    n_test = len(first.predictions) / 10
    t = gains.mean() / np.sqrt(gains.var() * (1 / 10 + n_test / (178 - n_test)))
    assert [row.difference, row.p] == pytest.approx([gains.mean(), 2 * stats.t.sf(abs(t), 9)])

    run_report("--store", store, "--out", out)
    assert "<h1>friday</h1>" in (out / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="Did you mean 'monday'"):
        run_report("mondy", "--store", store, "--out", out)


def test_the_audit_is_shown_once_and_enters_no_ranking():
    noise = cb.Dataset(np.random.default_rng(0).normal(size=(24, 200)), np.resize(["a", "b"], 24))
    common = {**QUICK, "selector": "anova", "classifier": ["lda", "knn"], "validation": "loo", "track": False}
    plain, audited = (cb.benchmark(noise, audit=audit, **common) for audit in (False, True))
    page = report_files(audited.cells, [audited.record] * 2, exports=False)["report.html"].decode()
    assert page.count("<h3>Audit of shortcuts</h3>") == 1
    assert verdict(find(audited.cells, None)[0]) == verdict(find(plain.cells, None)[0])


def test_the_experiment_file_repeats_exactly_the_cells(tmp_path):
    common = {**QUICK, "track": False, "seed": 7}
    grid = ["reducer.n_components=2,3", "classifier.n_components=auto", "validation.repeats=3"]
    wide = cb.benchmark(
        ["wine", "olive_italy"], reducer=["none", "pca"], classifier=["lda", "plsda"], overrides=grid, **common
    )
    chain = cb.benchmark("wine", selector="anova+vif", classifier="lda", validation="venetian_blinds", **common)
    cells = [*wide.cells[1:], *chain.cells]  # no longer a full grid
    path = tmp_path / "experiment.yaml"
    path.write_bytes(experiment_yaml(cells, []))
    again = cb.benchmark(experiment=path, track=False, jobs=1)
    scores = [{c.info.id: c.metrics["accuracy"] for c in some} for some in (cells, again.cells)]
    assert scores[0] == scores[1]


def test_the_command_given_for_leave_one_out_tests_the_same_pipelines(tmp_path):
    results = cb.benchmark("wine", classifier=["lda", "knn"], validation="loo", track=False, **QUICK)
    path = tmp_path / "experiment.yaml"
    path.write_bytes(experiment_yaml(results.cells, [results.record]))
    again = cb.benchmark(experiment=path, overrides=["validation=holdout"], track=False, jobs=1)
    assert [(c.info.axes["model"], c.info.scheme) for c in again.cells] == [("lda", "repeated"), ("knn", "repeated")]
