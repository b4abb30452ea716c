import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from chemobench.errors import InputError, RunError
from chemobench.tracking import database, display
from chemobench.tracking.backend import Entry, quiet
from chemobench.tracking.store import Store
from tests.tracking.cells import assert_same, cell, runs

OLD_SCHEMA = "0584bdc529eb"  # a revision of MLflow 2


def sql(file, query, *values):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(query, values)]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_rows_equal_those_that_mlflow_writes(local, folder):
    from chemobench.tracking.remote import Remote

    local.save("study", cell(1), "a")
    points = [*display.points(cell()), ("nan", math.nan, 0), ("up", math.inf, 0), ("down", -math.inf, 0)]
    entry = Entry("name", "FINISHED", display.tags(cell()), display.params(cell().info), points, {})
    through_client = Remote(local.backend.tracking_uri())
    through_client.open(create=False)
    written = []
    for number, backend in enumerate((local.backend, through_client)):
        run_id = backend.add_run(local.experiment("study"), 1000, entry)
        backend.add_experiment(f"new {number}")
        rows = sql(folder / "mlflow.db", "SELECT * FROM experiments WHERE name = ?", f"new {number}")
        rows = [{key: type(value) for key, value in row.items()} for row in rows]
        for table in ("runs", "tags", "params", "metrics", "latest_metrics"):
            rows += sql(folder / "mlflow.db", f"SELECT * FROM {table} WHERE run_uuid = ?", run_id)
        written.append(sorted(str(row | {"end_time": 0}).replace(run_id, "") for row in rows))
    assert written[0] == written[1]
    assert len(written[0]) > 2 * len(points)


@pytest.mark.parametrize("how", ["moved", "copied", "zipped"])
def test_a_store_takes_its_artifacts_along(local, folder, tmp_path, how):
    run_id = local.save("study", cell(0), "a").run_id
    model = local.client.create_logged_model(local.experiment("study").id, "model").model_id
    local.client.list_artifacts(run_id)  # MLflow now remembers the old folder
    there = tmp_path / "Käse 100%20? #1"
    if how == "zipped":
        shutil.unpack_archive(shutil.make_archive(tmp_path / "backup", "zip", folder), there)
    else:
        (shutil.move if how == "moved" else shutil.copytree)(folder, there)
    original = snapshot(folder)

    store = Store(there, create=False)
    assert_same(store.get(run_id), cell(0))
    store.save("study", cell(1), "b")
    store.attach(run_id, {"ours.txt": b"x"})
    store.client.log_text(run_id, "x", "theirs.txt")
    assert {"ours.txt", "theirs.txt"} <= {file.path for file in store.client.list_artifacts(run_id)}
    assert store.client.get_logged_model(model).artifact_location.startswith(there.as_uri())
    assert store.client.get_experiment("0").artifact_location.startswith(there.as_uri())
    assert len(runs(store)) == 2
    assert snapshot(folder) == original


def test_a_store_can_be_replaced_while_the_process_lives(local, folder, empty):
    local.save("study", cell(0), "a")
    assert len(runs(local)) == 1
    shutil.rmtree(folder)
    with pytest.raises(RunError, match="Cannot write to the store"):
        local.save("study", cell(1), "a")
    shutil.copytree(empty, folder, dirs_exist_ok=True)
    store = Store(folder)
    store.save("study", cell(1), "b")
    assert [run.info.run_name for run in runs(store)] == ["b"]


def test_other_work_in_the_database_keeps_its_place(local, folder, tmp_path):
    theirs = local.client.create_experiment("study", str(tmp_path / "artifacts" / "1"))
    local.client.create_run(theirs)
    run_id = local.save("study", cell(), "a").run_id
    store = Store(shutil.copytree(folder, tmp_path / "copy"))
    assert store.client.get_experiment(theirs).artifact_location == str(tmp_path / "artifacts" / "1")
    assert [result.run_id for result in store.load("study")] == [run_id]


def test_an_old_database_is_backed_up_then_migrated(tmp_path):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base
    from sqlalchemy import NullPool, create_engine

    file = tmp_path / "mlflow.db"
    uri = database.tracking_uri(file)
    Base.metadata.create_all(create_engine(uri, poolclass=NullPool))
    with quiet():
        command.upgrade(_get_alembic_config(uri), OLD_SCHEMA)
    sql(file, "INSERT INTO experiments (experiment_id, name, lifecycle_stage) VALUES (7, 'old', 'active')")

    store = Store(tmp_path, create=False)
    store.save("study", cell(), "a")
    assert store.client.get_experiment("7").name == "old"
    backup = f"{file}.{OLD_SCHEMA}.backup"
    assert sql(backup, "SELECT * FROM alembic_version") == [{"version_num": OLD_SCHEMA}]
    assert sql(backup, "SELECT name FROM experiments") == [{"name": "old"}]


def test_a_database_from_a_newer_mlflow_is_left_alone(folder):
    sql(folder / "mlflow.db", "UPDATE alembic_version SET version_num = 'fromthefuture'")
    before = snapshot(folder)
    with pytest.raises(InputError, match="newer MLflow"):
        Store(folder)
    assert snapshot(folder) == before


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    file = tmp_path / "mlflow.db"
    sql(file, "CREATE TABLE samples (name)")
    with pytest.raises(InputError, match="no MLflow database"):
        Store(tmp_path)
    file.write_text("not a database, but somebody's notes")
    with pytest.raises(RunError, match="not a database"):
        Store(tmp_path)
    assert file.read_text().endswith("notes")


@pytest.mark.slow
def test_opening_is_silent_and_leaves_mlflow_as_it_was(python, tmp_path):
    script = """
store = Store(sys.argv[1])
store.save("study", cell(), "a")
print("mlflow" in sys.modules, len(runs(store)))
import mlflow, mlflow.telemetry
print(mlflow.is_tracking_uri_set(), mlflow.active_run(), mlflow.telemetry.get_telemetry_client())
"""
    for imports_mlflow in (True, False):  # only creating the database needs it
        assert python(script, tmp_path / "new").communicate() == (f"{imports_mlflow} 1\nFalse None None\n", "")
    assert not Path(tmp_path, "new", "mlflow.db.draft").exists()
