"""What the command reuses, and what it computes again."""

import re
import sys

import pytest

from chemobench.tracking.store import Store

pytestmark = pytest.mark.slow


def reused(lab, *arguments, status=0):
    return int(re.search(r"(\d+) reused", lab.start("jobs=1", *arguments).ends(status).out)[1])


def test_only_what_is_missing_failed_or_stale_is_computed(lab):
    (lab.gate / "broken").touch()
    assert reused(lab, status=1) == 0
    (lab.gate / "broken").unlink()
    assert reused(lab) == 2
    assert reused(lab, "classifier=cart,gated,knn,lda", "report=true") == 3
    assert len(Store(lab.folder / "mlruns").sweeps("chemobench")[-1].cells) == 4
    pages = [page.read_text() for page in lab.folder.glob("mlruns/artifacts/*/*/artifacts/report/report.html")]
    assert [all(name in page for name in ("cart", "gated", "knn", "lda")) for page in pages] == [True]
    (lab.folder / "own/smoothing.py").write_text("def amount():\n    return 0.01\n")
    assert reused(lab) == 2
    before = lab.runs()
    assert reused(lab, "--force") == 0
    assert len(lab.runs()) == len(before)
    assert len(lab.runs() - before) == 3


SCRIPT = """
import os, sys
import chemobench as cb
from chemobench.sweep import workers
from sklearn.naive_bayes import GaussianNB

class Here(GaussianNB):
    def fit(self, X, y):
        assert os.getpid() != int(os.environ["PARENT"])
        return super().fit(X, y)

def sweep(classifier, **more):
    results = cb.benchmark(classifier=classifier, permutations=0, importance=0, figures="none", jobs=2, **more)
    assert set(results.table["status"]) == {"ok"}, results.table["reason"].tolist()
    return results

os.environ["PARENT"] = str(os.getpid())
workers._WORTH_WORKERS = 0
print(sweep([Here(), "lda"]).reused)
sweep(Here(), track=False)
first = sweep("gated", config_dir="own", track=False).table["accuracy"][0]  # the workers began before this
sys.modules["smoothing"].amount = lambda: 1e3
assert sweep("gated", config_dir="own", track=False).table["accuracy"][0] < first
"""


def test_estimators_from_a_script_a_prompt_and_a_late_folder_reach_the_workers(lab):
    (lab.folder / "script.py").write_text(SCRIPT)
    assert lab.launch(sys.executable, "script.py").ends(0).out == "0\n"
    # Without a file, as in a notebook. The class is the same, so its result is reused.
    assert lab.launch(sys.executable, "-c", SCRIPT).ends(0).out == "2\n"
