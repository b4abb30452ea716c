"""A cell's id changes with whatever could change its result, and with nothing else."""

import importlib
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer

from chemobench.sweep.identity import fingerprint
from chemobench.sweep.plan import plan
from tests import synthetic

FILES = {
    "id_model.py": """
import threading
from sklearn.naive_bayes import GaussianNB
from id_constants import AMOUNT
from id_package import helper

LOCK = threading.Lock()

class Mine(GaussianNB):
    kinds = {"a", "b", "c"}

    def fit(self, X, y):
        from id_package.late import offset

        with LOCK:
            return super().fit(helper.scaled(X) * AMOUNT + offset() + 1, y)
""",
    "id_constants.py": "AMOUNT = 1\n",
    "id_package/__init__.py": "",
    "id_package/helper.py": "from .deep import FACTOR\n\ndef scaled(X):\n    return X * FACTOR\n",
    "id_package/deep.py": "FACTOR = 1\n",
    "id_package/late.py": "def offset():\n    return 1\n",
    "id_unused.py": "VALUE = 1\n",
}


def ids(*overrides, **values):
    return [cell.info.id for cell in plan({"dataset": "wine", "classifier": "lda"} | values, overrides).cells]


def forget():
    for name in [name for name in sys.modules if name.startswith("id_")]:
        del sys.modules[name]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "id_package").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    forget()


@pytest.mark.parametrize("name", [name for name, text in FILES.items() if "1" in text])
def test_editing_what_an_estimator_imports(folder, name):
    before = ids(classifier="id_model.Mine")
    (folder / name).write_text(FILES[name].replace("1", "2"))
    not_reloaded = ids(classifier="id_model.Mine")
    forget()
    after = ids(classifier="id_model.Mine")
    assert (before == after) == (name == "id_unused.py")
    if name not in ("id_unused.py", "id_package/late.py"):  # else a notebook would file old results as new
        assert not_reloaded != after


def test_using_an_estimator_changes_nothing(folder):
    mine = importlib.import_module("id_model").Mine
    before = ids(classifier=mine())
    synthetic.cell("wine", classifier=mine(), validation="kfold")
    assert ids(classifier=mine()) == before


def test_it_is_the_same_in_another_process(folder):
    script = "import id_model; from chemobench.sweep.identity import *; print(fingerprint(id_model.Mine()))"
    other = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert other.stdout.strip() == str(fingerprint(importlib.import_module("id_model").Mine())), other.stderr


NOTEBOOK = """
from sklearn.naive_bayes import GaussianNB
LIMIT, UNRELATED = 3, 4
def clipped(X, low=5):
    return X.clip(low, LIMIT)
class Mine(GaussianNB):
    @property
    def power(self):
        return 6
    def fit(self, X, y):
        return super().fit(clipped(X) ** self.power + 7, y)
"""


@pytest.mark.parametrize("number", "34567")
def test_code_without_a_file(number):
    def defined(text):
        exec(text, names := {"__name__": "__main__"})
        return fingerprint(names["Mine"]())

    assert (defined("\n\n" + NOTEBOOK.replace(number, "9")) == defined(NOTEBOOK)) == (number == "4")


def test_parameters_of_any_kind_count():
    def powered(exponent):
        return lambda X: X**exponent

    def frozen(shift):
        return FrozenEstimator(GaussianNB().fit(np.eye(4) + shift, [0, 0, 1, 1]))

    for make in (
        lambda k: GaussianNB(priors=np.full(2000, 1.0) + (np.arange(2000) == 999) * k),
        lambda k: FunctionTransformer(powered(k)),
        lambda k: FunctionTransformer(partial(np.clip, a_min=k, a_max=9)),
        lambda k: FunctionTransformer(kw_args={"lock": threading.Lock(), "k": k}),
        frozen,
    ):
        assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


@pytest.mark.parametrize(
    "change", ["classifier.priors=equal", "seed=1", "permutations=9", "validation.repeats=7", "scale=pareto"]
)
def test_the_config_counts(change):
    assert ids(change) != ids()


def test_the_rest_of_the_grid_does_not():
    [alone] = ids()
    wider = ("classifier=svm,lda", "classifier.C=1,2", "dataset=pectin,wine", "reducer=pca,none")
    assert alone in ids(*wider, "jobs=1", "figures=all", "name=other")


def test_the_data_counts_but_not_its_order():
    data = synthetic.dataset()
    nudged = data.X.copy()
    nudged[3, 2] = np.nextafter(nudged[3, 2], np.inf)
    changed = [replace(data, X=nudged), replace(data, y=data.y[::-1])]
    assert ids(dataset=data) == ids(dataset=data.take(np.arange(len(data.y))[::-1]))
    assert ids(dataset=changed[0]) != ids(dataset=data) != ids(dataset=changed[1])
    assert ids(dataset=replace(data, groups=np.arange(len(data.y)) // 2)) != ids(dataset=data)


def test_our_code_and_the_libraries_count(monkeypatch):
    from chemobench.sweep import identity

    before = identity.code_digest()
    monkeypatch.setattr(identity, "versions", lambda: {"numpy": "0"})
    assert identity.code_digest.__wrapped__() != before
