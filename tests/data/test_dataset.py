import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from chemobench.data.dataset import Dataset
from chemobench.data.names import axis_of
from chemobench.errors import InputError, NotApplicable

X = np.arange(12.0).reshape(4, 3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X": [1, 2, 3]}, "samples by variables"),
        ({"X": [[1, "high"]]}, "high"),
        ({"X": [[1, np.inf]]}, r"X\[0, 1\] is infinite"),
        ({"X": X * 1j}, "complex"),
        ({"y": ["a", "b"]}, "y has shape"),
        ({"y": ["a", None, "b", "b"]}, "y lacks 1 value, the first at index 1"),
        ({"y": ["a", "a", np.nan, "b"]}, "y lacks"),
        ({"y": [1, 2, 3, np.inf]}, "y is infinite"),
        ({"groups": pd.Series([1, 1, None, 2], dtype="Int64")}, "groups lacks"),
        ({"variables": ["a"]}, "variables has shape"),
        ({"reference": np.ones((3, 2))}, "reference has 3 rows"),
        ({"reference": {"fat": list("abcd")}}, "reference must be a table of numbers"),
        ({"duplicates": "drop"}, "'join' or 'separate'"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(InputError, match=message):
        Dataset(**{"X": X, **given})


def test_pandas_objects_are_matched_by_position():
    data = Dataset(
        pd.DataFrame(X, index=[7, 5, 3, 1], columns=["a", "b", "c"]),
        pd.Series(list("ppqq"), index=[1, 3, 5, 7], name="kind"),
        reference=pd.DataFrame({"fat": [1, 2, 3, 4]}, index=list("wxyz")),
        metadata=pd.DataFrame({"Year": [2020.0, None, 2021, 2021]}, index=[9, 8, 7, 6]),
    ).take(np.array([3, 1]))
    assert (data.target, data.y.tolist(), data.variables.tolist()) == ("kind", ["q", "p"], ["a", "b", "c"])
    assert data.reference["fat"].to_dict() == {0: 4, 1: 2}
    assert data.column(" YEAR").tolist() == ["2021", ""]
    with pytest.raises(NotApplicable, match="Did you mean 'Year'"):
        data.column("yeer")


def test_sparse_is_made_dense():
    np.testing.assert_array_equal(Dataset(sparse.csr_array(X)).X, X)


def test_only_plain_numbers_are_a_numeric_target():
    assert Dataset(X, ["1", "2.5", "3", "-4"]).numeric_target().tolist() == [1, 2.5, 3, -4]
    assert Dataset(X, ["1_1", "1_2", "2_1", "2_2"]).numeric_target() is None
    assert Dataset(X, ["1", "2", "inf", "nan"]).numeric_target() is None


@pytest.mark.parametrize(
    ("spelling", "unit"),
    [
        ("{}", ""),
        ("X{}", ""),
        ("{} nm", "nm"),
        ("X{}.nm", "nm"),
        ("{}cm-1", "cm⁻¹"),
        ("{} (cm⁻¹)", "cm⁻¹"),
        ("X{}.cm.1", "cm⁻¹"),
        ("nm_{}", "nm"),
        ("spc.{}", ""),
    ],
)
def test_positions_in_any_spelling(spelling, unit):
    axis = np.arange(1100, 1104, 0.5)
    found = axis_of([spelling.format(f"{position:g}") for position in axis])
    assert (found[0].tolist(), found[1]) == (axis.tolist(), unit)


def test_r_spelling_of_negative_shifts():
    assert axis_of(["X.0.2", "X.0.1", "X0", "X0.1", "X0.2"])[0].tolist() == [-0.2, -0.1, 0, 0.1, 0.2]


@pytest.mark.parametrize("names", ["C14 C16 C18 C20 C22", "PCB101 PCB118 PCB138 PCB153 PCB180", "0 1 2 3 4 5"])
def test_numbered_compounds_are_no_axis(names):
    assert axis_of(names.split())[0] is None


@pytest.mark.parametrize("seed", range(20))
def test_groups_are_the_connected_components_of_names_and_duplicates(seed):
    rng = np.random.default_rng(seed)
    pool = np.zeros((60, 70))
    pool[:, 1], pool[::3, 0] = np.arange(60), np.nan  # they differ only where the quick probe does not look
    which, names = rng.integers(60, size=40), rng.integers(35, size=40)
    rows = pool[which]
    rows[::2, 4] = -0.0
    expected = connected_components((which[:, None] == which) | (names[:, None] == names))[1]
    codes = Dataset(rows, samples=names).group_codes()
    np.testing.assert_array_equal(codes[:, None] == codes, expected[:, None] == expected)
    assert sorted(set(codes)) == list(range(expected.max() + 1))
    assert Dataset(rows, samples=names, duplicates="separate").group_codes().max() + 1 == len(set(names))


def test_a_named_group_overrules_sample_names():
    assert Dataset(X, samples=list("aabb"), groups=list("pqqr")).group_codes().tolist() == [0, 1, 1, 2]
