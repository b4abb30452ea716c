import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import f_oneway
from sklearn.datasets import load_wine

from chemobench.data.builtin import CATALOGUE
from chemobench.data.load import load
from chemobench.data.simulated import APPLE_MARKERS, apples

ROOT = Path(__file__).parents[2]
SHAPES = {  # rows, variables, groups, reference columns
    "wine": (178, 13, 178, 0),
    "coffee_origin": (60, 1841, 60, 0),
    "coffee_species": (56, 286, 56, 0),
    "vegetable_oils": (96, 7, 91, 0),
    "olive_italy": (572, 8, 572, 0),
    "pectin": (37, 148, 37, 30),
    "tecator": (215, 100, 193, 2),
    "apples_simulated": (28, 19, 28, 0),
    "oils_simulated": (590, 1237, 590, 3),
}


@pytest.mark.parametrize("name", CATALOGUE)
def test_shape_credit_and_config(name):
    data = load(**yaml.safe_load((ROOT / "conf" / "dataset" / f"{name}.yaml").read_text()))
    assert (*data.X.shape, data.group_codes().max() + 1, data.reference.shape[1]) == SHAPES[name]
    assert (data.name, data.target, data.credit) == (name, CATALOGUE[name].target, CATALOGUE[name].credit)
    assert data.simulated == ("simulated" in name)


def test_values_equal_their_sources():
    wine = load_wine()
    np.testing.assert_array_equal(load("wine").X, wine.data)
    assert load("wine").variables.tolist() == wine.feature_names
    table, data = pd.read_csv(ROOT / "chemobench/data/bundle/tecator_nir.csv"), load("tecator")
    np.testing.assert_allclose(data.X, table.iloc[:, 4:])
    np.testing.assert_allclose(data.numeric_target(), table["ref_fat"])
    assert (data.axis[0], data.axis[-1], data.axis_unit) == (850, 1050, "nm")
    assert pd.Series(load("coffee_species").y).value_counts().to_dict() == {"Arabica": 29, "Robusta": 27}


def test_options_apply_to_built_in_sets():
    assert len(set(load("olive_italy", target="Area").y)) == 9
    assert load("tecator", target="ref_water").reference.columns.tolist() == ["ref_fat", "ref_protein"]
    alcohol = load("wine", target="alcohol", exclude="ash")
    assert (alcohol.X.shape[1], alcohol.y[0]) == (11, "14.23")
    assert load("tecator", variables="900-950").axis.round()[[0, -1]].tolist() == [901, 949]


def test_changing_a_loaded_set_does_not_change_the_next():
    load("wine").X[:] = 0
    assert load("wine").X.all()


@pytest.mark.parametrize("seed", range(5))
def test_planted_markers_differ_most_between_districts(seed):
    data = apples(seed)
    F = f_oneway(*(np.log(data.X[data.y == district]) for district in set(data.y))).statistic
    assert set(data.variables[np.argsort(-F)[:4]]) == set(APPLE_MARKERS)


def test_simulated_designs():
    country = load("apples_simulated", target="country")
    assert pd.Series(country.y).value_counts().tolist() == [17, 11]
    oils = load("oils_simulated")
    design = oils.metadata.value_counts(["adulterant", "adulterant_pct"])
    assert design.pop(("none", "0")) == 30
    assert design.tolist() == [20] * 28
    double_bond = oils.X[:, np.abs(oils.axis - 2144).argmin()]
    assert np.corrcoef(double_bond, oils.reference["ref_PUFA"])[0, 1] > 0.8


def test_options_and_catalogue_import_nothing_heavy():
    modules = "chemobench.data.builtin, chemobench.cli.inspect"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'numpy' not in sys.modules"], check=True)
