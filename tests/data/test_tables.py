"""The same table, however it was saved."""

import csv
import gzip
import io
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from chemobench.data import limits
from chemobench.data.load import load, load_all
from chemobench.data.readers import source, text
from chemobench.errors import InputError

SAME = {
    "clean.csv": "Set aside: nothing",
    "semicolon-decimal-comma.csv": "",
    "excel-unicode.txt": "",
    "excel-97.xls": "",
    "title-units-blank-rows.csv": "1 row of units",
    "samples-in-columns.csv": "samples are in columns",
    "label-case-and-spaces.csv": "'łódź' into 'Łódź', 'MORAVA' into 'Morava'",
    "numeric-metadata.csv": "No. (running number); Region code (code); Year (year)",
}
RESAVED = {
    "windows": lambda t: "\ufeff" + t.replace("\n", "\r\n") + "\x1a",
    "old mac": lambda t: t.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "gzip": lambda t: gzip.compress(t.encode()),
    "utf-16 without a mark": lambda t: t.encode("utf-16-le"),
    "sep line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "padded": lambda t: t.replace(",", " , "),
    "trailing separators": lambda t: t.replace("\n", ",,\n") + ",,,\n",
    "preamble": lambda t: "# ICP-MS, run 7\n" + "Operator:,AB\n" * 40 + "\n" + t,
    "headings above": lambda t: "Info,Info,Metals,Metals,Metals,Metals,Isotopes\n" + t,
    "header in two rows": lambda t: t.replace("Sample,Region,", "Sample,Region,Metals,,,,\n,,"),
    "summaries": lambda t: t + "Mean,,9,3,3,1,0.2\nSD,,3,1,1,0.3,0.1\nn,,24,24,24,24,24\n\n* in dry matter\n",
    "header again": lambda t: t.replace("A13,", t.splitlines()[0] + "\nA13,"),
    "R row names": lambda t: "\n".join(f'"{i}",{line}' if i else line for i, line in enumerate(t.splitlines())),
}


@pytest.mark.parametrize("file", SAME)
def test_cases_equal_the_clean_one(cases, same, file):
    data = load(cases / file, target="region")
    same(data)
    assert SAME[file] in " ".join(data.notices)
    assert load(cases / file).variables.tolist() == data.variables.tolist()


@pytest.mark.parametrize("how", RESAVED)
def test_saved_again(cases, same, save, how):
    same(load(save(RESAVED[how]((cases / "clean.csv").read_text("utf-8"))), target="Region"))


def test_legacy_encoding_is_named_and_can_be_set(clean, same, save):
    path = save(clean.to_csv(index=False, sep=";", decimal=",").encode("cp1250"))
    assert "--encoding" in load(path, target="Region").notices[1]
    same(load(path, target="Region", encoding="cp1250"))


def test_other_formats(clean, same, tmp_path):
    clean.to_parquet(tmp_path / "t.parquet")
    clean.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    clean.set_index("Sample").T.to_excel(tmp_path / "turned.xlsx")
    clean.set_index(["Region", "Sample"]).to_excel(tmp_path / "merged.xlsx", merge_cells=True)
    for given in (*tmp_path.iterdir(), clean, clean.set_index("Sample"), clean.astype(str), clean.convert_dtypes()):
        same(load(given, target="Region"))
    same(load(clean.set_index("Sample").T, target="Region", orientation="columns"))


def test_ods(clean, same, tmp_path):
    def cell(value):
        kind = f'"float" office:value="{value}"' if isinstance(value, float) else '"string"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in [clean, *clean.values])
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<office:body><table:table table:name="a">{rows}</table:table></office:body>')
    same(load(tmp_path / "t.ods", target="Region"))


def test_sheets(clean, same, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        clean.drop(columns="Region").to_excel(book, sheet_name="Results", index=False)
        clean.iloc[::-1, :2].to_excel(book, sheet_name="Key", index=False)
    with pytest.raises(InputError, match="--sheet: Results, Key"):
        load(path)
    same(load(**load(path, sheet="results", labels="Key", target="Region").options))


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_in_random_dialects(seed, save, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(text, "_BLOCK", int(rng.choice([3000, 2**20])))  # several blocks, or one
    n, p = rng.integers(6, 70), rng.choice([3, 8, 70])
    X = (rng.normal(size=(n, p)) * 10.0 ** rng.integers(-5, 6, p)).round(rng.integers(7, 12))
    X[rng.integers(n, size=2), rng.integers(p, size=2)] = np.nan
    y = rng.choice(["Łódź", "NO", "010", 'a "b"', "x;y", "p, q", "=1+1"], n)
    samples = [f"S-{i}" for i in range(n)]
    names = [str(400 + 2 * j) for j in range(p)] if p > 3 and seed % 2 else [f"peak {j}" for j in range(p)]
    separator, decimal = rng.choice(list(",;\t|")), rng.choice(list(".,"))
    gap = rng.choice(["", "NA", "n/a", "#N/A"])
    cells = [[gap if x != x else repr(x).replace(".", decimal) for x in row] for row in X.tolist()]
    rows = [["Sample", "Kind", *names], *([s, k, *row] for s, k, row in zip(samples, y, cells, strict=True))]
    rows = list(zip(*rows, strict=True)) if rng.random() < 0.3 else rows
    out = io.StringIO()
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(out, delimiter=separator, quoting=int(quoting), lineterminator=end)
    writer.writerows([["Export"], []] * rng.integers(2) + rows + [[]] * rng.integers(3))
    content = out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    data = load(save(gzip.compress(content) if rng.random() < 0.2 else content), target="Kind")
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.samples.tolist(), data.variables.tolist()) == (y.tolist(), samples, names)


def test_spectra_in_columns_need_no_hint(save):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 4)).round(3), columns=list("abcd"))
    table.insert(0, "Wavenumber", np.linspace(4000, 3942, 30))
    data = load(save(table.to_string(index=False), "aligned.txt"))
    np.testing.assert_array_equal(data.X, table.iloc[:, 1:].T)
    assert (data.samples.tolist(), data.axis[-1], data.axis_unit) == (list("abcd"), 3942, "cm⁻¹")


def test_an_uneven_axis_is_a_header_even_among_counts_of_its_size(save):
    axis = (400 * 1.03 ** np.arange(40)).round(1)
    table = pd.DataFrame(np.random.default_rng(0).integers(2000, size=(9, 40)), columns=axis)
    np.testing.assert_array_equal(load(save(table)).axis, axis)


def test_without_a_header_no_row_is_lost(clean, save):
    data = load(save(clean, header=False), target="column 2")
    np.testing.assert_array_equal(data.X, clean.iloc[:, 2:])


def test_thousands_are_read_or_asked_about(save):
    sure = save("id;K;Fe\na;1.234,5;0,5\nb;987;1,25\nc;12.000;2,5\n")
    assert load(sure).X[:, 0].tolist() == [1234.5, 987, 12000]
    doubt = save("id;K;Ca\na;1,234;5,100\nb;2,500;7\n", "doubt.csv")
    with pytest.raises(InputError, match=r"'1,234' may have decimals or thousands.*--decimal"):
        load(doubt)
    assert load(doubt, decimal=",").X[0].tolist() == [1.234, 5.1]
    assert load(doubt, decimal=".").X[0].tolist() == [1234, 5100]
    with pytest.raises(InputError, match=r"sample b, column 'Fe': '1,250' may have decimals"):
        load(save("id;Fe\na;1.5\nb;1,250\nc;2.25\n", "slip.csv"))


BROKEN = {
    "is empty": lambda t: b"",
    "holds no table": lambda t: t.splitlines()[0],
    "Row 25 .* has 4 cells where others have 7": lambda t: t[: t.rindex(b",2.981")],
    "Row 25 .* has 2 cells": lambda t: t[: t.rindex(b"chy")],
    "Row 7 .* has 8 cells": lambda t: t.replace(b"2.718", b"2,718"),
    "Row 7 .* has 6 cells": lambda t: t.replace(b"2.718,", b""),
    "5 cells more than its header": lambda t: t.replace(b".", b","),
    "quotation mark": lambda t: t.replace(b"A06", b'"A06'),
    "cut short": lambda t: gzip.compress(t)[:200],
    "binary|neither text": lambda t: np.random.default_rng(0).bytes(5000),
    "pickle": lambda t: pickle.dumps(t),
    "PDF": lambda t: b"%PDF-1.7\n" + t,
    "of another kind": lambda t: b"PK\x03\x04" + t,
}


@pytest.mark.parametrize("message", BROKEN)
def test_broken_files_get_one_line(cases, save, message):
    with pytest.raises(InputError, match=message) as caught:
        load(save(BROKEN[message]((cases / "clean.csv").read_bytes())), target="Region")
    assert "table.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_size_limits(tmp_path, save):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)  # sparse
    save(gzip.compress(b"0," * 2**23) * 500, "bomb.csv.gz")  # 8 MB, which unpack to 8 GB
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "corners.xlsx")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="more than the limit"):
            load(path)


def test_a_file_is_parsed_once_until_it_changes(clean, save):
    path = save(clean)
    before = source._parse.cache_info().misses
    load_all(path, target=["Region", "10B/11B"])
    load(path, target="Region").X[:] = 0
    assert load(path).X.all()
    assert source._parse.cache_info().misses == before + 1
    assert len(load(save(clean[:9])).X) == 9
