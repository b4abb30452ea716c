"""The manual's commands and Python examples, run as they are written, page by page, on simulated files."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import chemobench as cb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a browser, a cluster or an id that only a run can give, and have tests of their own.
ELSEWHERE = ("chemobench ui", "backend=dask", "SLURMCluster", "--trust", "models:/")
EXTERNAL = ("slovenia_apple_elements.csv", "evoo_blends.csv")
EARLIER_SWEEPS = {"reports.md": ["origin", "monday", "friday"], "store.md": ["chemobench"]}


def examples(page):
    for language, code in re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "sh":
            lines = code.replace("\\\n", " ").splitlines()
            yield from (("sh", line) for line in lines if line.startswith("chemobench "))
        elif language == "python" or "grids:" in code:
            yield language, code


def as_table(name, **renamed):
    data = cb.load(name)
    labels = data.metadata.assign(**{data.target: data.y}).rename(columns=renamed)
    parts = [
        pd.DataFrame({"Sample": data.samples}),
        labels,
        data.reference,
        pd.DataFrame(data.X, columns=data.variables),
    ]
    return pd.concat(parts, axis=1)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    apples = as_table("apples_simulated", district="District", country="State")
    apples.assign(Year=2019 + apples.index % 3).to_excel(folder / "apples.xlsx", index=False)
    oils = as_table("oils_simulated", adulterant="Oil", adulterant_pct="Percent")
    oils = oils[[*oils.columns[:7], *oils.columns[7::20]]][::2]
    oils.to_csv(folder / "blends.csv", index=False)
    oils.rename(columns={"Percent": "Blend (%)"}).to_excel(folder / "blends.xlsx", index=False)
    label = oils["Oil"].where(oils["Oil"] != "corn", "Strawberry")
    oils.assign(label=label).to_csv(folder / "purees.csv", index=False)
    as_table("wine", cultivar="Region").to_csv(folder / "wines.csv", index=False)
    as_table("wine")[:3].to_csv(folder / "new.csv", index=False)
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


def succeeds(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_a_page_runs(page, files, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    if shared := os.environ.get("CHEMOBENCH_TEST_DATA"):
        for name in EXTERNAL:
            shutil.copyfile(Path(shared, "data", "external", name), tmp_path / name)
    for name in EARLIER_SWEEPS.get(page.name, ()):
        cb.benchmark("wine", classifier=["lda", "knn"], name=name, store=tmp_path / "mlruns", figures="none", jobs=1)
    for language, code in examples(page):
        if any(word in code for word in (*ELSEWHERE, *(() if shared else EXTERNAL))):
            continue
        if language == "python":
            succeeds(tmp_path, "-c", f"import chemobench as cb\n{code}")
        elif language == "yaml":
            (tmp_path / "page.yaml").write_text(code)
            succeeds(tmp_path, "-m", "chemobench", "run", "experiment=page.yaml", "figures=none")
        else:
            if "RUN_ID" in code:
                code = code.replace("RUN_ID", pd.read_csv(tmp_path / "results" / "results.csv")["run_id"][0])
            succeeds(tmp_path, "-m", *shlex.split(code, comments=True))


@pytest.mark.slow
def test_the_tour(tmp_path):
    assert "lda_shrinkage" in succeeds(tmp_path, ROOT / "examples" / "tour.py")
    assert (tmp_path / "tour" / "report" / "report.html").is_file()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
