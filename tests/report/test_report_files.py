import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from PIL import Image
from sklearn.metrics import roc_curve

from chemobench.errors import InputError
from chemobench.evaluation.result import SweepRecord
from chemobench.report import bibliography, latex, style
from chemobench.report.blocks import Table
from chemobench.report.build import report_files, write_report
from chemobench.report.cell_figures import cell_figures
from chemobench.report.leading import roc_points
from chemobench.sweep.folders import CONF
from tests.browser import open_page
from tests.report.handmade import HOSTILE, cell

NASTY = [*HOSTILE, r"$\frac{ 100% #~^", '[δ¹³C] Štajerska 北京 -- "x"', "</script><img src=x>"]


@pytest.fixture(scope="module")
def files():
    common = {"dataset": HOSTILE[0], "target": HOSTILE[1], "classes": NASTY, "n": 60}
    cells = [cell(model, skill, **common) for model, skill in ((HOSTILE[1], 2), ("lda", 1))]
    cells.append(replace(cell("svm", **common), status="failed", reason=NASTY[4]))
    return report_files(cells, [SweepRecord(NASTY[4], [c.info.id for c in cells], HOSTILE[0])])


def test_every_table_and_figure_is_exported(files):
    page = files["report.html"].decode()
    tables, figures = (re.findall(rf'<figure {kind}id="([^"]+)"', page) for kind in ('class="table" ', ""))
    expected = {f"tables/{name}.{kind}" for name in tables for kind in ("csv", "tex")}
    expected |= {f"figures/{name}.{kind}" for name in figures for kind in ("pdf", "png", "svg")}
    assert {path for path in files if "/" in path} == expected
    assert len(openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"])).sheetnames) == len(tables) + 1
    for name in figures:
        image = Image.open(io.BytesIO(files[f"figures/{name}.png"]))
        assert image.info["dpi"][0] == pytest.approx(300, abs=0.01)
        assert image.width in (1050, 2160)
    header = next(csv.reader(io.StringIO(files["comparisons.csv"].decode())))
    assert ", ".join(header) == "dataset, cell_a, cell_b, metric, difference, ci_low, ci_high, p, p_holm, test"


def test_labels_stay_text_in_spreadsheets(files):
    book = openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"]))
    cells = [c for sheet in book for row in sheet.iter_rows() for c in row]
    assert {c.data_type for c in cells} == {"s", "n"}
    assert set(NASTY) <= {c.value for c in cells}
    texts = [content.decode() for path, content in files.items() if path.endswith(".csv")]
    fields = {field for text in texts for row in csv.reader(io.StringIO(text)) for field in row}
    assert "'=1+1" in fields
    assert not any(field.startswith("=") for field in fields)


def test_labels_stay_text_in_the_page(files):
    page = files["report.html"].decode()
    assert "&lt;b&gt;50_50 &amp; co&lt;/b&gt;" in page
    assert not any(label in page for label in (HOSTILE[0], NASTY[4]))


@pytest.mark.slow
def test_the_page_loads_offline_and_sorts(files, tmp_path):
    write_report({"report.html": files["report.html"]}, tmp_path)
    with open_page() as page:
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (tmp_path / "report.html").as_uri())
        assert page.locator("h1").inner_text() == NASTY[4]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)").count(True) > 5
        board = page.locator("table").first
        names = board.locator("tbody td:nth-child(2)")
        for order in (["lda", "=1+1"], ["=1+1", "lda"]):
            board.get_by_role("button", name="Balanced accuracy").click()
            assert names.all_inner_texts() == order
        page.get_by_role("link", name="Methods").click()
        assert page.evaluate("scrollY") > 0
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


@pytest.mark.slow
@pytest.mark.skipif(not all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))), reason="needs LaTeX")
def test_the_latex_compiles_and_keeps_labels(files, tmp_path):
    signs = "".join(map(chr, [*range(32, 0x250), *range(0x370, 0x460), *range(0x2010, 0x20B0), 0x1F34E]))
    rows = pd.DataFrame({("", "Sign"): re.findall(".{1,12}", signs), ("*[a]", "x"): 1.5, ("*[a]", "p"): np.nan})
    extra = {
        "methods.tex": files["methods.tex"]
        + rb"\nocite{*}"
        + latex.table_tex(Table("signs", "Signs", "", rows)).encode(),
        "references.bib": (CONF / "references.bib").read_bytes(),
    }
    write_report(files | extra, tmp_path)
    tex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report"]
    for command in (tex, ["bibtex", "report"], tex, tex, ["pdftotext", "report.pdf"]):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    text = (tmp_path / "report.txt").read_text(encoding="utf-8")
    assert all(label in text for label in HOSTILE)
    assert "[?]" not in text


def test_the_methods_say_what_ran(files):
    text = files["methods.txt"].decode()
    for fact in ("60 samples", "20 stratified random train/test splits", "99 permutations", np.__version__):
        assert fact in text
    assert "svm" not in text
    assert "Friedman" not in text
    cited = {key for keys in re.findall(r"\\cite\{(.*?)\}", files["methods.tex"].decode()) for key in keys.split(",")}
    assert cited == set(re.findall(r"@\w+\{(.*),", files["references.bib"].decode())) > {"nadeau2003"}


def test_every_cited_key_has_an_entry():
    def keys(node):
        if isinstance(node, dict):
            yield from node.get("cite") or ()
            node = list(node.values())
        for child in node if isinstance(node, list) else ():
            yield from keys(child)

    cited = {key for path in CONF.rglob("*.yaml") for key in keys(yaml.safe_load(path.read_text("utf-8")))}
    assert cited
    assert cited - bibliography.entries().keys() == set()
    assert all(re.search(r"\(\d{4}\)", bibliography.reference(key)) for key in bibliography.entries())


def test_tasks_and_validations_mix():
    cells = [
        cell(model, skill, dataset=task, task=task, splits=splits)
        for task, splits in (("classification", 0), ("regression", 10), ("class_modelling", 10))
        for model, skill in (("a", 3), ("b", 1))
    ]
    files = report_files(cells, exports=False)
    assert set(files) == {"report.html", "comparisons.csv", "experiment.yaml"}
    table = pd.read_csv(io.BytesIO(files["comparisons.csv"]))
    assert table["metric"].tolist() == ["balanced_accuracy", "rmse", "efficiency"]
    assert table["p"].notna().tolist() == [False, True, True]
    assert b"validation=holdout</code>" in files["report.html"]


@pytest.mark.parametrize(("sets", "statement"), [(2, "2 data sets are too few"), (5, "Critical-difference diagram")])
def test_across_data_sets(sets, statement):
    cells = [
        cell(model, skill, dataset=f"set{i}", task="regression", splits=0, permutations=0)
        for i in range(sets)
        for model, skill in (("a", 9), ("b", 3), ("c", 1))
    ]
    assert statement in report_files(cells, exports=False)["report.html"].decode()


def test_a_sweep_in_which_nothing_ran_gives_the_reasons():
    skipped = replace(cell(), status="skipped", reason="Too many variables", metrics={}, tables={})
    assert b"Too many variables" in report_files([skipped])["report.html"]


def test_writing_again_removes_only_what_the_earlier_report_wrote(files, tmp_path):
    write_report(files | {"figures/mine.png": b""}, tmp_path)
    write_report(fewer := report_files([replace(cell(), status="skipped")]), tmp_path)
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert left == {*fewer, "figures/mine.png"}
    with pytest.raises(InputError, match="Cannot write"):
        write_report(fewer, tmp_path / "report.html")


@pytest.mark.parametrize("axis", [np.full(3, np.nan), np.array([900.0, 902, 904])])
def test_a_cell_gets_a_figure_for_each_table(axis):
    result = cell(classes=NASTY)
    variables = pd.DataFrame({"variable": NASTY[:3], "axis": axis, "frequency": [1, 0, 0.5]})
    spread = variables.assign(median=[1, 2, np.nan], q1=0.5, q3=2.5)
    acceptance = pd.DataFrame({"model": NASTY[2], "true": NASTY, "t2": 0.5, "q": 2.0, "boundary": "box"})
    result.tables.update(importance=spread, vip=spread, selection=variables, acceptance=acceptance)
    with mpl.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(mpl.rcParams.copy().find_all("^(?!backend$)"))
        figures = cell_figures(result)
        assert dict(mpl.rcParams.find_all("^(?!backend$)")) == before
    names = ("confusion", "acceptance", "null", "importance", "vip", "selection")
    assert list(figures) == [f"figures/{name}.png" for name in names]
    assert figures == cell_figures(result)  # whatever the user's own settings
    assert list(cell_figures(cell(task="regression"))) == ["figures/predicted.png", "figures/null.png"]


def test_shortened_labels_stay_distinct():
    names = [f"{'Extra virgin ' * 3}{i}{' olive oil' * 3}" for i in range(3)]
    assert len(set(style.short_labels(names))) == 3


def test_roc_points_match_scikit_learn():
    rng = np.random.default_rng(0)
    positive, score = rng.random(50) < 0.4, rng.integers(8, size=50).astype(float)
    expected = roc_curve(positive, score, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_points(positive, score), expected)
