import os
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

SHARED = os.environ.get("CHEMOBENCH_TEST_DATA")
os.environ.pop("MLFLOW_TRACKING_URI", None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("external") and not SHARED:
        pytest.skip("CHEMOBENCH_TEST_DATA is not set")


@pytest.fixture(scope="session")
def shared():
    """The folder of data that may not ship with the project."""
    return Path(SHARED)


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield
