"""Each study from one command to the exported files."""

import pandas as pd
import pytest
from typer.testing import CliRunner

import chemobench as cb
from chemobench.cli.main import app

pytestmark = pytest.mark.slow


def exported(folder, *arguments):
    """The results, and the names of the study's files, which come from the store alone."""
    store, out = ["--store", str(folder / "store")], ["--out", str(folder / "out")]
    for command in (["run", *arguments, "jobs=1"], ["report"]):
        result = CliRunner().invoke(app, [*command, *store, *out], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    [stored] = (folder / "store").rglob("report.html")
    files = [path.name for path in (folder / "out").glob("*/study_*") if path.suffix in (".csv", ".pdf")]
    page = stored.read_text(encoding="utf-8")
    assert "Not shown for" not in page
    assert all(f'id="{name[:-4]}"' in page for name in files)
    return pd.read_csv(folder / "out" / "results.csv"), [name.partition("-")[2] for name in files]


def counted(files, *starts):
    return [sum(name.startswith(start) for name in files) for start in starts]


def test_origin_on_a_file_with_two_targets(tmp_path):
    apples = cb.load("apples_simulated")
    table = pd.DataFrame(apples.X, columns=apples.variables)
    table.assign(State=apples.column("country"), District=apples.y).to_excel(tmp_path / "mine.xlsx", index=False)
    flags = ["--data", str(tmp_path / "mine.xlsx"), "--target", "State", "--target", "District"]
    results, files = exported(tmp_path, "experiment=origin", *flags)
    assert results.groupby(["target", "validation", "status"]).size().tolist() == [4] * 4
    assert results["audit/all_rows/gap"].notna().all()
    each = ("screening", "means", "pca_biplot", "selection", "classes_loo", "classes_holdout", "importance")
    each += ("canonical", "pls_fit", "scores", "permutation_plot", "audit")
    assert counted(files, *each) == [2] * len(each)


def test_adulteration_on_the_simulated_oils(tmp_path):
    results, files = exported(tmp_path, "experiment=adulteration", "validation.repeats=4", "permutations=0")
    assert results["status"].tolist() == ["ok"] * 70
    audited = results.filter(like="audit/").notna().any(axis=1)
    assert audited.tolist() == results["model"].isin(["lda", "ols"]).tolist()
    once = ("spectra", "pca_variance", "rda_axes", "rda_test", "rda_triplot", "regression", "splits", "predicted")
    once += ("levels", "detection_limit", "reducers")
    assert counted(files, *once) == [1] * len(once)
    assert counted(files, "accuracy_for", "kappa_for", "rivals", "audit") == [2, 2, 6, 6]
