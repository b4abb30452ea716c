import shutil
import subprocess

import pytest

from chemobench.tracking.store import Store
from tests.faults.lab import Lab


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("empty")).location


@pytest.fixture
def lab(empty, tmp_path):
    shutil.copytree(empty, tmp_path / "mlruns")
    lab = Lab(tmp_path)
    yield lab
    lab.close()


@pytest.fixture(scope="session")
def expected(empty, tmp_path_factory):
    """The tables of the sweep, undisturbed and in one process."""
    lab = Lab(tmp_path_factory.mktemp("undisturbed"))
    shutil.copytree(empty, lab.folder / "mlruns")
    lab.start("jobs=1").ends(0)
    return lab.results()


@pytest.fixture
def small_disk(lab):
    """A command prefix under which `disk` is a file system of some size, seen by that command alone."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    (lab.folder / "disk").mkdir()
    script = 'mount -t tmpfs -o size={} tmpfs disk && {} && "$@"; status=$?; cp -r disk rescued; exit $status'
    return lambda size, first="true": ["unshare", "-rm", "sh", "-c", script.format(size, first), "sh"]
