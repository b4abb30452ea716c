"""Which columns are variables, and what their cells mean."""

import numpy as np
import pandas as pd
import pytest

from chemobench.data.load import load
from chemobench.data.match import match_variables
from chemobench.data.quality import suspicious
from chemobench.errors import InputError, NotApplicable


def test_detection_limits(cases):
    data = load(cases / "below-detection-limit.csv", target="Region")
    assert data.X.shape == (24, 5)
    assert data.X[[2, 7], 3].tolist() == [0.25, 0.25]
    assert np.argwhere(data.censored).tolist() == [[11, 3], [15, 3]]
    assert np.argwhere(np.isnan(data.X)).tolist() == [[4, 0], [11, 3], [15, 3]]
    assert [notice[:16] for notice in data.notices[1:]] == ["2 values below a"] * 2 + ["1 value missing,"]
    strict = load(cases / "below-detection-limit.csv", target="Region", max_censored="0.15")
    assert "Cd (µg/kg) (17% below the limit)" in strict.notices[0]
    assert strict.censored is None


def test_a_typo_is_an_error_unless_its_column_is_left_out(cases):
    with pytest.raises(InputError, match=r"typo-in-number.csv, sample A06, column 'Mn \(mg/kg\)': '2\.\.31'"):
        load(cases / "typo-in-number.csv", target="Region")
    assert load(cases / "typo-in-number.csv", exclude="Mn").X.shape == (24, 4)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("−1.5", -1.5), ("(1.5)", -1.5), ("１２", 12), ("1 234.5", 1234.5), ("2,5", 2.5), ("< 0,5", 0.25),
     ("3 mg/kg", 3), ("#DIV/0!", np.nan), ("-", np.nan), ("-999", np.nan), ("BDL", np.nan)],
)  # fmt: skip
def test_cells(clean, save, cell, value):
    table = clean.astype(str)
    table.iloc[3, 4] = cell
    np.testing.assert_equal(load(save(table)).X[3, 2], value)


@pytest.mark.parametrize(("cell", "why"), [("inf", "is infinite"), ("1e999", "is infinite"), (">100", "not a number")])
def test_cells_that_are_refused(clean, save, cell, why):
    table = clean.astype(str)
    table.iloc[3, 4] = cell
    with pytest.raises(InputError, match=f"sample A04, column 'Cu .*{why}"):
        load(save(table))


def test_small_cases(cases):
    assert load(cases / "constant-columns.csv", target="Region").X.shape == (24, 7)
    assert set(load(cases / "labels-that-look-like-values.csv", target="Region").y) == {"NO", "NA", "010"}
    markup = cases / "labels-with-markup.csv"
    assert load(markup, target="Region").y.tolist() == pd.read_csv(markup)["Region"].tolist()
    assert np.bincount(load(cases / "replicates-of-noise.csv", target="Class").group_codes()).tolist() == [3] * 20


def test_piles_and_gaps(clean):
    clean.loc[:9, "Cd (µg/kg)"] = 0.05
    clean.loc[:12, "10B/11B"] = np.nan
    data = load(clean, target="Region")
    assert "10B/11B (54% missing)" in data.notices[0]
    assert "10 values piled on one number" in data.notices[1]
    assert load(clean, max_censored=0.4).X.shape[1] == 3
    assert load(clean, variables="Fe:10B/11B").X.shape[1] == 5
    assert not any("piled" in notice for notice in load("wine").notices + load("olive_italy").notices)


@pytest.mark.parametrize("seed", range(4))
def test_bookkeeping_is_set_aside_in_any_row_order(clean, seed):
    rng = np.random.default_rng(1)
    table = clean.assign(
        pos=range(101, 125),
        when=rng.integers(2019, 2023, 24),
        Batch=rng.integers(1, 4, 24),
        latitude=clean["Region"].map({"Łódź": 51.8, "Morava": 49.2, "Čechy": 50.1}),
        K=rng.integers(1500, 2500, 24),
        NO=rng.random(24),
    )
    data = load(table.sample(frac=1, random_state=seed), target="Region")
    assert data.variables.tolist() == [*clean.columns[2:], "K", "NO"]
    assert "--batch 'when'" in data.notices[-1]
    assert load(table, target="Region", variables="Fe, when").variables.tolist() == ["Fe (mg/kg)", "when"]


def test_a_number_that_restates_the_target_is_set_aside(clean):
    data = load(clean.assign(rest=100 - clean["Fe (mg/kg)"]), target="Fe")
    assert "rest (restates Fe (mg/kg))" in data.notices[0]


@pytest.fixture
def spectra():
    table = pd.DataFrame(np.random.default_rng(0).random((8, 60)), columns=[f"X{w}" for w in range(1100, 1220, 2)])
    return table.assign(id=list("abcdefgh"), kind=list("pq") * 4, pH=np.linspace(3, 4, 8), ref_fat=np.arange(8) / 7)


def test_beside_a_spectrum_the_rest_is_metadata(spectra):
    data = load(spectra, target="kind", variables=["1200-1110"], exclude="1120-1190")
    assert data.axis.tolist() == [1110, 1112, 1114, 1116, 1118, 1192, 1194, 1196, 1198, 1200]
    assert data.metadata.columns.tolist() == ["id", "kind", "pH", "ref_fat"]
    assert data.reference.columns.tolist() == ["ref_fat"]
    assert "pH (not in the spectrum)" in load(spectra).notices[0]
    with pytest.raises(NotApplicable, match="runs from 1100 to 1218"):
        load(spectra, exclude="400-800")


def test_one_new_row_keeps_the_variables_of_a_model(save):
    data = load(save("Sample,Zn,Class,Fe,extra,Mn\nnew,2020,3,<LOD,7,\n"))
    matched = match_variables(data, ["fe", "Mn", "Class", "Zn"])
    np.testing.assert_equal(matched.X, [[np.nan, np.nan, 3, 2020]])
    assert matched.censored.tolist() == [[True, False, False, False]]
    with pytest.raises(InputError, match="lacks 1 variable: Cu"):
        match_variables(data, ["Fe", "Cu"])


def test_units_in_names_must_agree(clean):
    with pytest.raises(InputError, match=r"Fe \(µg/kg\). Did you mean 'Fe \(mg/kg\)'"):
        match_variables(load(clean), ["Fe (µg/kg)"])


def test_spectra_are_matched_by_position(spectra):
    data = load(spectra)
    axis = data.axis[::-2] + 0.01
    np.testing.assert_array_equal(match_variables(data, axis.astype(str), axis).X, data.X[:, ::-2])
    between = data.axis[:-1] + 1
    with pytest.raises(InputError, match=r"another axis.*--interpolate"):
        match_variables(data, between.astype(str), between)
    halfway = match_variables(data, between.astype(str), between, interpolate=True)
    np.testing.assert_allclose(halfway.X, (data.X[:, 1:] + data.X[:, :-1]) / 2)
    with pytest.raises(InputError, match="does not cover"):
        match_variables(data, (between + 50).astype(str), between + 50, interpolate=True)


def test_a_row_with_no_values_is_no_sample(clean):
    clean.iloc[4, 2:] = np.nan
    assert load(clean.assign(Year=2020)).notices[1] == "Left out 1 row with no values: A05."


def test_replicates_under_another_heading(clean):
    table = clean.drop(columns="Sample")
    named = load(table.assign(Code=np.repeat([f"T{i}" for i in range(8)], 3)), target="Region")
    assert named.group_codes().max() == 7
    numbered = load(table.assign(Tree=np.repeat(range(1, 13), 2)), target="Region")
    assert numbered.X.shape[1] == 5
    assert "--group 'Tree'" in numbered.notices[1]


def test_repeated_headings_lose_no_row_or_column(save):
    data = load(save("Sample,Region,Fe,Fe,Region\na,x,1.5,2,q\nb,y,2.5,3,r\n"), target="Region")
    assert (data.variables.tolist(), data.y.tolist()) == (["Fe", "Fe (2)"], ["x", "y"])
    assert "Two columns are headed 'Region'" in data.notices[2]


def test_suspicious_columns(clean):
    clean.iloc[0, 2] *= 1000
    clean.iloc[1, 4] = 0
    found = " ".join(suspicious(load(clean.assign(Pb=0.01, copy=clean["10B/11B"]))))
    for part in ("Constant: Pb", "10B/11B = copy", "'not measured': Cu (mg/kg) (1)", "mark: Fe (mg/kg) (17987"):
        assert part in found
