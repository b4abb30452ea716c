"""The method pages, their example folder and the experiments that they name."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import chemobench as cb
from chemobench.cli.main import main
from chemobench.data.builtin import CATALOGUE
from chemobench.sweep.catalog import MODEL_AXES, STEP_AXES, Catalog
from chemobench.sweep.grammar import read_yaml

ROOT = Path(__file__).parents[2]
EXTENDING = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
QUICK = ["jobs=1", "permutations=0", "importance=0", "validation.repeats=3"]


def test_the_methods_page_names_every_option():
    page = (ROOT / "docs" / "methods.md").read_text(encoding="utf-8")
    assert [
        name for axis in (*STEP_AXES, *MODEL_AXES) for name in Catalog().files(axis) if f"`{name}`" not in page
    ] == []


def test_the_page_shows_the_example_folder_as_it_is():
    files = [path for path in (ROOT / "examples" / "own_folder").rglob("*") if path.suffix in (".py", ".yaml")]
    assert len(files) == 5
    assert [path.name for path in files if path.read_text(encoding="utf-8") not in EXTENDING] == []


def test_the_example_method_and_data_set_are_found():
    folder = ROOT / "examples" / "own_folder"
    table = cb.benchmark(experiment="honey", config_dir=folder, overrides=QUICK, track=False).table
    assert list(table["status"]) == ["ok"] * 4
    assert (table["balanced_accuracy"] > 0.7).all()


@pytest.mark.slow
@pytest.mark.parametrize("command", re.findall(r"^chemobench (.+)$", EXTENDING, re.MULTILINE))
def test_the_example_runs_as_printed(command, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    places = ["--store", str(tmp_path / "store"), "--out", str(tmp_path)]
    with pytest.raises(SystemExit) as stop:
        main([*shlex.split(command), *QUICK, "figures=none", *places])
    assert not stop.value.code
    table = pd.read_csv(tmp_path / "results.csv")
    assert "nearest_median" in set(table["model"])
    assert (table["balanced_accuracy"] > 0.7).all()


def experiment(name, data=None):
    return cb.benchmark(data, experiment=name, overrides=[*QUICK, "validation.repeats=2"], track=False).table


@pytest.mark.slow
@pytest.mark.parametrize(("data", "metric", "good"), [(None, "r2", 0.95), ("coffee_species", "accuracy", 0.9)])
def test_the_spectra_experiment_suits_a_number_and_classes(data, metric, good):
    table = experiment("spectra", data)
    assert set(table["status"]) == {"ok"}
    assert table[metric].max() > good


def test_the_authenticity_experiment():
    assert (experiment("authenticity")["efficiency"] > 0.8).all()


def test_the_leaderboard_has_every_real_data_set():
    listed = read_yaml(Catalog().path("experiment", "leaderboard"))["dataset"]
    assert set(listed) == {name for name, entry in CATALOGUE.items() if not entry.simulated}


@pytest.mark.slow
def test_no_cell_of_the_leaderboard_fails():
    table = experiment("leaderboard")
    assert set(table["status"]) == {"ok", "skipped"}
    assert table.query("status == 'skipped'")["reason"].str.contains("cannot fit").all()
