import numpy as np
import pandas as pd
import pytest

from chemobench.data.dataset import Dataset
from chemobench.data.load import load
from chemobench.data.match import match_variables
from chemobench.data.quality import piled
from chemobench.data.summary import about_new_samples
from chemobench.errors import InputError


@pytest.fixture
def table():
    values = np.random.default_rng(0).uniform(1, 2, (24, 2))
    return pd.DataFrame(values, columns=["Fe", "Mn"]).assign(status=["pure", "blend"] * 12)


def test_text_in_the_role_of_a_number_names_the_users_column(table):
    with pytest.raises(InputError, match=r"'status' was given as adulterant_pct.*holds 'pure'"):
        load(table, roles="adulterant_pct=status", where="adulterant_pct>0")


def test_sheets_of_one_workbook_have_names_of_their_own(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "fruit.xlsx") as book:
        for sheet in ("Apple", "Pear"):
            table.to_excel(book, sheet_name=sheet, index=False)
    assert load(tmp_path / "fruit.xlsx", sheet="Pear").name == "fruit Pear"


def test_repeated_delta_values_are_no_detection_limit():
    values = np.r_[np.linspace(-30, -20, 40), [-25.05] * 4]
    assert piled(np.c_[values, values + 40]).sum(axis=0).tolist() == [0, 4]


def test_new_samples_get_no_advice_on_training(table):
    table.loc[0, "Fe"] = np.nan
    data = load(table.assign(Year=[2020] * 12 + [2021] * 12))
    assert "--batch" in data.notices[-1]
    assert about_new_samples(data) == ["1 value missing, taken as the training median: Fe (1)."]


def test_using_part_of_a_spectrum_is_said():
    data = Dataset(np.ones((1, 10)), axis=np.arange(10), axis_unit="nm", name="new")
    notices = match_variables(data, ["a", "b"], np.array([2, 4])).notices
    assert notices == ("new has 10 points from 0 to 9 nm. Only 2 points from 2 to 4 are used.",)
