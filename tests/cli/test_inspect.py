import shlex
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from sklearn.decomposition import PCA
from typer.testing import CliRunner

from chemobench.cli.data_flags import flag_for, with_data_flags
from chemobench.cli.inspect import inspect
from chemobench.data.dataset import Dataset
from chemobench.data.options import ReadOptions
from chemobench.errors import InputError
from chemobench.stats.outliers import find_outliers

CASES = Path(__file__).parents[1] / "fixtures" / "cases"


def call(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": "300"}, catch_exceptions=False).output


def test_every_option_is_a_flag_and_only_given_ones_arrive():
    seen = []

    @with_data_flags
    def command(*, data_options: dict) -> None:
        seen.append(data_options)

    call(command, "--target", "a", "--target", "b", "--role", "x=Y", "--average", "--max-censored", "0")
    assert seen == [{"target": ["a", "b"], "roles": ["x=Y"], "average": True, "max_censored": "0"}]
    manual = (CASES.parents[2] / "docs" / "data.md").read_text("utf-8")
    assert [option.name for option in fields(ReadOptions) if f"`{flag_for(option.name)}" not in manual] == []


def test_roles_and_the_next_command():
    path = CASES / "numeric-metadata.csv"
    output = call(inspect, path, "--where", "Year>=2019")
    for part in ("24 rows × 5 variables", "named by 'Sample'", "Region (3 values)", "No. (running number)"):
        assert part in output
    command = shlex.split(output.partition("Next: ")[2])
    assert command[3:] == ["--data", str(path), "--where", "Year>=2019", "--target", "Region"]


@pytest.mark.parametrize(
    ("file", "target", "expected"),
    [
        ("below-detection-limit.csv", "Region", "4 as text"),
        ("one-member-class.csv", "Region", "Slezsko: a class of one group"),
        ("constant-columns.csv", "Region", "Constant: Pb"),
        ("replicates-of-noise.csv", "Class", "20 of 3 rows"),
    ],
)
def test_findings(file, target, expected):
    assert expected in call(inspect, CASES / file, "--target", target)


def test_plots_name_an_outlier_and_leave_it_in(tmp_path):
    text = (CASES / "clean.csv").read_text("utf-8").replace("Morava", "[/b]$\\x$").replace("2.718", "271.8")
    (tmp_path / "t.csv").write_text(text, "utf-8")
    output = call(inspect, tmp_path / "t.csv", "--target", "Region", "--out", tmp_path / "plots")
    assert "[/b]$\\x$ (6)" in output
    assert "limit of T² or Q: A06" in output
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == ["outliers.png", "variables.png"]


def test_one_spectrum_is_plotted_without_a_pca(tmp_path):
    (tmp_path / "t.csv").write_text("id,400,402,404,406,408\na,1,2,3,2,1.5\n")
    assert "at least four rows" in call(inspect, tmp_path / "t.csv", "--out", tmp_path)
    assert (tmp_path / "spectra.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="Cannot write"):
        call(inspect, tmp_path / "t.csv", "--out", tmp_path / "t.csv")


def test_outlier_statistics_and_their_false_alarms():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3)) @ rng.normal(size=(3, 30)) + rng.normal(0, 0.2, (6000, 30))
    found = find_outliers(Dataset(X, axis=np.arange(30)))
    peer = PCA(3).fit(X)
    scores = peer.transform(X)
    np.testing.assert_allclose(found.t2, (scores**2 / peer.explained_variance_).sum(axis=1))
    np.testing.assert_allclose(found.q, ((X - peer.inverse_transform(scores)) ** 2).sum(axis=1))
    assert np.mean(found.t2 > found.t2_limit) == pytest.approx(0.01, abs=0.004)
    assert np.mean(found.q > found.q_limit) == pytest.approx(0.01, abs=0.004)


def spectra(path, **columns):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 6)), columns=range(400, 412, 2))
    table.assign(sample=[f"s{i}" for i in range(24)], **columns).to_csv(path, index=False)
    return path


def test_the_suggested_target_can_be_validated(tmp_path):
    oils = np.arange(24) // 3
    brand, status = np.array(list("abcdefgh"))[oils], np.where(oils < 4, "pure", "blend")
    output = call(inspect, spectra(tmp_path / "t.csv", group=oils, brand=brand, status=status))
    assert "could be status (2 values)" in output
    assert "brand (8" not in output
    assert output.endswith("--target status\n")


@pytest.mark.parametrize(
    ("values", "ending"),
    [
        (np.linspace(9, 11, 24), "--target water"),
        ([0, 1, 2, 5, 10, 20] * 4, "--target water regressor=pls,ridge,knn"),
        ([1, 1, 1, 2, 3, 4, 5, 6] * 3, "--target water"),
    ],
)
def test_an_amount_is_suggested_and_a_split_is_not(tmp_path, values, ending):
    assert call(inspect, spectra(tmp_path / "t.csv", test=[0, 1] * 12, water=values)).endswith(ending + "\n")


def test_no_run_is_suggested_for_spectra_that_cannot_have_one(tmp_path):
    assert "Next: name a table" in call(inspect, spectra(tmp_path / "t.csv"))
    (tmp_path / "one.csv").write_text("id,400,402,404,406,408\na,1,2,3,2,1.5\n")
    assert "Next: one row is too few" in call(inspect, tmp_path / "one.csv")


def test_a_built_in_set_is_suggested_by_name():
    assert "experiment=quickstart dataset=wine " in call(inspect, "wine")


def test_zeros_in_a_measured_target_are_flagged(tmp_path):
    path = spectra(tmp_path / "t.csv", dm=[0, 0, *np.linspace(88, 95, 22)])
    assert "'not measured': dm (2)" in call(inspect, path, "--target", "dm")
