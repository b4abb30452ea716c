"""Public files that may not ship with the project."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from chemobench.data.load import load
from chemobench.data.quality import suspicious
from chemobench.errors import InputError

pytestmark = pytest.mark.external


@pytest.fixture
def real(shared):
    return shared / "files" / "real"


def test_apple_workbook(real, shared):
    book = real / "DB_UVHVVR_English_Final.xlsx"
    with pytest.raises(InputError, match="Cherry, Asparagus, Persimon, Strawberry, Apple, Garlic"):
        load(book, target="Origin")
    tidy = pd.read_csv(shared / "data/external/slovenia_apple_elements.csv")
    data = load(book, sheet="Apple", target="Origin")
    np.testing.assert_allclose(data.X, tidy.iloc[:, 4:].drop(columns="34S"), rtol=1e-5)
    assert (data.samples.tolist(), data.y.tolist()) == (tidy["sample"].tolist(), tidy["origin"].tolist())
    assert "34S (76% missing)" in data.notices[0]
    piled = next(notice for notice in data.notices if "piled" in notice)
    assert all(f" {element} (" in piled for element in ("Se", "Pb", "As", "Hg"))


def test_coffee_in_columns(real):
    path = real / "FTIR_Spectra_instant_coffee.csv"
    data = load(path, target="Group Code:")
    np.testing.assert_array_equal(data.X, np.loadtxt(path, delimiter=",", skiprows=3)[:, 1:].T)
    assert (data.X.shape, np.unique(data.y, return_counts=True)[1].tolist()) == ((56, 286), [29, 27])


def test_spectra_and_reference_in_two_files(real):
    data = load(real / "datspir_X.csv", reference=real / "datspir_Y.csv", target="cp")
    assert (data.X.shape, data.X[0, 0], data.y[0]) == ((12, 700), 0.0740601, "8.26")
    assert "dm (2), ash (3)" in suspicious(data)[0]


@pytest.mark.parametrize(
    ("file", "sheet", "shape", "first", "notice"),
    [
        ("BRUKER1.JCM", None, (1, 3735), 91.0645, ""),
        ("PE1800.DX", None, (1, 3301), 1.016, ""),
        ("jtpolys.jdx", None, (1, 1844), 0.98163, ""),
        ("jtpolysd.jdx", None, (1, 1844), 0.98338, "FIRSTY"),
        ("nir.spc", None, (20, 700), None, "1100 to 2498 nm"),
        ("Ft-ir.spc", None, (1, 1776), None, "4000 to 450 cm⁻¹"),
        ("BF_lo_01_soil_cal.1", None, (1, 1716), 0.123978, "absorbance block 'a'"),
        ("BF_lo_01_soil_cal.1", "a_2", (1, 1716), 0.123222, "absorbance block 'a_2'"),
        ("test_spectra.0", None, (1, 4819), None, "reflectance"),
    ],
)
def test_instrument_files(real, file, sheet, shape, first, notice):
    data = load(real / file, sheet=sheet)
    assert data.X.shape == shape
    assert first is None or data.X[0, 0] == pytest.approx(first, rel=1e-5)
    assert notice in " ".join(data.notices) if notice else len(data.notices) == 1


def test_matlab(real):
    alcohol = load(real / "alcohol-dataset.mat", sheet="data_all", target="Ethanol")
    np.testing.assert_array_equal(alcohol.X, loadmat(real / "alcohol-dataset.mat")["data_all"][:, 3:])
    assert (alcohol.X.shape, len(set(alcohol.samples))) == ((67, 101), 40)
    corn = load(real / "corn.mat", sheet="m5spec", reference="propvals", target="Oil")
    assert (corn.X.shape, corn.y[0], list(corn.reference)) == ((80, 700), "3.687", ["Moisture", "Protein", "Starch"])


@pytest.mark.parametrize("share", [0.001, 0.1, 0.88])
def test_truncated_files_are_refused(real, save, share):
    for path in real.iterdir():
        content = path.read_bytes()
        sheet = {"corn.mat": "m5spec", "alcohol-dataset.mat": "data_all"}.get(path.name)
        with pytest.raises(InputError, match=path.name):
            load(save(content[: int(share * len(content))], path.name), sheet=sheet)
