"""Folders of spectra, and MATLAB files."""

import numpy as np
import pytest
from scipy.io import savemat
from spc_io.high_level import SPC, EvenAxis

from chemobench.data.load import load
from chemobench.errors import InputError

Y = np.random.default_rng(0).integers(1000, size=(4, 21))


def jcamp(y, first=1000, last=1040, unit="ABSORBANCE"):
    header = {
        "TITLE": "t",
        "XUNITS": "1/CM",
        "YUNITS": unit,
        "FIRSTX": first,
        "LASTX": last,
        "YFACTOR": "0.001 $$ a comment",
        "NPOINTS": len(y),
        "XYDATA": "(X++(Y..Y))",
    }
    return "".join(f"##{k}={v}\n" for k, v in header.items()) + f"{first} {' '.join(map(str, y))}\n##END=\n"


@pytest.fixture
def folder(save, tmp_path):
    for i, kind in enumerate(["arabica", "arabica", "robusta"]):
        save(jcamp(Y[i]), f"coffee/{kind}/s{i}.jdx")
    save("x", "coffee/.DS_Store")
    save("notes", "coffee/notes.txt")
    return tmp_path / "coffee"


def test_labels_from_subfolders_or_a_table(folder, save):
    save(jcamp(Y[3, ::-1], 1040, 1000), "coffee/robusta/s3.DX")
    data = load(folder, target="folder")
    np.testing.assert_allclose(data.X, Y / 1000)
    assert data.y.tolist() == ["arabica", "arabica", "robusta", "robusta"]
    assert (data.axis[1], data.axis_unit, data.signal_unit) == (1002, "cm⁻¹", "absorbance")
    assert "notes.txt" in data.notices[1]
    labels = save("File,Roast\ns3.DX,dark\ns2.jdx,light\ns1.jdx,dark\ns0.jdx,light\n", "coffee/key.csv")
    assert load(folder, labels=labels, target="Roast").y.tolist() == ["light", "dark", "light", "dark"]


def test_other_axes_are_refused_or_interpolated(folder, save):
    save(jcamp(Y[3], 1001, 1041), "coffee/robusta/s3.jdx")
    with pytest.raises(InputError, match=r"s3.jdx has 21 points from 1001 to 1041. --interpolate"):
        load(folder)
    data = load(folder, interpolate=True)
    assert data.axis.tolist() == list(range(1002, 1041, 2))
    np.testing.assert_allclose(data.X[[0, 3]] * 1000, [Y[0, 1:], (Y[3, 1:] + Y[3, :-1]) / 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (jcamp(Y[3], unit="TRANSMITTANCE"), "s3.jdx is in transmittance"),
        (jcamp(Y[3])[:-30], "s3.jdx has 1. of its 21 points"),
        ("", "s3.jdx holds no spectrum"),
    ],
)
def test_one_bad_file_stops_the_folder(folder, save, content, message):
    save(content, "coffee/robusta/s3.jdx")
    with pytest.raises(InputError, match=message):
        load(folder, interpolate=True)


def test_two_column_exports(save, tmp_path):
    for i, y in enumerate(Y):
        save("nm;A\n" + "".join(f"{400 + j},5;{v},25\n" for j, v in enumerate(y)), f"uv/s{i}.csv")
    data = load(tmp_path / "uv")
    np.testing.assert_array_equal(data.X, Y + 0.25)
    assert (data.axis[0], data.axis_unit) == (400.5, "nm")


def test_spc_with_several_spectra(save):
    content = SPC(xarray=EvenAxis(1100, 1140, 21))
    for i, y in enumerate(Y):
        content.add_subfile(yarray=y.astype(float), z=float(i))
    data = load(save(content.to_spc_raw().to_bytes(), "run.spc"))
    np.testing.assert_array_equal(data.X, Y)
    assert (data.samples[-1], data.axis[-1]) == ("run 4", 1140)


def test_matlab_arrays(tmp_path):
    beside = {"wl": np.arange(900, 942, 2), "y": [1, 1, 2, 2], "names": np.array(list("abcd"), dtype=object)}
    savemat(tmp_path / "m.mat", {"X": Y / 7, **beside})
    data = load(tmp_path / "m.mat", target="y")
    np.testing.assert_array_equal(data.X, Y / 7)
    assert (data.y.tolist(), data.samples.tolist(), data.axis[-1]) == (list("1122"), list("abcd"), 940)


def test_pls_toolbox_data_set(tmp_path):
    def cells(*rows):
        array = np.empty((len(rows), len(rows[0])), object)
        for i, j in np.ndindex(array.shape):
            array[i, j] = rows[i][j]
        return array

    record = {
        "data": Y / 7,
        "label": cells([np.array(["a", "b", "c", "d"]), ""], ["", ""]),
        "axisscale": cells([[], ""], [np.arange(900.0, 942, 2), "Wavelength (nm)"]),
        "class": cells([[1, 1, 2, 2], "Kind"], [[], ""]),
        "classlookup": cells([cells([1, "raw"], [2, "roasted"])], [[]]),
        "include": cells([[1, 2, 4]], [np.arange(1, 22)]),
    }
    savemat(tmp_path / "m.mat", {"spectra": record, "other": np.eye(3)})
    with pytest.raises(InputError, match=r"--sheet: spectra \(4 × 21\), other"):
        load(tmp_path / "m.mat")
    data = load(tmp_path / "m.mat", sheet="spectra", target="Kind")
    assert (data.y.tolist(), data.samples[3], data.axis_unit) == (["raw", "raw", "roasted", "roasted"], "d", "nm")
    assert "rows as excluded, but they were read: 3" in data.notices[1]
