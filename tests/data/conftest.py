from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parents[1] / "fixtures" / "cases"


@pytest.fixture
def clean(cases):
    """The clean case as pandas reads it, which is the independent truth."""
    return pd.read_csv(cases / "clean.csv")


@pytest.fixture
def same(clean):
    truth = clean.copy()

    def check(data):
        assert data.samples.tolist() == truth["Sample"].tolist()
        assert data.y.tolist() == truth["Region"].tolist()
        assert data.variables.tolist() == truth.columns[2:].tolist()
        np.testing.assert_array_equal(data.X, truth.iloc[:, 2:])

    return check


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv", **how):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.to_csv(index=False, **how) if isinstance(content, pd.DataFrame) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
